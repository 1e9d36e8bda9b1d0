"""What the targets share: how an input reaches a parser, and what counts as a fault."""

import re
import tempfile
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import msgspec

from keyx_stream import Document, KeyxError, Result
from keyx_stream.errors import FormatError

# Short inputs would never show deep recursion or quadratic time, so a few bytes between two marks are repeated.
_MARK, _REPEATS = b"\xf5\xf6\xf7", 5000
_STRETCH = re.compile(_MARK + b"(.{1,8}?)" + _MARK, re.S)

# For the fuzzer to splice in: the edges of JSON, Unicode, floats and integers.
WORDS = [
    *(_MARK + piece + _MARK for piece in (b"[", b"9", b" ", b"a", b"a ", b"\x91", b'{"a":', b".a", b"<", b"\n")),
    *rb'null true [] {} "" 1e308 -1e308 1e-320 nan 18446744073709551616 \ud800 \u0000'.split(),
    *(character.encode("utf-8", "surrogatepass") for character in "\ud800\ufeff\u0301\u200d\x85İß²٣ﷺ基"),
    *map(bytes.fromhex, ("0000c07f", "0000807f", "ffff7f7f", "000080bf", "000000000000f87f", "ffffffffffffef7f")),
    *map(bytes.fromhex, ("ffffffffffffff7f", "7fffffffffffffff", "ffffffffffffffffff01")),
]


class Parser(NamedTuple):
    """`run` takes every seed without complaint. For other bytes it may raise `refusal`, and nothing else."""

    run: Callable[[bytes], object]
    seeds: Sequence[bytes]
    refusal: type[KeyxError] | tuple[()] = FormatError
    words: Sequence[bytes] = ()


def seeds(parsers: Sequence[Parser]) -> list[bytes]:
    return [bytes([number]) + seed for number, parser in enumerate(parsers) for seed in parser.seeds]


def feed(parsers: Sequence[Parser], data: bytes) -> None:
    """The first byte picks the parser. numpy only warns of an overflow, which is a fault too."""
    parser = parsers[int.from_bytes(data[:1]) % len(parsers)]
    with suppress(parser.refusal), warnings.catch_warnings(action="error", category=RuntimeWarning):
        parser.run(_STRETCH.sub(lambda found: found[1] * _REPEATS, data[1:], count=2))


def check(results: Iterable[Result]) -> None:
    """Each could be published. A number that is not finite becomes null in JSON, and is then not read back."""
    for result in results:
        msgspec.json.decode(msgspec.json.encode(result), type=Result)
        assert all(0 <= each.score <= 1 for each in (*result.tags, *(result.subjects or ()))), result
        assert all(tag.text and tag.key and tag.trend >= 0 for tag in result.tags), result


@cache
def news() -> list[Document]:
    """The opening of one sample article in each language."""
    lines = (files("keyx_worker") / "samples.jsonl").read_bytes().splitlines()
    by_language = {each.lang: each for each in (msgspec.json.decode(line, type=Document) for line in reversed(lines))}
    return [msgspec.structs.replace(each, text=each.text[:300]) for _, each in sorted(by_language.items())]


def as_file(name: str, data: bytes) -> Path:
    path = Path(_folder().name, name)
    path.write_bytes(data)
    return path


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="keyx-fuzz-")
