"""Cut words into the pieces that have a vector: whole words, words less their endings, and parts of compounds."""

import numpy as np

from keyx_stream.core.characters import CLASSES, DIGIT, HAN, HYPHEN
from keyx_stream.core.kernels import Array, extend, inlined, kernel
from keyx_stream.languages.word_map import ABSENT, NO_LETTERS, may_hold, place_of, sieve_of, value_at, word_hash
from keyx_stream.text.scan import LINE_FEED

MOST_PIECES = 4
# A piece is its place in the index, and below that its value there, which is never 0.
VALUE_BITS = 8
LONGEST_PIECE = 24
# Shorter parts of a word are mostly chance likenesses. A Hangul syllable counts as two, and a Han character as four.
FEWEST_LETTERS = 4
_FIRST_HANGUL, _LAST_HANGUL = 0xAC00, 0xD7A3


class WordPieces:
    """A column of the word table: the pieces of each word, with zeros after the last."""

    def __init__(self, index: Array) -> None:
        self._index, self._sieve = index, sieve_of(index)

    def blank(self, size: int) -> Array:
        return np.zeros((size, MOST_PIECES), np.uint32)

    def fill(self, column: Array, rows: Array, forms: Array) -> None:
        _cut_words(self._index, self._sieve, CLASSES, forms, rows, column, np.empty(LONGEST_PIECE, np.uint64))


@inlined
def _letters(classes: Array, char: int) -> int:
    return 4 if classes[char] == HAN else 2 if _FIRST_HANGUL <= char <= _LAST_HANGUL else 1


@inlined
def _longest_piece(
    index: Array, sieve: Array, classes: Array, forms: Array, start: int, end: int, is_whole: bool, hashes: Array
) -> tuple[int, int]:
    """The longest piece that forms[start:end] starts with, and its length; or zeros."""
    length, hashed, letters = min(end - start, LONGEST_PIECE), NO_LETTERS, 0
    for i in range(length):
        hashes[i] = hashed = extend(hashed, np.uint64(forms[start + i]))
        letters += _letters(classes, forms[start + i])
    while letters >= FEWEST_LETTERS or (is_whole and length == end - start):
        piece = word_hash(hashes[length - 1])
        place = place_of(index, piece) if may_hold(sieve, piece) else ABSENT
        if place != ABSENT:
            return place << VALUE_BITS | value_at(index, place), length
        length -= 1
        letters -= _letters(classes, forms[start + length])
    return 0, 0


@inlined
def _separates(classes: Array, char: int) -> bool:
    return bool(char == LINE_FEED or classes[char] == DIGIT or classes[char] >= HYPHEN)


@kernel
def _cut_words(
    index: Array, sieve: Array, classes: Array, forms: Array, rows: Array, table: Array, hashes: Array
) -> None:
    at = 0
    for row in rows:
        found = 0
        while forms[at] != LINE_FEED:
            start = end = at
            while not _separates(classes, forms[end]):
                end += 1
            while at < end and found < MOST_PIECES:
                piece, length = _longest_piece(index, sieve, classes, forms, at, end, at == start, hashes)
                table[row, found] = piece
                found += length > 0
                at += max(length, 1)
            at = max(end, start + 1)
        for rest in range(found, MOST_PIECES):
            table[row, rest] = 0
        at += 1
