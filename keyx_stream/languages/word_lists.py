"""The words that a language lists, from its table, stopwords-iso and CLDR: their parts of speech and marks."""

from typing import NamedTuple

import stopwordsiso

from keyx_stream.core.tokens import (
    ABBREVIATION,
    AFTER_CUE,
    CONNECTOR,
    CUE,
    DETERMINER,
    FUNCTION,
    GIVEAWAY,
    HONORIFIC,
    NAME_HEAD,
    PREPOSITION,
    TIME,
    VERB,
)
from keyx_stream.languages.cldr import calendar_names
from keyx_stream.languages.folding import Folding
from keyx_stream.languages.furniture import Furniture
from keyx_stream.languages.table import Table

# Names cross borders, so these join them in every language.
_NAME_PARTICLES = {"bin", "der", "ibn", "van", "von"}


class WordLists(NamedTuple):
    """By folded form. Every word in `parts` is also in `marks`."""

    parts: dict[str, int]
    marks: dict[str, int]


def read_word_lists(code: str, table: Table, folding: Folding, furniture: Furniture) -> WordLists:
    words = folding.words
    listed = words(table.own_stop or " ".join(stopwordsiso.stopwords(code)))
    stop = {word for word in listed if word[0].isalpha()} - words(table.not_stop)
    months, weekdays = (set(map(folding.fold, names)) for names in calendar_names(code))
    months |= words(table.months)
    # Later lists win.
    parts = {
        word: pos
        for members, pos in (
            (words(table.verbs), VERB),
            (stop | words(table.stop, table.elisions), FUNCTION),
            (words(table.determiners), DETERMINER),
            (words(table.prepositions), PREPOSITION),
            ((months | weekdays) - stop, TIME),
            (words(table.months), TIME),
        )
        for word in members
    }
    marks = dict.fromkeys(parts, 0)
    for members, mark in (
        (words(table.connectors) | _NAME_PARTICLES, CONNECTOR),
        (words(table.titles), HONORIFIC),
        (words(table.abbreviations), ABBREVIATION),
        (words(table.name_heads), NAME_HEAD),
        (furniture.second_words(parts), AFTER_CUE),
        (furniture.cues, CUE),
        (words(*table.giveaways), GIVEAWAY),
    ):
        marks |= {word: marks.get(word, 0) | mark for word in members}
    return WordLists(parts, marks)
