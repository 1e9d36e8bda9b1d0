"""A bounded table of distinct words, so that linguistics in Python runs once for each and not for each token."""

import threading
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from keyx_stream.core.characters import BIG, CLASSES, DIGIT, HAN, HYPHEN, INVISIBLE, MARK, SMALL, SOUTHEAST_ASIAN
from keyx_stream.core.kernels import (
    LOOK_AHEAD,
    Array,
    aligned_zeros,
    code_points,
    extend,
    inlined,
    kernel,
    mix,
    prefetch,
    text_of,
)
from keyx_stream.core.predicates import is_among
from keyx_stream.core.tokens import (
    CAPITAL,
    CONTENT,
    CONTENT_PARTS,
    DIGITS,
    HYPHENATED,
    LOWER,
    POS_BITS,
    PUNCTUATION,
    UNSPACED,
    UPPER,
    WORD,
    WORD_ROW,
)
from keyx_stream.languages.language import Language
from keyx_stream.languages.lines import Lines
from keyx_stream.text.network import VECTOR, Network
from keyx_stream.text.scan import JUNK, LINE_FEED, LONGEST_WORD
from keyx_stream.text.word_vectors import embed, word_features

# A new table is started past these. It has room for more only if one chunk needs that.
MOST_WORDS = 250_000
MOST_STEM_CHARACTERS = 2_500_000
# A slot holds a row in these bits, and the rest of its word's hash above them.
ROW_BITS = np.uint64((1 << 24) - 1)
ENDING_LETTERS, FAMILY_LETTERS = 3, 5
_FULL = -1


class Column(Protocol):
    """Data that a later stage keeps beside the rows of each table."""

    def blank(self, size: int) -> Array: ...

    def fill(self, column: Array, rows: Array, forms: Array) -> None:
        """`forms` spells the new words, folded, a line each."""


class Words:
    """Gives tokens their rows. A full table is replaced, never wiped, since other threads may still be reading it."""

    def __init__(self, network: Network) -> None:
        self.columns: list[Column] = []
        self._network, self._lock = network, threading.Lock()
        self._table: WordTable | None = None

    def look_up(self, chars: Array, tokens: Array, starts: Array, languages: Sequence[Language]) -> "WordTable":
        """Returns the table that the rows are in."""
        with self._lock:
            # After an error it stays dropped: its slots may name rows that were never filled.
            table, self._table = self._table, None
            while not (table and table.look_up(chars, tokens, starts, languages)):
                table = WordTable(self._network, self.columns, max(MOST_WORDS, len(tokens) + 1))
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
        self.stems = np.empty(2 * MOST_STEM_CHARACTERS, np.uint32)
        self._slots = np.zeros(2 << room.bit_length(), np.uint64)
        self._size, self._stem_size = 1, 0

    def look_up(self, chars: Array, tokens: Array, starts: Array, languages: Sequence[Language]) -> bool:
        """Give every token its row, describing the words that are new. False if the table is full, and now spoiled."""
        if self._size > MOST_WORDS or self._stem_size > MOST_STEM_CHARACTERS:
            return False
        spellings = np.empty(len(chars) + len(tokens), np.uint32)
        new_words = np.zeros(len(languages), np.int64)
        free = self._size, len(self.rows)
        length = _find_rows(chars, CLASSES, tokens, starts, self._slots, free, spellings, new_words)
        if length > 0:
            self._describe(Lines(text_of(spellings[: length - 1])), new_words, languages)
        return length != _FULL

    def _describe(self, spellings: Lines, new_words: Array, languages: Sequence[Language]) -> None:
        """`new_words` says how many of the spellings each document has."""
        rows = np.arange(self._size, self._size + len(spellings.words))
        if len(distinct := dict.fromkeys(languages)) == 1:
            self._fill(rows, spellings, languages[0])
        else:
            numbers = np.array([language.number for language in languages]).repeat(new_words)
            for language in distinct:
                if own := (numbers == language.number).nonzero()[0].tolist():
                    self._fill(rows[own], Lines("\n".join([spellings.words[i] for i in own])), language)
        self._size += len(rows)

    def _fill(self, rows: Array, spellings: Lines, language: Language) -> None:
        forms, stems, facts, zipfs = language.describe(spellings)
        start, self._stem_size = self._stem_size, self._stem_size + len(stems) + 1
        if self._stem_size > len(self.stems):
            self.stems = np.resize(self.stems, 2 * self._stem_size)
        self.stems[start : self._stem_size] = code_points(stems + "\n")
        _fill_rows(
            self.rows, rows, facts, zipfs, CLASSES, spellings.points, forms.points, self.stems, start, language.seed
        )
        embed(self._network, word_features(self.rows, rows, forms.points, language.seed), self.vectors, rows)
        for owner, column in self.columns.items():
            owner.fill(column, rows, forms.points)


