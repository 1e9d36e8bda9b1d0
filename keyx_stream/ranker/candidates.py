"""The phrases worth a closer look: well formed somewhere in the article, and among its most promising."""

from typing import NamedTuple

import numpy as np

from keyx_stream.core.kernels import Array, inlined, kernel, zero_starts
from keyx_stream.core.ordering import heap_item, heapify, pop_row
from keyx_stream.core.phrases import NONE, Phrases
from keyx_stream.core.predicates import (
    continues_name,
    has,
    has_all,
    has_without,
    is_among,
    is_content,
    is_in_name,
    is_joined,
    is_joined_as,
    is_lone_character,
    is_name,
    is_noise,
    is_shouted,
)
from keyx_stream.core.tokens import (
    ADJECTIVE,
    AFTER_HONORIFIC,
    ALL_HABITS,
    BOUND,
    CONNECTOR,
    CONTENT,
    DETERMINER,
    GERUND,
    HAS_LEXICON,
    HEADLINE,
    HONORIFIC,
    JOINED,
    MAYBE_CLAUSE,
    MAYBE_VERB,
    NAME,
    NAME_HEAD,
    NOMINALS,
    NOUN,
    NOUN_OPENERS,
    NUMBER,
    PARTICIPLE,
    PARTS_OF_SPEECH,
    PREPOSITION,
    PROPER,
    SHOUTED,
    UNKNOWN,
    UNSPACED,
    UPPER,
    VERB,
    VERBS_ARE_NOUNS,
    Batch,
    parts_of_speech,
)

# What a token may be in a well-formed phrase. ALONE is a phrase of one word.
FIRST, INNER, LAST, ALONE = 1, 2, 4, 8
ANY, VERBAL = FIRST | INNER | LAST | ALONE, 16
# Above these bits, a token's role says how many INNER tokens follow it.
RUN_SHIFT, LONGEST_INNER_RUN = 4, 15
SHORTLIST = 64
SHORTEST_STORY = 15  # tokens
# A vocabulary entry is as promising as a phrase with this many more mentions.
ENTRY_WORTH = 3
_OBJECT_OPENERS = NOMINALS | parts_of_speech(NUMBER, DETERMINER)


class Shortlist(NamedTuple):
    """Document d has the phrases rows[starts[d]:starts[d + 1]], most promising first."""

    rows: Array
    starts: Array
    roles: Array  # uint8 for each token
    mentions: Array  # int32 for each phrase: its well-formed occurrences, with those of a name's short form
    is_short_form: Array  # bool for each phrase: "Obama" in an article that brought in Barack Obama
    any_word: Array  # bool for each document: no single word is ruled out


def shortlist(batch: Batch, phrases: Phrases, top: int, any_word: Array) -> Shortlist:
    size = len(phrases.rows)
    notes = np.zeros(len(batch.tokens), np.uint8), np.zeros(size, np.int32), np.zeros(size, np.bool_), any_word
    chosen = Shortlist(np.empty(size, np.int64), zero_starts(len(batch.bodies)), *notes)
    _shortlist(batch, phrases, top, chosen, np.empty(len(phrases.spans) + 1, np.int64))
    return Shortlist(chosen.rows[: chosen.starts[-1]], chosen.starts, *notes)


@inlined
def _verbal_role(tokens: Array, t: int) -> int:
    """An English word in -ing or -ed: "the mining industry" and "illegal dumping", but not "is mining coal"."""
    token, after = tokens[t], tokens[t + 1]
    before = np.int64(tokens[t - 1].pos) if is_joined(token) else PREPOSITION
    modifies = FIRST | INNER if before == DETERMINER or before == ADJECTIVE else 0
    if token.pos == PARTICIPLE:
        return modifies | FIRST * (before == PREPOSITION)
    has_object = is_joined_as(after, _OBJECT_OPENERS)
    is_noun = not has_object and is_among(int(before), NOMINALS | NOUN_OPENERS)
    return modifies | INNER * (before == NOUN) | (LAST | ALONE if is_noun else 0)


def _roles_by_part_of_speech(habits: int) -> list[int]:
    roles = dict.fromkeys((NOUN, PROPER, UNKNOWN), ANY)
    # Without a lexicon, an adjective may follow its noun, or be a noun with an adjective's ending.
    roles[ADJECTIVE] = FIRST | INNER if habits & HAS_LEXICON else ANY
    roles |= dict.fromkeys((VERB, GERUND), ANY) if habits & VERBS_ARE_NOUNS else {GERUND: VERBAL, PARTICIPLE: VERBAL}
    roles |= {PREPOSITION: INNER, DETERMINER: 0 if habits & HAS_LEXICON else INNER}
    return [roles.get(pos, 0) for pos in range(PARTS_OF_SPEECH)]


ROLES = np.array([_roles_by_part_of_speech(habits) for habits in range(ALL_HABITS + 1)], np.uint8)


