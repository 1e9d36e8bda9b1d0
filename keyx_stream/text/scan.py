"""The tokeniser: code points in, spans and spelling hashes out."""

import numpy as np

from keyx_stream.core.characters import (
    APOSTROPHE,
    BIG,
    CASELESS,
    CUT,
    DIGIT,
    HAN,
    HYPHEN,
    INVISIBLE,
    MARK,
    NEWLINE,
    SMALL,
    SOUTHEAST_ASIAN,
    SPACE,
    UNCUT,
)
from keyx_stream.core.kernels import Array, extend, inlined, kernel
from keyx_stream.core.tokens import APOSTROPHE_ENDINGS, ELIDES, LINE_START, POSSESSIVE
from keyx_stream.text.suffixes import suffix_end

LONGEST_WORD = 64
# The spelling hash of web and mail addresses, and of damaged or over-long words. They share one row of the word table.
JUNK = np.uint64(0)
# Line feeds after the last field, so that the rules may look ahead.
PADDING = "\n" * 4

PERIOD, COMMA, AMPERSAND, PLUS, SHARP, AT, COLON, SLASH = map(ord, ".,&+#@:/")
MIDDLE_DOT, GERSHAYIM, SMALL_S, SMALL_W, BIG_O = map(ord, "·״swO")
TO_SMALL = BLANK = 0x20
LINE_FEED = ord("\n")
# What a decoder puts in place of a character that it cannot read.
REPLACEMENT = 0xFFFD


@inlined
def _apostrophe_ending(chars: Array, classes: Array, at: int, habits: int) -> int:
    """The length of the grammatical ending that starts with the apostrophe at `at`, or 0."""
    end = at + 1
    if habits & APOSTROPHE_ENDINGS:
        while classes[chars[end]] <= CASELESS:
            end += 1
        return end - at if end > at + 1 else 0
    is_possessive = chars[end] | TO_SMALL == SMALL_S and classes[chars[end + 1]] > MARK
    return 2 if is_possessive and not habits & ELIDES else 0


@inlined
def _is_initial(chars: Array, classes: Array, start: int, at: int) -> bool:
    """Whether the letter before `at` stands alone, like each of those in U.S."""
    return bool(classes[chars[at - 1]] <= BIG and (at - 1 == start or classes[chars[at - 2]] > INVISIBLE))


@inlined
def _opens_with_period(chars: Array, classes: Array, at: int) -> bool:
    """As .NET does."""
    is_free = SPACE <= classes[chars[at - 1]] <= NEWLINE
    return bool(is_free and classes[chars[at + 1]] == BIG and classes[chars[at + 2]] == BIG)


@inlined
def _joins(chars: Array, classes: Array, start: int, at: int, habits: int) -> bool:
    """Whether the punctuation at `at` lies inside a word: K&V, COVID-19, U.S.A, 3.5, Node.js, O'Neill."""
    char, before, after = chars[at], classes[chars[at - 1]], classes[chars[at + 1]]
    if after > DIGIT or at == start:
        return bool(at == start)
    if classes[char] == HYPHEN or char == AMPERSAND or char == GERSHAYIM:
        return True
    if classes[char] == APOSTROPHE:
        elided = habits & ELIDES and chars[at - 1] != BIG_O
        return not elided and _apostrophe_ending(chars, classes, at, habits) == 0
    if before == DIGIT or after == DIGIT:
        is_named = after == SMALL and char == PERIOD and classes[chars[start]] == BIG  # Web3.js
        return bool(is_named or (before == after and (char == PERIOD or char == COMMA)))
    if char == PERIOD:
        return bool(after == SMALL or (_is_initial(chars, classes, start, at) and classes[chars[at + 2]] > MARK))
    return bool(char == MIDDLE_DOT and after == SMALL)


@inlined
def _tail(chars: Array, classes: Array, start: int, at: int, habits: int) -> int:
    """How much punctuation at `at` ends the word: C++, C#, U.S., l'."""
    char = chars[at]
    if char == PERIOD:
        return int(at - start >= 3 and chars[at - 2] == PERIOD and classes[chars[at - 1]] <= BIG)
    if char == PLUS and chars[at + 1] == PLUS:
        return 2
    if char == PLUS or char == SHARP:
        fits = classes[chars[start]] == BIG and (char == PLUS or at - start == 1)
        return int(fits and classes[chars[at + 1]] > DIGIT)
    return int(habits & ELIDES != 0 and classes[char] == APOSTROPHE and classes[chars[at + 1]] <= DIGIT)


