"""Tell people, organizations and places apart: a linear model over a name's words and the words around its mentions."""

from functools import cache
from typing import NamedTuple

import numpy as np

from keyx_stream.core.kernels import Array, add_product, extend, inlined, local_floats, mix, prefetch, vector_kernel
from keyx_stream.core.lookup import ABSENT, home_of, row_of
from keyx_stream.core.phrases import NONE, Context, Phrases, counted_phrase
from keyx_stream.core.predicates import continues_name, has, includes, is_name, marks_within, starts_sentence
from keyx_stream.core.records import Tag
from keyx_stream.core.tokens import (
    AFTER_HONORIFIC,
    CAPITAL,
    CONNECTOR,
    DIGITS,
    HONORIFIC,
    HYPHENATED,
    LOWER,
    NAME_HEAD,
    POSSESSIVE,
    PUNCTUATION,
    UPPER,
    Batch,
)
from keyx_stream.languages.shipped import shipped_array
from keyx_stream.subjects.meanings import phrase_vector
from keyx_stream.subjects.pooling import WIDTH
from keyx_stream.tags import Shown

TYPES = ("person", "organization", "place", "other")
WORDS_READ, MENTIONS_READ, OCCURRENCES_READ = 4, 6, 24
MOST_CLUES, SENSES, KINDS = 128, 2 * WIDTH, len(TYPES)
_OTHER = TYPES.index("other")
SHORT_VECTOR = 0.05
# Events, works and products are commoner among tags than among the annotated names. In steps of the weights.
HEAD_START_OF_OTHER = 24
# What a clue is about. Those up to SPELLING name the thing itself.
WHOLE, WHOLE_STEM, WORD_FORM, WORD_STEM, SPELLING, SHAPE, CONTEXT, RELATIVE = range(8)
CLUE = np.dtype([("key", "u4"), ("weight", "f4"), ("kind", "u4")])
_CASE = CAPITAL | UPPER | LOWER | DIGITS | HYPHENATED | CONNECTOR | NAME_HEAD | HONORIFIC


class TypeModel(NamedTuple):
    keys: Array  # uint32, for `row_of`
    weights: Array  # int8[keys, types]
    senses: Array  # float32[2 * WIDTH, types]: for the name's vector and the article's, in the same steps


@cache
def shipped_types() -> TypeModel:
    return TypeModel(*(shipped_array(f"types-{part}") for part in TypeModel._fields))


def give_types(context: Context, shown: Shown, tags: list[Tag]) -> None:
    """Set the `type` of the tags that are names."""
    kinds = name_types(shipped_types(), context, shown.names)
    for i, kind in zip(shown.names[:, 3].tolist(), kinds.tolist(), strict=True):
        tags[i].type = TYPES[kind]


def name_types(model: TypeModel, context: Context, names: Array) -> Array:
    """The place in TYPES of each name, whose row opens with its first token, its end and its document."""
    kinds = np.empty(len(names), np.int64)
    _judge(model, context, names, np.empty(MOST_CLUES, CLUE), kinds)
    return kinds


@inlined
def _add(clues: Array, count: int, kind: int, variety: int, value: np.uint64, weight: float) -> int:
    clue = clues[min(count, MOST_CLUES - 1)]
    clue.key = mix(extend(mix(np.uint64(kind << 8 | variety)), np.uint64(value))) >> np.uint64(32)
    clue.weight, clue.kind = weight, kind
    return min(count + 1, MOST_CLUES)


@inlined
def _letters_hash(chars: Array, start: int, end: int) -> np.uint64:
    hashed = np.uint64(0)
    for at in range(start, end):
        hashed = extend(hashed, np.uint64(chars[at]))
    return hashed


