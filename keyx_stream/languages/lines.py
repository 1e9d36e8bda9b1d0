"""Words, a line each, as Python and as kernels read them."""

from keyx_stream.core.kernels import code_points


class Lines:
    def __init__(self, text: str) -> None:
        self.text, self.points = text, code_points(text + "\n")
        self.words = text.split("\n")