@inlined
def _is_address(chars: Array, classes: Array, start: int, at: int) -> bool:
    char = chars[at]
    if char == COLON:
        return bool(chars[at + 1] == SLASH and chars[at + 2] == SLASH)
    if char == AT:
        return bool(classes[chars[at + 1]] <= DIGIT)
    if char == SLASH and at - start > 4 and classes[chars[at - 1]] == SMALL:
        return bool(chars[at - 3] == PERIOD or chars[at - 4] == PERIOD)
    return bool(at - start > 4 and chars[start + 3] == PERIOD and chars[start] == chars[start + 2] == SMALL_W)


@inlined
def _address_end(chars: Array, classes: Array, at: int) -> int:
    """An address runs to the next space, less the punctuation of the sentence around it."""
    end = at
    while classes[chars[at]] != SPACE and classes[chars[at]] != NEWLINE and chars[at] < 0x2000:
        at += 1
        if classes[chars[at - 1]] <= DIGIT:
            end = at
    return end


@inlined
def _damaged_end(chars: Array, classes: Array, at: int) -> int:
    """Where a word that has lost letters ends. Its pieces are no words."""
    while classes[chars[at]] <= INVISIBLE or classes[chars[at]] == HYPHEN or chars[at] == REPLACEMENT:
        at += 1
    return at


@inlined
def _lost_first_letter(chars: Array, classes: Array, at: int) -> bool:
    """Before a capitalised word, what was lost is rather a quotation mark."""
    is_capitalised = classes[chars[at + 1]] == BIG and classes[chars[at + 2]] == SMALL
    return bool(chars[at] == REPLACEMENT and not is_capitalised)


@inlined
def _read_word(chars: Array, classes: Array, start: int, habits: int, spelling: np.uint64) -> tuple[int, np.uint64]:
    at = start
    while True:
        # Unsigned, to spare the hottest loop numba's check for a negative index.
        char = chars[np.uint64(at)]
        kind = classes[char]
        if kind > INVISIBLE and (kind == SPACE or not _joins(chars, classes, start, at, habits)):
            break
        spelling = extend(spelling, np.uint64(char))
        at += 1
    if (kind != SPACE) | (chars[start + 3] == PERIOD):
        if _is_address(chars, classes, start, at):
            return _address_end(chars, classes, at), JUNK
        if chars[at] == REPLACEMENT:
            return _damaged_end(chars, classes, at), JUNK
        suffix = suffix_end(chars, classes, start, at) - at if kind != SPACE else 0
        for _ in range(suffix or _tail(chars, classes, start, at, habits)):
            spelling = extend(spelling, np.uint64(chars[at]))
            at += 1
    return at, spelling


@inlined
def _read_unspaced(chars: Array, classes: Array, cuts: Array, start: int, spelling: np.uint64) -> tuple[int, np.uint64]:
    """Read up to the segmenter's next cut or, where no segmenter ran, to the next change of script."""
    at = start
    while True:
        spelling = extend(spelling, np.uint64(chars[at]))
        at += 1
        kind = classes[chars[at]]
        if cuts[at] == CUT or (cuts[at] != UNCUT and kind != MARK and kind != classes[chars[start]]):
            return at, spelling


@kernel
def scan(
    chars: Array, classes: Array, cuts: Array, fields: Array, habits: Array, seeds: Array, tokens: Array, bounds: Array
) -> int:
    """Fill each token's span, and its `key` with a hash of its spelling. Field f gets tokens[bounds[f]:bounds[f+1]]."""
    count = 0
    for field in range(len(fields) - 1):
        at, marks = fields[field], LINE_START
        habit, seed = habits[field // 2], seeds[field // 2]
        while at < fields[field + 1]:
            kind = classes[chars[np.uint64(at)]]
            if kind <= DIGIT or (chars[at] == PERIOD and _opens_with_period(chars, classes, at)):
                end, spelling = _read_word(chars, classes, at, habit, seed)
            elif kind <= INVISIBLE or kind == SPACE or kind == NEWLINE:
                marks |= LINE_START * (kind == NEWLINE)
                at += 1
                continue
            elif HAN <= kind <= SOUTHEAST_ASIAN:
                end, spelling = _read_unspaced(chars, classes, cuts, at, seed)
            elif chars[at] == AT and classes[chars[at + 1]] <= BIG:
                end, spelling = _address_end(chars, classes, at + 1), JUNK
            elif _lost_first_letter(chars, classes, at):
                end, spelling = _damaged_end(chars, classes, at), JUNK
            else:
                end, spelling = at + 1, extend(seed, np.uint64(chars[at]))
            token = tokens[count]
            token.key = spelling if end - at <= LONGEST_WORD else JUNK
            token.start, token.end = at, end
            at = end
            if kind <= DIGIT and classes[chars[end]] == APOSTROPHE:
                at += _apostrophe_ending(chars, classes, end, habit)
            token.marks = marks | POSSESSIVE * (at > end)
            count, marks = count + 1, 0
            at += chars[at] == BLANK
        bounds[field + 1] = count
    return count
