"""Fill in a word's row from its spelling, its folded form and its stem."""

import numpy as np

from keyx_stream.core.characters import BIG, DIGIT, HAN, HYPHEN, MARK, SMALL, SOUTHEAST_ASIAN
from keyx_stream.core.kernels import Array, extend, inlined, kernel, mix
from keyx_stream.core.predicates import is_among
from keyx_stream.core.tokens import (
    CAPITAL,
    CONTENT,
    CONTENT_PARTS,
    DIGITS,
    HYPHENATED,
    LOWER,
    POS_BITS,
    UNSPACED,
    UPPER,
    WORD,
)
from keyx_stream.text.scan import LINE_FEED, LONGEST_WORD

ENDING_LETTERS, FAMILY_LETTERS = 3, 5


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
def fill_rows(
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
