"""Look a reading up in a vocabulary, each language by its own index."""

import threading
from collections.abc import Sequence
from copy import copy
from functools import cache, cached_property
from itertools import groupby

import numpy as np

from keyx_stream.core.kernels import Array
from keyx_stream.core.memo import Budget
from keyx_stream.core.records import Subject
from keyx_stream.languages.language import Languages
from keyx_stream.text.reader import Reader, Reading
from keyx_stream.vocabulary.blocking import with_hidden
from keyx_stream.vocabulary.entries import Vocabulary
from keyx_stream.vocabulary.forms import BaseKeys, Forms
from keyx_stream.vocabulary.index import build_index
from keyx_stream.vocabulary.rivals import Referee, SubjectIds

_REMEMBERED_WORDS = 20_000


class Matcher:
    """For one reader, which must have read nothing yet."""

    def __init__(self, reader: Reader, subject_ids: SubjectIds) -> None:
        self._languages, self._subject_ids = reader.languages, cache(subject_ids)
        self._referee = Referee(Vocabulary(), subject_ids)
        self._forms: dict[str, Forms] = {}
        self._base_keys, self._budget = BaseKeys(), Budget(_REMEMBERED_WORDS)
        self._lock = threading.Lock()
        reader.keep(self._base_keys)

    def find(self, vocabulary: Vocabulary, reading: Reading, subjects: Sequence[Sequence[Subject] | None]) -> Array:
        """The MATCHes of entries and of blocked phrases, in order. Threads take turns."""
        with self._lock:
            return self._find(vocabulary, reading, subjects)

    def _find(self, vocabulary: Vocabulary, reading: Reading, subjects: Sequence[Sequence[Subject] | None]) -> Array:
        if self._referee.vocabulary is not vocabulary:
            self._referee = Referee(vocabulary, self._subject_ids)
        batch, parts, first = reading.batch, [], 0
        for language, run in groupby(reading.languages):
            code, end = language.code, first + len(list(run))
            _add_index(vocabulary, self._languages, code)
            index, bounds = vocabulary.indexes[code], batch.starts[first : end + 1]
            if code not in self._forms:
                self._forms[code] = Forms(language, self._budget, self._phrase_reader)
            hits = self._forms[code].hits(batch, reading.words.columns[self._base_keys], bounds, index, vocabulary)
            matches = self._referee.matches(hits, bounds, subjects[first:end])
            if index.longest_blocked:
                matches = with_hidden(batch, bounds, matches, index, self._phrase_reader, code)
            parts.append(matches)
            first = end
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    def prepare(self, vocabulary: Vocabulary) -> None:
        """Index a vocabulary for the languages met so far. It may run on any thread, while another is in `find`."""
        # With stemmers of its own, it holds up no thread that tags.
        languages = copy(self._languages)
        while missing := set(self._languages.copy()) - vocabulary.indexes.keys():
            _add_index(vocabulary, languages, missing.pop())
        vocabulary.survey()

    @cached_property
    def _phrase_reader(self) -> Reader:
        return Reader(self._languages)


def _add_index(vocabulary: Vocabulary, languages: Languages, code: str) -> None:
    if code not in vocabulary.indexes:
        # A reader of its own, whose words neither crowd the stream's nor disturb this batch's.
        vocabulary.indexes[code] = build_index(vocabulary, Reader(languages), code)