@inlined
def _own_clues(batch: Batch, start: int, end: int, clues: Array) -> int:
    """Forms and letters are the same in every language, so what one teaches of a name serves the others."""
    tokens, count, is_long = batch.tokens, 0, int(end - start > 1)
    form = key = shape = np.uint64(0)
    for t in range(start, end):
        word = batch.words[tokens[t].word]
        form, key = extend(form, word.form), extend(key, word.key)
        if t < start + WORDS_READ - 1 or t == end - 1:
            place = (t == start) + 2 * (t == end - 1)
            shape = extend(shape, np.uint64(word.marks & _CASE))
            count = _add(clues, count, WORD_FORM, 4, word.form, 0.7)
            count = _add(clues, count, WORD_FORM, place, word.form, 0.7)
            count = _add(clues, count, WORD_STEM, place, word.key, 0.7)
            count = _add(clues, count, WORD_STEM, 4 + min(place, 1), np.uint64(word.family), 0.4)
            count = _add(
                clues, count, SHAPE, place, np.uint64(word.zipf // 8 << 8 | word.pos << 4 | tokens[t].pos), 0.7
            )
    count = _add(clues, count, WHOLE, 0, form, 1.5)
    count = _add(clues, count, WHOLE_STEM, 0, key, 1.0)
    count = _add(clues, count, SHAPE, 4, shape, 1.0)
    first, last = tokens[start], tokens[end - 1]
    for length in range(1, 5):
        ending = _letters_hash(batch.chars, max(last.end - length, last.start), last.end)
        count = _add(clues, count, SPELLING, is_long, ending, 0.6)
        opening = _letters_hash(batch.chars, first.start, min(first.start + length, first.end))
        count = _add(clues, count, SPELLING, 2 + is_long, opening, 0.4)
    count = _add(clues, count, SPELLING, 4 + is_long, np.uint64(batch.words[last.word].ending), 0.6)
    return _add(clues, count, SPELLING, 6 + is_long, np.uint64(batch.words[first.word].ending), 0.4)


@inlined
def _context_clues(tokens: Array, start: int, end: int, variety: int, clues: Array, count: int) -> int:
    before = np.uint64(0) if starts_sentence(tokens[start]) else tokens[start - 1].key
    after = np.uint64(0) if starts_sentence(tokens[end]) else tokens[end].key
    count = _add(clues, count, CONTEXT, variety, before, 1.0)
    count = _add(clues, count, CONTEXT, variety + 1, after, 1.0)
    if before and not starts_sentence(tokens[start - 1]):
        count = _add(clues, count, CONTEXT, variety + 2, tokens[start - 2].key, 0.7)
        count = _add(clues, count, CONTEXT, variety + 3, extend(tokens[start - 2].key, before), 0.7)
    if after and not starts_sentence(tokens[end + 1]):
        count = _add(clues, count, CONTEXT, variety + 4, tokens[end + 1].key, 0.5)
    left, right = tokens[start - 1].pos if before else PUNCTUATION, tokens[end].pos if after else PUNCTUATION
    setting = left << 8 | right << 4 | has(tokens[start], AFTER_HONORIFIC) | 2 * has(tokens[end - 1], POSSESSIVE)
    return _add(clues, count, CONTEXT, variety + 5, np.uint64(setting), 1.0)


@inlined
def gather_clues(batch: Batch, counted: Phrases, start: int, end: int, clues: Array) -> int:
    """Returns how many. Mentions are found by the last word, so a surname and its full name inform each other."""
    tokens = batch.tokens
    own = count = _own_clues(batch, start, end, clues)
    head, has_connector = (
        counted_phrase(batch, counted, end - 1, 1),
        includes(marks_within(tokens, start, end), CONNECTOR),
    )
    count = _context_clues(tokens, start, end, 0, clues, count)
    s, mentions, read = NONE if head == NONE else counted.rows[head].first, 1, 0
    while s != NONE and mentions < MENTIONS_READ and read < OCCURRENCES_READ:
        first = last = counted.spans[s].token
        while continues_name(tokens[first]):
            first -= 1
        if last != end - 1 and is_name(tokens[last]) and not continues_name(tokens[last + 1]):
            if last + 1 - first == end - start and tokens[first].key == tokens[start].key:
                count, mentions = _context_clues(tokens, first, last + 1, 0, clues, count), mentions + 1
            elif first == last and not has_connector:
                count, mentions = _context_clues(tokens, first, last + 1, 8, clues, count), mentions + 1
                count = _add(clues, count, RELATIVE, 0, np.uint64(min(end - start, 4)), 1.0)
            elif end - start == 1 and is_name(tokens[last - 1]):
                count, mentions = _context_clues(tokens, first, last + 1, 16, clues, count), mentions + 1
                count = _add(clues, count, RELATIVE, 1, batch.words[tokens[first].word].form, 1.5)
                count = _add(clues, count, RELATIVE, 2, np.uint64(min(last - first, 3)), 1.0)
        s, read = counted.spans[s].next, read + 1
    for c in range(own, count):
        clues[c].weight /= np.sqrt(np.float32(mentions))
    return count


@inlined
def gather_senses(context: Context, name: Array, senses: Array) -> None:
    """The name's vector, no more than one long, and its article's."""
    length = phrase_vector(context.meanings, context.batch.tokens, name[0], name[1], senses)
    for j in range(WIDTH):
        senses[j] /= np.float32(length + SHORT_VECTOR)
        senses[WIDTH + j] = context.meanings.gists[name[2], j]


@vector_kernel
def _judge(model: TypeModel, context: Context, names: Array, clues: Array, kinds: Array) -> None:
    senses, scores = local_floats(SENSES), local_floats(KINDS)
    for i in range(len(names)):
        count = gather_clues(context.batch, context.counted, names[i, 0], names[i, 1], clues)
        for c in range(count):
            prefetch(model.keys, home_of(model.keys, clues[c].key))
            prefetch(model.weights, home_of(model.keys, clues[c].key) * KINDS)
        gather_senses(context, names[i], senses)
        for kind in range(KINDS):
            scores[kind] = HEAD_START_OF_OTHER * (kind == _OTHER)
        add_product(scores, senses, model.senses, SENSES, KINDS)
        for c in range(count):
            row = row_of(model.keys, clues[c].key)
            weight = clues[c].weight * np.float32(row != ABSENT)
            for kind in range(KINDS):
                scores[kind] += weight * np.float32(model.weights[max(row, 0), kind])
        kinds[i] = 0
        for kind in range(KINDS):
            kinds[i] = kind if scores[kind] > scores[kinds[i]] else kinds[i]
