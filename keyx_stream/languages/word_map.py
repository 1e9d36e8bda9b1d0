"""A map from words to bytes, in four bytes a word. It holds 36 bits of each word's hash, and not the word.

The first 12 bits choose a bucket. The array starts with where each bucket begins, and then holds the buckets: sorted
entries of the other 24 bits and the value. Of words that are not in a map of 40,000, one in two million seems to be.
"""

from collections.abc import Sequence

import numpy as np

from keyx_stream.core.kernels import (
    LOOK_AHEAD,
    MULTIPLIER,
    Array,
    code_points,
    extend,
    inlined,
    kernel,
    mix,
    prefetch,
    sizes_of,
)

_BUCKET_BITS, _CHECK_BITS, _VALUE_BITS = 12, 24, 8
_SIEVE_BITS = 10  # of the check, for each bucket
_BUCKETS = 1 << _BUCKET_BITS
_CHECK_MASK, _VALUE_MASK = (1 << _CHECK_BITS) - 1, (1 << _VALUE_BITS) - 1
_UNUSED_BITS = np.uint64(64 - _BUCKET_BITS - _CHECK_BITS)
_LINE_FEED = ord("\n")
NO_LETTERS = np.uint64(1)
ABSENT = -1


def pack_words(words: Sequence[str], values: Array) -> Array:
    """Make a map. Of a word listed twice, the first value serves."""
    hashes, firsts = np.unique(hash_words(words), return_index=True)
    starts = hashes.searchsorted(np.arange(_BUCKETS + 1) << _CHECK_BITS) + _BUCKETS + 1
    entries = (hashes & _CHECK_MASK) << _VALUE_BITS | values[firsts].astype(np.uint8)
    packed = np.concatenate([starts, entries]).astype(np.uint32)
    # As a mapped file is, so that one compiled kernel serves both.
    packed.flags.writeable = False
    return packed


def values_of(packed: Array) -> Array:
    return packed[_BUCKETS + 1 :].astype(np.uint8)


def sieve_of(packed: Array) -> Array:
    """A bitmap that spares `place_of` the search for most absent words."""
    buckets = np.arange(_BUCKETS, dtype=np.uint32).repeat(sizes_of(packed[: _BUCKETS + 1]))
    bits = np.zeros(_BUCKETS << _SIEVE_BITS, np.bool_)
    bits[buckets << _SIEVE_BITS | packed[_BUCKETS + 1 :] >> (32 - _SIEVE_BITS)] = True
    return np.packbits(bits, bitorder="little")


@inlined
def may_hold(sieve: Array, hashed: int) -> bool:
    bit = np.uint64(hashed >> (_CHECK_BITS - _SIEVE_BITS))
    return bool(sieve[bit >> np.uint64(3)] >> (bit & np.uint64(7)) & np.uint64(1))


def hash_words(words: Sequence[str]) -> Array:
    """The words hold no line feed. The shipped maps depend on these hashes."""
    return hash_lines(code_points("\n".join(words) + "\n"), len(words))


def hash_lines(points: Array, count: int) -> Array:
    hashes = np.empty(count, np.int64)
    _hash_lines(points, hashes)
    return hashes


def look_up(packed: Array, hashes: Array, unlisted: int = 0) -> Array:
    values = np.empty(len(hashes), np.uint8)
    _find(packed, hashes, unlisted, values)
    return values


@inlined
def word_hash(letters: np.uint64) -> int:
    """From NO_LETTERS, extended by each code point."""
    return np.int64(mix(letters) * MULTIPLIER >> _UNUSED_BITS)  # type: ignore[return-value]


@kernel
def _hash_lines(lines: Array, hashes: Array) -> None:
    at = 0
    for i in range(len(hashes)):
        hashed = NO_LETTERS
        while lines[at] != _LINE_FEED:
            hashed, at = extend(hashed, np.uint64(lines[at])), at + 1
        hashes[i] = word_hash(hashed)
        at += 1


@kernel
def _find(packed: Array, hashes: Array, unlisted: int, values: Array) -> None:
    for i in range(len(hashes)):
        prefetch(packed, packed[hashes[min(i + LOOK_AHEAD, len(hashes) - 1)] >> _CHECK_BITS])
        values[i] = value_of(packed, hashes[i], unlisted)


@inlined
def place_of(packed: Array, hashed: int) -> int:
    """The word's rank by hash among the map's words, or ABSENT."""
    bucket, check = hashed >> _CHECK_BITS, hashed & _CHECK_MASK
    first, end = np.int64(packed[bucket]), np.int64(packed[bucket + 1])
    if first >= end or end > len(packed):
        return ABSENT
    # Hashes are spread evenly, so the entry is a step or two from here.
    at = first + ((end - first) * check >> _CHECK_BITS)
    while at > first and packed[at] >> _VALUE_BITS > check:
        at -= 1
    while at < end - 1 and packed[at] >> _VALUE_BITS < check:
        at += 1
    return int(at - _BUCKETS - 1) if packed[at] >> _VALUE_BITS == check else ABSENT


@inlined
def value_at(packed: Array, place: int) -> int:
    return int(packed[place + _BUCKETS + 1] & _VALUE_MASK)


@inlined
def value_of(packed: Array, hashed: int, unlisted: int) -> int:
    place = place_of(packed, hashed)
    return unlisted if place == ABSENT else value_at(packed, place)