@inlined
def _role(tokens: Array, t: int, habits: int, has_story: bool) -> int:
    """Few branches on what is common, for they would mispredict."""
    token, after = tokens[t], tokens[t + 1]
    role = ANY if is_in_name(token) else int(ROLES[habits, token.pos])
    if role == VERBAL:
        role = _verbal_role(tokens, t)
    role *= (has(token, CONTENT | BOUND | CONNECTOR)) & (not is_noise(token))
    role &= ~((FIRST | ALONE) * (continues_name(token)) | (LAST | ALONE) * (continues_name(after)))
    if not has(token, HONORIFIC | UNSPACED | HEADLINE):
        return int(role)
    if has(token, HONORIFIC) and (has(after, AFTER_HONORIFIC) or has_all(after, HONORIFIC | JOINED)):
        role &= FIRST | INNER
    if (has(token, HONORIFIC) and is_name(token)) or is_lone_character(token):
        role &= ~ALONE
    # A headline's grammar is too clipped to judge, so a phrase with a possible verb must show in the story too.
    if has_story and has_all(token, HEADLINE | SHOUTED | UPPER):
        return 0
    if has_story and has_without(token, HEADLINE, NAME | BOUND | UNSPACED):
        if has(token, MAYBE_VERB) or (is_shouted(token) and token.pos == UNKNOWN):
            role &= ALONE
        elif has(token, MAYBE_CLAUSE) and not habits & HAS_LEXICON:
            role &= ~(FIRST | ALONE)
    return int(role)


@inlined
def is_well_formed(roles: Array, start: int, length: int) -> bool:
    first, last = roles[np.uint32(start)], roles[np.uint32(start + length - 1)]
    has_ends = (first >> RUN_SHIFT >= length - 2) & (first & FIRST != 0) & (last & LAST != 0)
    return bool((length == 1) & (first & ALONE != 0) | (length > 1) & has_ends)


@inlined
def _short_form(batch: Batch, phrases: Phrases, document: int, s: int) -> int:
    """The phrase of this span's last word, if the span is a name and the body's first use of that word; or NONE."""
    spans, tokens = phrases.spans, batch.tokens
    last = spans[s].token + spans[s].length - 1
    ends_name = has_without(tokens[last], NAME | BOUND, NAME_HEAD) and is_name(tokens[last - 1])
    if not ends_name or not is_name(tokens[spans[s].token]):
        return NONE
    while s + 1 < len(spans) and spans[s].token < last:
        s += 1
    first = phrases.rows[spans[s].phrase].first
    while spans[first].token < batch.bodies[document] and spans[first].next != NONE:
        first = spans[first].next
    return int(spans[s].phrase) if first == s and spans[s].token == last and spans[s].length == 1 else NONE


@inlined
def _count_mentions(batch: Batch, phrases: Phrases, document: int, chosen: Shortlist, names: Array) -> None:
    count = 0
    for s in range(phrases.span_starts[document], phrases.span_starts[document + 1]):
        span = phrases.spans[np.uint64(s)]
        is_sound = is_well_formed(chosen.roles, span.token, span.length)
        chosen.mentions[np.uint32(span.phrase)] += is_sound
        names[np.uint64(count)] = s
        count += is_sound & continues_name(batch.tokens[np.uint32(span.token + span.length - 1)])
    for s in names[:count]:
        short, full = _short_form(batch, phrases, document, s), phrases.spans[s].phrase
        if short != NONE:
            chosen.is_short_form[short] = True
            chosen.mentions[full] += max(phrases.rows[short].count - phrases.rows[full].count, 0)


@inlined
def _promise(batch: Batch, phrases: Phrases, document: int, row: int, mentions: int) -> float:
    """A rough guess from 0 to 1 at a phrase's worth."""
    phrase = phrases.rows[row]
    span = phrases.spans[phrase.first]
    place = span.token - batch.bodies[document]
    early = (place < 0) + 60 / (40 + max(place, 0))
    name = 0.7 * (is_name(batch.tokens[span.token]))
    breadth = 1 + 0.6 * (span.length == 2) + 0.2 * (span.length > 2)
    worth = (0.5 * (mentions + phrase.count) * breadth + early + name - 0.7 * breadth) / (1 + 2 * phrase.rate)
    return float(1 - 1 / (1 + worth + ENTRY_WORTH * (phrase.entry != NONE)))


@kernel
def _shortlist(batch: Batch, phrases: Phrases, top: int, chosen: Shortlist, heap: Array) -> None:
    count = 0
    for document in range(len(batch.bodies)):
        has_story = batch.starts[document + 1] - batch.bodies[document] >= SHORTEST_STORY
        run, habits, any_word = 0, batch.habits[document], chosen.any_word[document]
        most = max(SHORTLIST * (1 + 3 * any_word), 3 * top)
        for t in range(batch.starts[document + 1] - 1, batch.starts[document] - 1, -1):
            role = _role(batch.tokens, t, habits, has_story) | ALONE * (any_word & (is_content(batch.tokens[t])))
            chosen.roles[t] = role | run << RUN_SHIFT
            run = min(run + 1, LONGEST_INNER_RUN) * (role & INNER != 0)
        _count_mentions(batch, phrases, document, chosen, heap)
        size = 0
        for p in range(phrases.starts[document], phrases.starts[document + 1]):
            is_entry, heap[size] = phrases.rows[p].entry != NONE, p
            size += (chosen.mentions[p] > 0) & (phrases.rows[p].count > 0) | is_entry
        for i in range(size):
            heap[i] = heap_item(_promise(batch, phrases, document, heap[i], chosen.mentions[heap[i]]), heap[i])
        heapify(heap, size)
        for left in range(size, max(size - most, 0), -1):
            chosen.rows[count] = pop_row(heap, left)
            count += 1
        chosen.starts[document + 1] = count
