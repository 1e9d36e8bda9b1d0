"""Turn chosen phrases into Tags: pick the occurrence to show, and spell out its text."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from keyx_stream.core.characters import CLASSES, INVISIBLE, NEWLINE, SPACE
from keyx_stream.core.kernels import Array, inlined, kernel, text_of
from keyx_stream.core.phrases import NONE, Phrases, is_heard
from keyx_stream.core.predicates import (
    cuts_name,
    has,
    has_all,
    has_without,
    is_among,
    is_in_headline,
    is_in_name,
    is_joined,
    is_name,
    is_shouted,
    starts_sentence,
)
from keyx_stream.core.records import Document, Tag
from keyx_stream.core.selection import Picks
from keyx_stream.core.tokens import (
    CAPITAL,
    CAPITAL_NOUNS,
    FUNCTION,
    HEADS,
    INFLECTS,
    NAME,
    POSSESSIVE,
    PREPOSITION,
    PUNCTUATION,
    VERB,
    Batch,
    parts_of_speech,
)
from keyx_stream.statistics.counts import LONG, RECENT
from keyx_stream.statistics.rates import trend
from keyx_stream.text.reader import Reading
from keyx_stream.text.scan import BLANK, LINE_FEED, SMALL_S, TO_SMALL

OCCURRENCES_COMPARED = 12
_NOT_OWNED = parts_of_speech(VERB, PREPOSITION, FUNCTION, PUNCTUATION)
_KINDS, _FIELDS = ("topic", "name"), ("title", "text")


class Shown(NamedTuple):
    """The occurrence that stands for each pick."""

    rows: Array  # int64[picks, 3]: its span, 1 if it is a name, and where its text ends
    names: Array  # int64[names, 4]: the first token, the end, the document and the pick of those that are names
    room: int  # for all their texts, a line each


def choose_occurrences(batch: Batch, phrases: Phrases, picks: Picks) -> Shown:
    rows, names = np.empty((len(picks.rows), 3), np.int64), np.empty((len(picks.rows), 4), np.int64)
    named, room = _choose_occurrences(batch, phrases, picks, rows, names)
    return Shown(rows, names[:named], room)


def make_tags(
    documents: Sequence[Document],
    reading: Reading,
    phrases: Phrases,
    scores: Array,
    totals: Array,
    picks: Picks,
    shown: Shown,
) -> list[Tag]:
    """One Tag for each pick, as yet without label or key."""
    count = len(picks.rows)
    letters, places, figures = np.empty(shown.room, np.uint32), np.empty((4, count), np.int64), np.empty((2, count))
    length = _spell(reading.batch, CLASSES, phrases, picks, shown.rows, reading.field_starts, letters, places)
    _figures(phrases, picks, scores, totals, figures)
    lines = text_of(letters[:length]).split("\n")
    rounded, trends = figures.tolist()
    are_names, are_in_text, starts, ends = places.tolist()
    kinds, fields = map(_KINDS.__getitem__, are_names), map(_FIELDS.__getitem__, are_in_text)
    tags = list(map(Tag, lines, repeat(""), rounded, kinds, fields, trends, starts, ends))
    _mend_offsets(documents, reading, picks, tags)
    return tags


def _mend_offsets(documents: Sequence[Document], reading: Reading, picks: Picks, tags: list[Tag]) -> None:
    """Offsets count in the text that was tokenised, which is not always the field as it was sent."""
    for d, language in enumerate(reading.languages):
        if language.rewrite or reading.has_markup[2 * d] or reading.has_markup[2 * d + 1]:
            for tag in tags[picks.starts[d] : picks.starts[d + 1]]:
                if reading.has_markup[2 * d + (tag.field == "text")]:
                    tag.start = tag.end = None
                elif language.rewrite:
                    start = getattr(documents[d], tag.field).find(tag.text)
                    tag.start, tag.end = (start, start + len(tag.text)) if start >= 0 else (None, None)


@inlined
def _fitness(batch: Batch, start: int, end: int, habits: int) -> int:
    """How well an occurrence shows its phrase: in its own case, as a noun, and uninflected."""
    tokens = batch.tokens
    first, last = tokens[start], tokens[end - 1]
    fitness = 8 * (is_among(last.pos, HEADS) or is_name(last)) + 2 * (not has(last, POSSESSIVE))
    fitness += 2 * (not cuts_name(first, tokens[end]))
    fitness -= 4 * (has_without(first, CAPITAL, NAME)) + 16 * (is_shouted(first))
    if habits & INFLECTS:
        # A subject is in the nominative: nothing governs it, a verb follows, and it may have no ending.
        is_free = not is_joined(first) or tokens[start - 1].pos == FUNCTION
        fitness += 5 * (batch.words[last.word].stem_length == batch.words[last.word].form_length)
        fitness += 6 * is_free + 3 * (starts_sentence(first)) + 4 * (tokens[end].pos == VERB)
    return int(fitness)


@inlined
def _is_row_of_nouns(tokens: Array, start: int, end: int) -> bool:
    """A language that capitalises its nouns writes their compounds as one word, so several in a row are a name."""
    nouns = 0
    for t in range(start, end):
        nouns += has(tokens[t], CAPITAL) and is_among(tokens[t].pos, HEADS)
    return nouns == end - start > 1


@inlined
def _best_occurrence(batch: Batch, phrases: Phrases, row: int, habits: int) -> tuple[int, int]:
    """The span to show, and 1 if the phrase is a name."""
    tokens, spans = batch.tokens, phrases.spans
    best = s = phrases.rows[row].first
    full_name = NONE
    most, compared, names = -1000, 0, 0
    while s != NONE and compared < OCCURRENCES_COMPARED:
        span = spans[s]
        if is_heard(tokens, span):
            last = tokens[span.token + span.length - 1]
            alike, other, seen = 0, phrases.rows[row].first, 0
            while other != NONE and seen < OCCURRENCES_COMPARED:
                alike += tokens[spans[other].token + spans[other].length - 1].word == last.word
                other, seen = spans[other].next, seen + 1
            fitness = _fitness(batch, span.token, span.token + span.length, habits) + min(alike, 5)
            if fitness > most:
                best, most = s, fitness
            is_row = habits & CAPITAL_NOUNS != 0 and _is_row_of_nouns(tokens, span.token, span.token + span.length)
            is_named = is_row or (is_name(tokens[span.token]) and is_in_name(last))
            if is_named and span.length > 1 and not is_shouted(last):
                full_name = s
            names += is_named
            compared += 1
        s = span.next
    # An entry's aliases may be common words, and "the central bank" does not make the Bank of Valdoria a topic.
    if 2 * names <= compared and full_name != NONE and phrases.rows[row].entry != NONE:
        return full_name, 1
    return best, int(2 * names > compared)


@kernel
def _choose_occurrences(batch: Batch, phrases: Phrases, picks: Picks, shown: Array, names: Array) -> tuple[int, int]:
    """Returns how many are names, and the room that spelling them all out may need."""
    tokens, named, room = batch.tokens, 0, 0
    for document in range(len(batch.bodies)):
        for i in range(picks.starts[document], picks.starts[document + 1]):
            shown[i, 0], shown[i, 1] = _best_occurrence(batch, phrases, picks.rows[i], batch.habits[document])
            span = phrases.spans[shown[i, 0]]
            shown[i, 2] = tokens[span.token + span.length - 1].end + 2 * _owns_its_ending(batch, phrases, picks.rows[i])
            room += shown[i, 2] - tokens[span.token].start + 1
            names[named, 0], names[named, 1] = span.token, span.token + span.length
            names[named, 2], names[named, 3] = document, i
            named += shown[i, 1]
    return named, room


@inlined
def _owns_its_ending(batch: Batch, phrases: Phrases, row: int) -> bool:
    """Whether the 's belongs to a name, as in "Moody's said": it is always there, and once it has nothing to own."""
    s, stands_alone = phrases.rows[row].first, False
    while s != NONE:
        end = phrases.spans[s].token + phrases.spans[s].length
        last, after = batch.tokens[end - 1], batch.tokens[end]
        if not has_all(last, POSSESSIVE | NAME) or batch.chars[last.end + 1] | TO_SMALL != SMALL_S:
            return False
        stands_alone |= is_among(after.pos, _NOT_OWNED)
        s = phrases.spans[s].next
    return bool(stands_alone and phrases.rows[row].count > 1)


