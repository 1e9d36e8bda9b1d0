"""Give the tags of a vocabulary's entries what it says of them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from keyx_stream.core.memo import Budget, Memo
from keyx_stream.core.phrases import NONE, Phrases
from keyx_stream.core.records import Tag
from keyx_stream.core.selection import Picks
from keyx_stream.labels.countries import countries
from keyx_stream.labels.keys import name_key
from keyx_stream.text.reader import Reading
from keyx_stream.vocabulary.entries import Entry, Vocabulary

_REMEMBERED = 20_000
_NO_COUNTRY_TYPES = ("person", "organization", "organisation", "state", "region", "city")


class Facts(NamedTuple):
    id: str
    label: str
    key: str
    type: str | None
    broader: tuple[str, ...] | None
    country: str | None
    is_topic: bool  # by its label, whatever its aliases are


class EntryLabeller:
    def __init__(self) -> None:
        self._known = _remembering(Vocabulary())

    def label(self, vocabulary: Vocabulary, reading: Reading, phrases: Phrases, picks: Picks, tags: list[Tag]) -> None:
        known_for, facts = self._known
        if known_for is not vocabulary:
            _, facts = self._known = _remembering(vocabulary)
        numbers = phrases.rows["entry"][picks.rows]
        places = np.flatnonzero(numbers != NONE)
        documents = picks.starts.searchsorted(places, "right") - 1
        codes = [language.code for language in reading.languages]
        for i, number, d in zip(places.tolist(), numbers[places].tolist(), documents.tolist(), strict=True):
            tag = tags[i]
            tag.id, tag.label, tag.key, type, tag.broader, country, is_topic = facts[number, codes[d]]
            if is_topic:
                tag.kind, tag.type = "topic", None
            tag.text, tag.type = tag.label, type or tag.type
            tag.country = country if tag.type != "person" else None


def _remembering(vocabulary: Vocabulary) -> tuple[Vocabulary, Memo[tuple[int, str], Facts]]:
    return vocabulary, Memo(partial(_facts_of, vocabulary), Budget(_REMEMBERED))


def _facts_of(vocabulary: Vocabulary, question: tuple[int, str]) -> Facts:
    number, code = question
    entry = vocabulary.entries[number]
    broader = tuple(vocabulary.ancestors(entry)) if entry.broader else ()
    country = _country(entry, code)
    # A Georgia that lies under a country is not one itself.
    if country and any(_country(vocabulary.by_id.get(id) or Entry(id), code) for id in broader):
        country = None
    label = entry.label_in(code)
    is_topic = not entry.type and label.islower()
    return Facts(entry.id, label, vocabulary.key_of(entry), entry.type, broader or None, country, is_topic)


def _country(entry: Entry, code: str) -> str | None:
    """The code of the country that an entry's label names."""
    label = entry.label_in(code).removesuffix(" (country)")
    found = countries(code).get(name_key(label))
    return found.code if found and not label.islower() and (entry.type or "").lower() not in _NO_COUNTRY_TYPES else None
