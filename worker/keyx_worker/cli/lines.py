"""Reading lines as they arrive, in bounded memory."""

import io
import select
from collections.abc import Iterable, Iterator
from contextlib import suppress

BLOCK_BYTES = 1024 * 1024


def read_lines(chunks: Iterable[bytes], limit: int) -> Iterator[list[bytes]]:
    """Yield the whole lines that each chunk brings, never waiting for more. A line over `limit` is cut past it.

    An empty chunk, which stands for a pause, gives an empty list.
    """
    unfinished = bytearray()
    for block in chunks:
        if not block:
            yield []
            continue
        lines = io.BytesIO(block).readlines()
        rest = b"" if block.endswith(b"\n") else lines.pop()
        if lines:
            lines[0] = bytes(unfinished) + lines[0]
            unfinished.clear()
            yield lines
        if len(unfinished) <= limit:
            unfinished += rest
    if unfinished:
        yield [bytes(unfinished)]


def has_more(stream: io.BufferedIOBase) -> bool:
    """Whether reading is sure not to wait. Windows cannot tell of a pipe."""
    with suppress(OSError, ValueError):
        return bool(select.select([stream], [], [], 0)[0])
    return False


def widen_pipe(stream: io.BufferedIOBase) -> None:
    """A pipe holds some fifteen articles, too few for a fast batch. Linux lets the reader ask for more."""
    with suppress(ImportError, OSError):
        from fcntl import F_SETPIPE_SZ, fcntl

        fcntl(stream.fileno(), F_SETPIPE_SZ, BLOCK_BYTES)
