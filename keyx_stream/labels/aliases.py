"""Give a bare surname or acronym the full name that the stream has taught."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from keyx_stream.core.kernels import Array, inlined, kernel
from keyx_stream.core.phrases import NONE, Phrases
from keyx_stream.core.predicates import has, is_name
from keyx_stream.core.records import Tag
from keyx_stream.core.selection import Picks
from keyx_stream.core.tokens import HONORIFIC, UPPER, Batch
from keyx_stream.labels.countries import countries
from keyx_stream.labels.keys import name_key
from keyx_stream.labels.short_names import ShortNames, title_before
from keyx_stream.languages.language import Language
from keyx_stream.languages.table import read_table
from keyx_stream.statistics.aliases import is_usual, names_in
from keyx_stream.statistics.stories import ALIAS_BYTES
from keyx_stream.tags import Shown
from keyx_stream.text.reader import Reading

_REMEMBERED = 10_000


class Meant(NamedTuple):
    label: str
    key: str
    is_person: bool


def give_aliases(
    reading: Reading,
    counted: Phrases,
    names: ShortNames,
    phrases: Phrases,
    picks: Picks,
    shown: Shown,
    tags: list[Tag],
) -> None:
    """Call it after `Labeller`. What that took from the article stays, but for a middle name or a title."""
    found, answers = np.empty((len(tags), 3), np.int64), np.zeros((len(tags), ALIAS_BYTES), np.uint8)
    count = _gather(reading.batch, counted, names, phrases, picks, shown.rows, found, answers)
    if not count:
        return
    texts = answers[:count].view(f"S{ALIAS_BYTES}").ravel().tolist()
    for text, (i, document, is_personal) in zip(texts, found[:count].tolist(), strict=True):
        tag = tags[i]
        meant = _meant(text, tag.label, reading.languages[document])
        # The Ford that makes cars is no person, whoever else is in the news.
        if meant and not tag.country and meant.is_person == (tag.type == "person" or is_personal):
            tag.label, tag.key = meant.label, meant.key
            tag.type = "person" if meant.is_person else tag.type


@cache
def _titles(language: str) -> frozenset[str]:
    return frozenset(map(name_key, read_table(language).titles.split()))


@lru_cache(_REMEMBERED)
def _meant(text: bytes, label: str, language: Language) -> Meant | None:
    """The alias's full name, if the label is one of its two names. Failing that, a full name without its titles."""

    def key_of(words: list[str]) -> str:
        return name_key(language.standard(" ".join(words)))

    (short, name), words, titles = names_in(text), label.split(" "), _titles(language.code)
    is_titled = len(words) > 1 and name_key(words[0]) in titles
    while len(words) > 1 and name_key(words[0]) in titles:
        del words[0]
    key, own = key_of([name]), key_of(words)
    if (name and own in (key_of([short]), key)) or (len(words) > 2 and key_of([words[0], words[-1]]) == key):
        is_country = key in countries(language.code) or (not is_titled and own in countries(language.code))
        return None if is_country else Meant(name, key, name.endswith(short))
    return Meant(" ".join(words), own, True) if is_titled and len(words) > 1 else None


@inlined
def _fits(tokens: Array, start: int, first: int, last: int, names: ShortNames, q: int) -> bool:
    """A title in the tag must be a usual one. Where the article has two such people, only a title tells which."""
    question = names.questions.rows[q]
    if start < first == last:
        return is_usual(question.usual_titles, title_before(tokens, first))
    return not question.rival


@kernel
def _gather(
    batch: Batch,
    counted: Phrases,
    names: ShortNames,
    phrases: Phrases,
    picks: Picks,
    shown: Array,
    found: Array,
    answers: Array,
) -> int:
    """A row for each name that has an answer or opens with a title.

    It holds the pick, its document, and whether the article shows the answer to be a person.
    """
    tokens, count = batch.tokens, 0
    for document in range(len(batch.bodies)):
        for i in range(picks.starts[document], picks.starts[document + 1]):
            span = phrases.spans[shown[i, 0]]
            first, last = span.token, span.token + span.length - 1
            if not shown[i, 1] or not is_name(tokens[last]) or phrases.rows[picks.rows[i]].entry != NONE:
                continue
            while first < last and has(tokens[first], HONORIFIC):
                first += 1
            found[count, 0], found[count, 1], found[count, 2] = i, document, 0
            q = names.asked[counted.spans[tokens[last].span].phrase]
            if q != NONE and names.questions.answers[q, 0] and _fits(tokens, span.token, first, last, names, q):
                question = names.questions.rows[q]
                found[count, 2] = (question.title != 0 or question.name != 0) and not has(tokens[last], UPPER)
                for at in range(ALIAS_BYTES):
                    answers[count, at] = names.questions.answers[q, at]
            count += answers[count, 0] != 0 or first > span.token
    return count
