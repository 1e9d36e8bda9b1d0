"""A bounded table of distinct words, so that linguistics in Python runs once for each and not for each token."""

import threading
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from keyx_stream.core.characters import CLASSES, INVISIBLE
from keyx_stream.core.kernels import (
    LOOK_AHEAD,
    Array,
    aligned_zeros,
    code_points,
    indices_of_runs,
    inlined,
    kernel,
    mix,
    prefetch,
    text_of,
)
from keyx_stream.core.tokens import PUNCTUATION, WORD_ROW
from keyx_stream.languages.language import Language
from keyx_stream.languages.lines import Lines
from keyx_stream.text.network import VECTOR, Network
from keyx_stream.text.scan import JUNK, LINE_FEED
from keyx_stream.text.word_rows import fill_rows
from keyx_stream.text.word_vectors import embed, word_features

# A new table is started past these. It has room for more only if one chunk needs that.
MOST_WORDS = 80_000
MOST_STEM_CHARACTERS = 700_000
# A slot holds a row in these bits, and the rest of its word's hash above them.
ROW_BITS = np.uint64((1 << 24) - 1)
_FULL = -1


class Column(Protocol):
    """Data that a later stage keeps beside the rows of each table."""

    def blank(self, size: int) -> Array: ...

    def fill(self, column: Array, rows: Array, forms: Array) -> None:
        """`forms` spells the new words, folded, a line each."""


class _Index(NamedTuple):
    """The rows from `low` up to `high` are free. New words take the lowest, and inherited ones the highest."""

    slots: Array
    low: int
    high: int


_NO_INDEX = _Index(np.zeros(1, np.uint64), 0, 0)


class Words:
    """Gives tokens their rows. A full table is replaced, never wiped, since other threads may still be reading it.

    It then stays as the elder, from which the new one copies each word that comes again.
    """

    def __init__(self, network: Network) -> None:
        self.columns: list[Column] = []
        self._network, self._lock = network, threading.Lock()
        self._table: WordTable | None = None
        self._elder: WordTable | None = None

    def look_up(self, chars: Array, tokens: Array, starts: Array, languages: Sequence[Language]) -> "WordTable":
        """Returns the table that the rows are in."""
        with self._lock:
            # After an error it stays dropped: its slots may name rows that were never filled.
            table, self._table = self._table, None
            while not (table and table.look_up(chars, tokens, starts, languages, self._elder)):
                self._elder = table
                table = WordTable(self._network, self.columns, max(MOST_WORDS, len(tokens) + 1))
                if self._elder:
                    table.take_up_memory()
            self._table = table
            return table