@kernel
def _find_rows(
    chars: Array,
    classes: Array,
    tokens: Array,
    starts: Array,
    slots: Array,
    free: tuple[int, int],
    spellings: Array,
    new: Array,
) -> int:
    """Set each token's `word`. New words take the `free` rows, and are spelled out a line each."""
    (size, room), length, mask = free, 0, np.uint64(len(slots) - 1)
    for document in range(len(starts) - 1):
        for t in range(starts[document], starts[document + 1]):
            token = tokens[np.uint64(t)]
            prefetch(slots, mix(tokens[np.uint64(min(t + LOOK_AHEAD, len(tokens) - 1))].key) & mask)
            if token.key == JUNK:
                token.word = 0
                continue
            hashed = mix(token.key)
            slot = hashed & mask
            while slots[slot] and slots[slot] ^ hashed > ROW_BITS:
                slot = (slot + np.uint64(1)) & mask
            if not slots[slot]:
                if size == room:
                    return _FULL
                slots[slot] = hashed & ~ROW_BITS | np.uint64(size)
                size += 1
                new[document] += 1
                for at in range(token.start, token.end):
                    spellings[length] = chars[at]
                    length += classes[chars[at]] != INVISIBLE
                spellings[length] = LINE_FEED
                length += 1
            token.word = slots[slot] & ROW_BITS
    return length


@inlined
def _shape(classes: Array, spellings: Array, start: int) -> tuple[int, int]:
    """The marks that a word's characters give it, and the start of the next line."""
    marks = small = big = 0
    at = start
    while spellings[at] != LINE_FEED:
        kind = classes[spellings[at]]
        unspaced = HAN <= kind <= SOUTHEAST_ASIAN
        marks |= WORD * (kind <= DIGIT or unspaced) | UNSPACED * unspaced | DIGITS * (kind == DIGIT)
        marks |= HYPHENATED * (kind == HYPHEN and at > start)
        marks |= CAPITAL * (kind == BIG)
        small, big = small + (kind == SMALL), big + (kind == BIG)
        at += 1
    return marks | UPPER * (big > 1 and small == 0) | LOWER * (small > 0 and big == 0), at + 1


@kernel
def _fill_rows(
    table: Array,
    rows: Array,
    facts: Array,
    zipfs: Array,
    classes: Array,
    spellings: Array,
    forms: Array,
    stems: Array,
    stem_at: int,
    seed: np.uint64,
) -> None:
    spelling_at = form_at = 0
    for i in range(len(rows)):
        word = table[rows[i]]
        marks, spelling_at = _shape(classes, spellings, spelling_at)
        word.pos, word.zipf = facts[i] % (1 << POS_BITS), zipfs[i]
        word.marks = marks | facts[i] >> POS_BITS | CONTENT * is_among(word.pos, CONTENT_PARTS)
        form = family = ending = np.uint64(0)
        length = 0
        while forms[form_at] != LINE_FEED:
            kind = classes[forms[form_at]]
            if kind <= MARK or HAN <= kind <= SOUTHEAST_ASIAN:
                form, length = extend(form, np.uint64(forms[form_at])), length + 1
                ending = ending << np.uint64(64 // ENDING_LETTERS + 1) | np.uint64(forms[form_at])
                family = form if length <= FAMILY_LETTERS else family
            form_at += 1
        word.form, word.form_length = form, min(length, 255)
        word.ending, word.family = mix(mix(ending) + seed) >> np.uint64(48), mix(family) >> np.uint64(48)
        key, word.stem_start = seed, stem_at
        while stems[stem_at] != LINE_FEED:
            key, stem_at = extend(key, np.uint64(stems[stem_at])), stem_at + 1
        word.key, word.stem_length = mix(key), min(stem_at - word.stem_start, LONGEST_WORD)
        form_at, stem_at = form_at + 1, stem_at + 1
