"""Spans of tokens, and the distinct phrases that they spell in each document."""

from typing import NamedTuple

import numpy as np

from keyx_stream.core.kernels import MULTIPLIER, Array, extend, inlined, kernel, sizes_of, slots_for
from keyx_stream.core.predicates import continues_name, has, is_among, is_content, is_joined, is_noise, starts_name
from keyx_stream.core.tokens import ADVERB, BOUND, CONNECTOR, CONTENT, VERB, Batch, parts_of_speech

LONGEST_RUN = 4
LONGEST_NAME = 10
NONE = -1
_CLAUSE_PARTS = parts_of_speech(VERB, ADVERB)

SPAN = np.dtype(
    [
        ("key", "u8"),  # equal for spans of the same phrase
        ("token", "i4"),
        ("length", "i4"),
        ("phrase", "i4"),
        ("next", "i4"),  # the phrase's next span, or NONE
    ],
    align=True,
)

PHRASE = np.dtype(
    [
        ("first", "i4"),  # span
        ("last", "i4"),
        ("count", "i4"),  # spans outside noise
        ("entry", "i4"),  # in the vocabulary, or NONE
        ("rate", "f4"),  # the share of stories that hold it: live counts, smoothed by the background
        ("stories", "f4"),  # the faded number of stories that held it
        ("recent", "f4"),  # the same, fading fast
        ("as_name", "f4"),  # the faded number of stories that wrote it as a name; known only where this one does
        ("dwelt", "f4"),  # the faded number of stories that dwelt on it; known only where this one does
    ],
    align=True,
)


class Spans(NamedTuple):
    """Document d has rows[starts[d]:starts[d + 1]], in the order of their first tokens."""

    rows: Array  # SPAN
    starts: Array


class Phrases(NamedTuple):
    """Document d has rows[starts[d]:starts[d + 1]], in the order in which they first occur."""

    rows: Array  # PHRASE
    starts: Array
    spans: Array  # SPAN
    span_starts: Array


class Meanings(NamedTuple):
    """A batch's words and articles as vectors: see subjects/meanings.py."""

    pieces: Array  # beside the rows of the word table
    vectors: Array  # of the pieces
    gists: Array  # float32[documents, WIDTH]: each article's vector
    has_gist: Array  # bool[documents]


class Context(NamedTuple):
    """A batch with its statistics."""

    batch: Batch
    counted: Phrases  # with their frequencies; `counted_phrase` finds one by its tokens
    totals: Array  # float32[documents, 2]: the faded stories of each document's language, LONG and RECENT
    languages: Array  # int64[documents]: language numbers
    meanings: Meanings


def empty_spans(batch: Batch, per_token: int) -> Spans:
    """Room for a kernel to `add_span` to."""
    return Spans(np.empty(per_token * len(batch.tokens), SPAN), np.zeros(len(batch.starts), np.int64))


@inlined
def add_span(spans: Array, count: int, key: np.uint64, token: int, length: int) -> int:
    span = spans[count]
    span.key, span.token, span.length = key, token, length
    return count + 1


@inlined
def key_of(tokens: Array, start: int, end: int) -> np.uint64:
    key = np.uint64(0)
    for t in range(start, end):
        key = extend(key, tokens[t].key)
    return key


@inlined
def is_heard(tokens: Array, span: Array) -> bool:
    """Whether a span lies outside boilerplate, which is found only after the counted spans are made."""
    return not is_noise(tokens[span.token])  # type: ignore[attr-defined]


def counted_phrases(batch: Batch) -> Phrases:
    """The phrases that the statistics count, whatever the method. Sets each token's `span`.

    They are whole names, and runs of up to four words that start and end with content words and hold no other stop
    word than a connector. A run of four holds no verb or adverb.
    """
    spans = empty_spans(batch, LONGEST_RUN + 1)
    _count_spans(batch, spans)
    return group(spans)


@kernel
def _count_spans(batch: Batch, spans: Spans) -> None:
    tokens, count = batch.tokens, 0
    for document in range(len(batch.bodies)):
        for start in range(batch.starts[document], batch.starts[document + 1]):
            token = tokens[start]
            token.span = count
            if not is_content(token):
                continue
            key, end = token.key, start + 1
            count = add_span(spans.rows, count, key, start, 1)
            in_name = starts_name(token)
            has_verb = is_among(token.pos, _CLAUSE_PARTS)
            while is_joined(tokens[end]) and has(tokens[end], CONTENT | CONNECTOR | BOUND):
                token = tokens[end]
                key, end = extend(key, token.key), end + 1
                in_name = in_name and continues_name(token) and end - start <= LONGEST_NAME
                has_verb |= is_among(token.pos, _CLAUSE_PARTS)
                is_run = end - start < LONGEST_RUN or (end - start == LONGEST_RUN and not has_verb)
                if (is_run and is_content(token)) or (in_name and not continues_name(tokens[end])):
                    count = add_span(spans.rows, count, key, start, end - start)
                if end - start >= LONGEST_RUN and not in_name:
                    break
        spans.starts[document + 1] = count
    tokens[batch.starts[-1]].span = count


@inlined
def counted_phrase(batch: Batch, counted: Phrases, token: int, length: int) -> int:
    """The row in `counted` of the phrase that these tokens spell, or NONE if such a span is not counted."""
    first, end = batch.tokens[token].span, batch.tokens[token + 1].span
    # A token's spans are ordered by length, so this is mostly right at once.
    for s in range(min(first + length, end) - 1, first - 1, -1):
        if counted.spans[s].length == length:
            return int(counted.spans[s].phrase)
    return NONE


def group(spans: Spans) -> Phrases:
    """Gather each document's spans by key."""
    rows = spans.rows[: spans.starts[-1]]
    phrases = Phrases(np.empty(len(rows), PHRASE), np.zeros(len(spans.starts), np.int64), rows, spans.starts)
    count = _group(phrases, np.empty(16 + 8 * max(sizes_of(spans.starts).tolist()), np.int32))
    return Phrases(phrases.rows[:count], phrases.starts, rows, spans.starts)


@kernel
def _group(phrases: Phrases, slots: Array) -> int:
    spans, count = phrases.spans, 0
    for document in range(len(phrases.starts) - 1):
        first, end = phrases.span_starts[document], phrases.span_starts[document + 1]
        mask = slots_for(2 * (end - first)) - 1
        for slot in range(mask + 1):
            slots[slot] = NONE
        for s in range(first, end):
            span = spans[s]
            span.next = NONE
            slot = int(np.int64(span.key * MULTIPLIER >> np.uint64(36))) & mask
            while slots[slot] != NONE and spans[slots[slot]].key != span.key:
                slot = (slot + 1) & mask
            if slots[slot] == NONE:
                slots[slot], span.phrase = s, count
                phrase = phrases.rows[count]
                phrase.first, phrase.last, phrase.count, phrase.entry = s, s, 1, NONE
                count += 1
            else:
                span.phrase = spans[slots[slot]].phrase
                phrase = phrases.rows[span.phrase]
                spans[phrase.last].next = s
                phrase.last, phrase.count = s, phrase.count + 1
        phrases.starts[document + 1] = count
    return count
