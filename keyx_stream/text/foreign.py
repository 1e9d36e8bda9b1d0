"""Find words in another language than their document's: a quotation, or all of a text whose `lang` is wrong.

Every token already knows its frequency in the document's language. Only where words are far rarer than usual there
are the other languages asked.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from keyx_stream.core.kernels import Array, inlined, kernel, text_of
from keyx_stream.core.predicates import has, has_without
from keyx_stream.core.tokens import CAPITAL, CONTENT, DIGITS, LOWER, NOISE, QUOTE, SENTENCE_START, WORD, Batch
from keyx_stream.languages.detection import is_foreign, whole_language
from keyx_stream.languages.language import Language
from keyx_stream.languages.word_vote import UNLISTED
from keyx_stream.text.sentences import silence

_FEWEST_WORDS = 4
# How far the mean Zipf value, in tenths, falls short of the usual one: at least, and times the root of the words.
_LEAST_SHORTFALL, _TELLING_SHORTFALL = 10, 40
# A text with more than this share of its words in other languages is bilingual, and all of it is heard.
_MOST_QUOTED = 0.7


class Passage(NamedTuple):
    """A sentence, or a part of one between quotation marks, whose words are oddly rare."""

    document: int
    start: int  # token
    end: int
    words: int  # without a capital or a digit
    body_words: int


def odd_passages(batch: Batch, languages: Sequence[Language]) -> dict[int, list[Passage]]:
    """By document, for those that have any."""
    rows = np.empty((len(batch.tokens) // _FEWEST_WORDS + 1, len(Passage._fields)), np.int64)
    usual = np.array([language.usual_zipf for language in languages])
    # A list of morphemes lacks most of its own language's words, so only those in small letters are weighed there.
    weighed = np.array([WORD if language.lists_whole_words else LOWER for language in languages])
    if not (count := _find_passages(batch, usual, weighed, rows)):
        return {}
    passages = map(Passage._make, rows[:count].tolist())
    return {document: list(found) for document, found in groupby(passages, lambda passage: passage.document)}


def true_language(batch: Batch, code: str, passages: Sequence[Passage]) -> str | None:
    """The language of a text that is clearly and wholly in another than `code`."""
    if 2 * sum(passage.words for passage in passages) < passages[0].body_words:
        return None
    document = passages[0].document
    found = whole_language(_text(batch, batch.bodies[document], batch.starts[document + 1]))
    return found if found != code else None


def silence_quotations(batch: Batch, languages: Sequence[Language], odd: dict[int, list[Passage]]) -> None:
    spans = []
    for document, passages in odd.items():
        code = languages[document].code
        foreign = [each for each in passages if is_foreign(_text(batch, each.start, each.end), code)]
        if sum(passage.words for passage in foreign) <= _MOST_QUOTED * passages[0].body_words:
            spans += [(passage.start, passage.end) for passage in foreign]
    _silence_spans(batch.tokens, np.array(spans, np.int64).reshape(-1, 2))


def _text(batch: Batch, start: int, end: int) -> str:
    return text_of(batch.chars[batch.tokens["start"][start] : batch.tokens["end"][end - 1]])


@inlined
def _is_odd(words: int, stop_words: int, shortfall: int) -> bool:
    """`shortfall` is summed over the words. A language's own rare words come with its stop words."""
    is_rare = shortfall >= _LEAST_SHORTFALL * words and shortfall**2 >= _TELLING_SHORTFALL**2 * words
    return is_rare & (words >= _FEWEST_WORDS) & (3 * stop_words <= words)


@inlined
def _list_passages(batch: Batch, document: int, usual: int, weighed: int, rows: Array, count: int) -> int:
    tokens, start, first = batch.tokens, batch.bodies[document], count
    words = stop_words = zipfs = body_words = 0
    for t in range(start, batch.starts[document + 1]):
        counts = has_without(tokens[t], weighed, CAPITAL | DIGITS | NOISE)
        words, zipfs = words + counts, zipfs + counts * max(tokens[t].zipf, UNLISTED)
        stop_words += counts & (not has(tokens[t], CONTENT))
        if has(tokens[t + 1], SENTENCE_START | QUOTE):
            if _is_odd(words, stop_words, usual * words - zipfs):
                rows[count, 0], rows[count, 1], rows[count, 2], rows[count, 3] = document, start, t + 1, words
                count += 1
            start, body_words = t + 1, body_words + words
            words = stop_words = zipfs = 0
    for row in range(first, count):
        rows[row, 4] = body_words
    return count


@kernel
def _find_passages(batch: Batch, usual: Array, weighed: Array, rows: Array) -> int:
    count = 0
    for document in range(len(usual)):
        count = _list_passages(batch, document, usual[document], weighed[document], rows, count)
    return count


@kernel
def _silence_spans(tokens: Array, spans: Array) -> None:
    for i in range(len(spans)):
        silence(tokens, spans[i, 0], spans[i, 1])