class WordTable:
    """Row 0 stands for junk. A row never changes once it is filled."""

    def __init__(self, network: Network, columns: Sequence[Column], room: int) -> None:
        self._network = network
        self.rows = aligned_zeros(room, WORD_ROW)
        self.rows["pos"][0] = PUNCTUATION
        self.vectors = aligned_zeros((room, VECTOR), np.int8)
        self.columns = {column: column.blank(room) for column in columns}
        self.stems, self._stem_size = np.empty(MOST_STEM_CHARACTERS * 5 // 4, np.uint32), 0
        self._index = _Index(np.zeros(2 << room.bit_length(), np.uint64), 1, room)

    def take_up_memory(self) -> None:
        """For an empty table that is sure to fill, so that resident memory stays level from one table to the next."""
        self.vectors[:MOST_WORDS] = self.stems[:] = 0

    def look_up(
        self, chars: Array, tokens: Array, starts: Array, languages: Sequence[Language], elder: "WordTable | None"
    ) -> bool:
        """Give every token its row. False if the table is full, and can now only be an elder."""
        index = self._index
        if len(self.rows) - (index.high - index.low) > MOST_WORDS or self._stem_size > MOST_STEM_CHARACTERS:
            return False
        spellings, sources = np.empty(len(chars) + len(tokens), np.uint32), np.empty(len(tokens), np.int64)
        new_words, inherits = np.zeros(len(languages), np.int64), elder._index if elder else _NO_INDEX
        length, low, high = _find_rows(chars, CLASSES, tokens, starts, index, inherits, sources, spellings, new_words)
        if length == _FULL:
            return False
        if elder and high < index.high:
            self._inherit(slice(high, index.high), elder, sources[: index.high - high][::-1])
        if length:
            self._describe(np.arange(index.low, low), Lines(text_of(spellings[: length - 1])), new_words, languages)
        self._index = _Index(index.slots, low, high)
        return True

    def _inherit(self, rows: slice, elder: "WordTable", sources: Array) -> None:
        self.vectors[rows] = elder.vectors.take(sources, axis=0)
        for owner, column in self.columns.items():
            column[rows] = elder.columns[owner].take(sources, axis=0)
        words = elder.rows.take(sources)
        lengths = words["stem_length"].astype(np.int64)
        start = self._keep_stems(elder.stems[indices_of_runs(words["stem_start"], lengths)])
        words["stem_start"] = start + lengths.cumsum() - lengths
        self.rows[rows] = words

    def _describe(self, rows: Array, spellings: Lines, new_words: Array, languages: Sequence[Language]) -> None:
        """`new_words` says how many of the spellings each document has."""
        if len(distinct := dict.fromkeys(languages)) == 1:
            self._fill(rows, spellings, languages[0])
        else:
            numbers = np.array([language.number for language in languages]).repeat(new_words)
            for language in distinct:
                if own := (numbers == language.number).nonzero()[0].tolist():
                    self._fill(rows[own], Lines("\n".join([spellings.words[i] for i in own])), language)

    def _fill(self, rows: Array, spellings: Lines, language: Language) -> None:
        forms, stems, facts, zipfs = language.describe(spellings)
        start = self._keep_stems(code_points(stems + "\n"))
        fill_rows(
            self.rows, rows, facts, zipfs, CLASSES, spellings.points, forms.points, self.stems, start, language.seed
        )
        embed(self._network, word_features(self.rows, rows, forms.points, language.seed), self.vectors, rows)
        for owner, column in self.columns.items():
            owner.fill(column, rows, forms.points)

    def _keep_stems(self, stems: Array) -> int:
        """Returns where they start."""
        start, self._stem_size = self._stem_size, self._stem_size + len(stems)
        if self._stem_size > len(self.stems):
            self.stems = np.resize(self.stems, 2 * self._stem_size)
        self.stems[start : self._stem_size] = stems
        return start


@inlined
def _slot_of(slots: Array, hashed: np.uint64) -> np.uint64:
    """The slot that holds a word, or else the free one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = hashed & mask
    while slots[slot] and slots[slot] ^ hashed > ROW_BITS:
        slot = (slot + np.uint64(1)) & mask
    return slot


@inlined
def _filled_row(index: _Index, hashed: np.uint64) -> int:
    """A word's row, or 0. The chunk that overfilled a table left slots there for rows that are still free."""
    row = np.int64(index.slots[_slot_of(index.slots, hashed)] & ROW_BITS)
    return 0 if index.low <= row < index.high else int(row)


@inlined
def _spell(chars: Array, classes: Array, start: int, end: int, spellings: Array, length: int) -> int:
    """Add a line with the visible characters, and return the new length."""
    for at in range(start, end):
        spellings[length] = chars[at]
        length += classes[chars[at]] != INVISIBLE
    spellings[length] = LINE_FEED
    return length + 1


@kernel
def _find_rows(
    chars: Array,
    classes: Array,
    tokens: Array,
    starts: Array,
    index: _Index,
    elder: _Index,
    sources: Array,
    spellings: Array,
    new: Array,
) -> tuple[int, int, int]:
    """Set each token's `word`. `sources` gets the elder's rows to copy, and `spellings` the new words, a line each.

    Returns the length of the spellings, and the rows that are still free.
    """
    (slots, low, high), length, mask = index, 0, np.uint64(len(index.slots) - 1)
    for document in range(len(starts) - 1):
        for t in range(starts[document], starts[document + 1]):
            token = tokens[np.uint64(t)]
            prefetch(slots, mix(tokens[np.uint64(min(t + LOOK_AHEAD, len(tokens) - 1))].key) & mask)
            if token.key == JUNK:
                token.word = 0
                continue
            hashed = mix(token.key)
            slot = _slot_of(slots, hashed)
            if not slots[slot]:
                if low == high:
                    return _FULL, low, high
                source = _filled_row(elder, hashed)
                if source:
                    sources[index.high - high] = source
                    row, high = high - 1, high - 1
                else:
                    length = _spell(chars, classes, token.start, token.end, spellings, length)
                    new[document] += 1
                    row, low = low, low + 1
                slots[slot] = hashed & ~ROW_BITS | np.uint64(row)
            token.word = slots[slot] & ROW_BITS
    return length, low, high