@inlined
def write_text(chars: Array, classes: Array, start: int, end: int, letters: Array, length: int) -> int:
    for at in range(start, end):
        kind = classes[chars[at]]
        is_blank = kind == SPACE or kind == NEWLINE
        letters[length] = BLANK if is_blank else chars[at]
        length += kind != INVISIBLE and not (is_blank and letters[length - 1] == BLANK)
    return length


@kernel
def _spell(
    batch: Batch,
    classes: Array,
    phrases: Phrases,
    picks: Picks,
    shown: Array,
    field_starts: Array,
    letters: Array,
    places: Array,
) -> int:
    """Write each tag's text on a line, and a column of `places`: kind, field, start and end."""
    length = 0
    for document in range(len(batch.bodies)):
        for i in range(picks.starts[document], picks.starts[document + 1]):
            first, end = batch.tokens[phrases.spans[shown[i, 0]].token], shown[i, 2]
            length = write_text(batch.chars, classes, first.start, end, letters, length)
            letters[length], length = LINE_FEED, length + 1
            field = 0 if is_in_headline(first) else 1
            origin = field_starts[2 * document + field]
            places[0, i], places[1, i] = shown[i, 1], field
            places[2, i], places[3, i] = first.start - origin, end - origin
    return length


@kernel
def _figures(phrases: Phrases, picks: Picks, scores: Array, totals: Array, figures: Array) -> None:
    """Each tag's score and trend, rounded so that they print short. A score rounds up, to stay above any floor."""
    for document in range(len(totals)):
        for i in range(picks.starts[document], picks.starts[document + 1]):
            phrase = phrases.rows[picks.rows[i]]
            rising = trend(phrase.stories, phrase.recent, totals[document, LONG], totals[document, RECENT])
            figures[0, i] = np.ceil(scores[picks.rows[i]] * 1e4 - 1e-3) / 1e4
            figures[1, i] = np.ceil(rising * 100 - 0.5) / 100
