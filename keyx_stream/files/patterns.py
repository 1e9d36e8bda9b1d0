"""The file of lexical patterns: JSON, with one pattern a line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from keyx_stream.core.phrases import LONGEST_RUN
from keyx_stream.errors import FormatError, NewerFormatError
from keyx_stream.files.disk import replace_file
from keyx_stream.files.text import read_text

FORMAT, VERSION = "keyx-patterns", 1
SLOT = "<KP>"
LONGEST_CONTEXT = 20  # tokens on each side of the slot

_Share = Annotated[float, Meta(ge=0, le=1)]


class Pattern(Struct, frozen=True):
    """`text` is tokens with a space between them, such as "of <KP> ."; `words` is the length of what fills the slot."""

    lang: Annotated[str, Meta(max_length=40)]
    words: Annotated[int, Meta(ge=1, le=LONGEST_RUN)]
    text: str
    precision: _Share
    recall: _Share

    def __post_init__(self) -> None:
        if self.text.count(SLOT) != 1 or not all(0 < len(side) <= LONGEST_CONTEXT for side in self.sides()):
            raise ValueError(f"a pattern needs one {SLOT} with 1 to {LONGEST_CONTEXT} tokens on each side")

    def sides(self) -> tuple[list[str], list[str]]:
        left, _, right = self.text.partition(SLOT)
        return left.split(), right.split()


class _Header(Struct):
    format: str
    version: int


class _Body(Struct):
    patterns: list[Pattern]


def read_patterns(path: str | Path) -> list[Pattern]:
    """Raises FormatError, or NewerFormatError."""
    text = read_text(path)
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.format == FORMAT and header.version <= VERSION:
            return msgspec.json.decode(text, type=_Body).patterns
    except (msgspec.DecodeError, RecursionError) as error:
        raise FormatError(f"{path}: not a sound keyx patterns file: {error}") from None
    if header.format != FORMAT:
        raise FormatError(f"{path}: not a keyx patterns file")
    raise NewerFormatError(
        f"{path}: patterns format {header.version} is newer than this release reads ({VERSION}): upgrade keyx"
    )


def write_patterns(path: str | Path, patterns: Sequence[Pattern]) -> None:
    lines = ",\n".join(msgspec.json.format(msgspec.json.encode(pattern), indent=0).decode() for pattern in patterns)
    replace_file(path, f'{{"format": "{FORMAT}", "version": {VERSION}, "patterns": [\n{lines}\n]}}\n'.encode())
