"""What a word may be a form of, from data/forms-*.npy, which benchmarks/forms/ writes.

A file maps the CRC-32 of a query to a line of readings. A query is a folded word, or a sign and a word or its ending.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import accumulate
from zlib import crc32

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from keyx_stream.core.kernels import Array
from keyx_stream.languages.shipped import shipped_array

# Signs: a word as a name, the ending of an unlisted word and of an unlisted name, and a word's usual capitals.
AS_NAME, ENDING, NAME_ENDING, CAPITALS = "^", "~", "$", "="
LONGEST_ENDING = 5
# A noun and its adjectives are of one group.
MASCULINE, FEMININE, NEUTER, MASCULINE_PLURAL, FEMININE_PLURAL, NEUTER_PLURAL = range(6)
CASES = 6  # nominative, genitive, dative, accusative, instrumental, locative
ALL_CASES = (1 << CASES) - 1
_BUCKET_SHIFT = 20


class Reading(Struct, frozen=True, order=True, gc=False):
    """An edit is a count of letters to cut from the word's end, and the letters to add."""

    is_adjective: bool = False
    group: int = MASCULINE
    cases: int = ALL_CASES  # a bit for each
    weight: float = 1.0  # of each of those cases
    cut: int = 0  # to the nominative, in the same number and gender
    add: str = ""
    base_cut: int = 0  # to the base form
    base_add: str = ""

    def nominative(self, word: str) -> str:
        return _edited(word, self.cut, self.add) if self.cut or self.add else word

    def scaled(self, factor: float) -> "Reading":
        return replace(self, weight=self.weight * factor)

    def base(self, word: str) -> str:
        return _edited(word, self.base_cut, self.base_add)


def _edited(word: str, cut: int, add: str) -> str:
    if cut < len(word):
        return word[: len(word) - cut] + add
    return (add.capitalize() if word[:1].isupper() else add) or word


class Morphology:
    """Every word given is folded. Readings come likeliest first."""

    def __init__(self, code: str) -> None:
        packed = shipped_array(f"forms-{code}")
        self._hashes, self._lines, self._starts, self._text = (
            packed[part].view(kind).data for part, kind in _PARTS.items()
        )
        # A search that starts in the right bucket reads a few neighbouring cache lines, and not the whole table.
        firsts = np.arange(1 << (32 - _BUCKET_SHIFT), dtype=np.uint32) << _BUCKET_SHIFT
        self._buckets = np.append(np.searchsorted(self._hashes, firsts), len(self._hashes)).data
        self._parsed: dict[int, tuple[Reading, ...]] = {}

    def listed(self, query: str) -> tuple[Reading, ...]:
        hashed = crc32(query.encode(errors="replace"))
        bucket = hashed >> _BUCKET_SHIFT
        at = bisect_left(self._hashes, hashed, self._buckets[bucket], self._buckets[bucket + 1])
        if at == len(self._hashes) or self._hashes[at] != hashed:
            return ()
        line = self._lines[at]
        if line not in self._parsed:
            self._parsed[line] = _parse(str(self._text[self._starts[line] : self._starts[line + 1]], "utf-8"))
        return self._parsed[line]

    def guessed(self, word: str, sign: str = ENDING) -> tuple[Reading, ...]:
        """By the longest listed ending that leaves two letters."""
        for length in range(min(LONGEST_ENDING, len(word) - 2), 0, -1):
            if readings := self.listed(sign + word[-length:]):
                return readings
        return ()

    def readings(self, word: str) -> tuple[Reading, ...]:
        """As a common noun or an adjective. Of a compound with a hyphen, the last part inflects."""
        last = word.rpartition("-")[2]
        return self.listed(word) or (self.listed(last) if len(word) > len(last) > 2 else ()) or self.guessed(last)

    def base(self, word: str) -> str:
        """Of its readings, one in the nominative is preferred."""
        readings = self.readings(word)
        for each in readings:
            if each.cases & 1:
                return each.base(word)
        return readings[0].base(word) if readings else word


_PARTS = {"hashes": "u4", "lines": "u2", "starts": "u4", "text": "u1"}


def _parse(line: str) -> tuple[Reading, ...]:
    rows = (each.split(",") for each in line.split(";"))
    return tuple(Reading(a == "1", int(b), int(c), float(d), int(e), f, int(g), h) for a, b, c, d, e, f, g, h in rows)


def pack_readings(entries: Mapping[str, Iterable[Reading]]) -> Array:
    numbers: dict[bytes, int] = {}
    rows = {}
    for query, readings in sorted(entries.items()):
        line = ";".join(
            ",".join(each if isinstance(each, str) else f"{each:g}" for each in astuple(one)) for one in readings
        )
        rows[crc32(query.encode())] = numbers.setdefault(line.encode(), len(numbers))
    hashes = sorted(rows)
    starts = list(accumulate(map(len, numbers), initial=0))
    parts = {"hashes": hashes, "starts": starts, "lines": [rows[h] for h in hashes], "text": list(b"".join(numbers))}
    packed = np.zeros((), np.dtype([(name, _PARTS[name], len(part)) for name, part in parts.items()], align=True))
    for name, part in parts.items():
        packed[name] = part
    return packed
