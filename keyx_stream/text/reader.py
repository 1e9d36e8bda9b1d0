"""Read documents into a Batch: markup, language, tokens, sentences, noise and names, in that order."""

from collections.abc import Sequence
from itertools import accumulate, groupby

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from keyx_stream.core.characters import CLASSES, CUT, HAN
from keyx_stream.core.kernels import Array, code_points, zero_starts
from keyx_stream.core.records import Document
from keyx_stream.core.tokens import TOKEN, Batch
from keyx_stream.languages.detection import identify
from keyx_stream.languages.language import Language, Languages
from keyx_stream.text.capitals import mark_capitals
from keyx_stream.text.foreign import Passage, odd_passages, silence_quotations, true_language
from keyx_stream.text.furniture import silence_furniture
from keyx_stream.text.grammar import parse
from keyx_stream.text.markup import plain
from keyx_stream.text.mojibake import repaired
from keyx_stream.text.network import Network, language_row, shipped_network
from keyx_stream.text.scan import PADDING, scan
from keyx_stream.text.sentences import mark_sentences
from keyx_stream.text.words import Column, Words, WordTable

_WRONG_LANGUAGE = "the text is not in the declared language: its language was detected instead"


class Reading(Struct, frozen=True):
    """A Batch, with what only Python needs. Document d has the fields 2d (title) and 2d + 1 (text)."""

    batch: Batch
    languages: list[Language]
    warnings: list[tuple[str, ...]]
    field_starts: Array  # where each field starts in batch.chars
    has_markup: list[bool]  # for each field; mojibake counts, since repairing it moves the offsets too
    words: WordTable
    numbers: Array  # int64: those of the languages
    seeds: Array  # uint64: likewise


class Reader:
    """Threads may share it."""

    def __init__(self, languages: Languages, network: Network | None = None) -> None:
        self.languages = languages
        self._network = network or shipped_network()
        self._words = Words(self._network)

    def keep(self, column: Column) -> None:
        """For a stage that keeps its own data beside the word table's rows. Call it before the first `read`."""
        self._words.columns.append(column)

    def read(self, documents: Sequence[Document]) -> Reading:
        reading = self.read_unparsed(documents)
        rows = [language_row(self._network, language.number) for language in reading.languages]
        parse(reading.batch, self._network, reading.words.vectors, np.array(rows))
        return reading

    def read_unparsed(self, documents: Sequence[Document]) -> Reading:
        """All but parts of speech and names: what the network is given."""
        reading, odd = self._read_prose(documents)
        if overruled := _overruled(documents, reading, odd):
            documents = [
                replace(document, lang=overruled.get(d, document.lang)) for d, document in enumerate(documents)
            ]
            reading, odd = self._read_prose(documents)
            for d in overruled:
                reading.warnings[d] += (_WRONG_LANGUAGE,)
        silence_quotations(reading.batch, reading.languages, odd)
        mark_capitals(reading.batch)
        return reading

    def _read_prose(self, documents: Sequence[Document]) -> tuple[Reading, dict[int, list[Passage]]]:
        """As far as tokens and noise, in the languages that the documents declare."""
        fields: list[str] = []
        has_markup: list[bool] = []
        languages, warnings = [], []
        for document in documents:
            title, text = repaired(plain(document.title or "")), repaired(plain(document.text or ""))
            code, warning = identify(document.lang, title, text)
            language = self.languages[code]
            has_markup += title != (document.title or ""), text != (document.text or "")
            if language.rewrite:
                title, text = language.rewrite(title), language.rewrite(text)
            if label := language.headline_label.match(title):
                title = " " * label.end() + title[label.end() :]
            fields += title, text
            languages.append(language)
            warnings.append(warning + language.warnings if title or text else ())
        field_starts = list(accumulate([len(field) + 1 for field in fields], initial=0))
        starts, seeds = np.array(field_starts), np.array([language.seed for language in languages])
        batch, cues, words = self._tokenise(fields, starts, languages, seeds)
        silence_furniture(batch, cues, fields, field_starts, languages)
        numbers = np.array([language.number for language in languages])
        reading = Reading(batch, languages, warnings, starts, has_markup, words, numbers, seeds)
        return reading, odd_passages(batch, languages)

    def read_phrases(self, phrases: Sequence[str], code: str, *, by_character: bool = False) -> tuple[Batch, Array]:
        """Tokenise bare phrases. Phrase i is the tokens from bounds[i] to bounds[i + 1].

        With `by_character`, each Chinese character is a token.
        """
        text = "\n".join(phrases)
        language, starts = self.languages[code], np.array([0, 1, len(text) + 2])
        batch, _, _ = self._tokenise(["", text], starts, [language], np.array([language.seed]), by_character)
        offsets = list(accumulate([len(phrase) + 1 for phrase in phrases], initial=1))
        return batch, batch.tokens["start"][: batch.starts[-1]].searchsorted(offsets)

    def _tokenise(
        self,
        fields: list[str],
        field_starts: Array,
        languages: list[Language],
        seeds: Array,
        by_character: bool = False,
    ) -> tuple[Batch, Array, WordTable]:
        chars = code_points("\n".join([*fields, PADDING]))
        cuts, first = np.zeros(len(chars), np.uint8), 0
        for language, run in groupby(languages):
            end = first + 2 * len(list(run))
            if language.segmenter:
                language.segmenter.cut(fields[first:end], cuts[field_starts[first] : field_starts[end]])
            first = end
        if by_character:
            cuts[CLASSES[chars] == HAN] = CUT
        habits = np.array([language.habits for language in languages])
        tokens, bounds = np.empty(len(chars), TOKEN), zero_starts(len(fields))
        count = scan(chars, CLASSES, cuts, field_starts, habits, seeds, tokens, bounds)
        words = self._words.look_up(chars, tokens[:count], bounds[::2].copy(), languages)
        cues = np.empty((count, 4), np.int32)
        count, found = mark_sentences(chars, tokens, words.rows, field_starts, bounds, cues)
        starts, bodies = bounds[::2].copy(), bounds[1::2].copy()
        return Batch(chars, tokens[: count + 2], words.rows, words.stems, starts, bodies, habits), cues[:found], words


def _overruled(documents: Sequence[Document], reading: Reading, odd: dict[int, list[Passage]]) -> dict[int, str]:
    """The true language of each document that declares a wrong one."""
    found = {d: true_language(reading.batch, reading.languages[d].code, odd[d]) for d in odd if documents[d].lang}
    return {d: code for d, code in found.items() if code}
