"""Base forms mend what stems get wrong: "important" is no form of "imports", and "children" is one of "child"."""

import re

import numpy as np

from keyx_stream.core.kernels import Array, kernel, text_of
from keyx_stream.core.memo import Budget, Memo
from keyx_stream.core.predicates import having
from keyx_stream.core.tokens import (
    ADJECTIVE,
    CAPITAL,
    CONTENT,
    DIGITS,
    INFLECTS,
    NOISE,
    NOUN,
    UNKNOWN,
    UNSPACED,
    UPPER,
    WORD,
    Batch,
    parts_of_speech,
)
from keyx_stream.languages.base_forms import BaseForms
from keyx_stream.languages.language import Language
from keyx_stream.languages.morphology import AS_NAME, NAME_ENDING, Reading
from keyx_stream.languages.table import read_table
from keyx_stream.text.reader import Reader
from keyx_stream.vocabulary.entries import Vocabulary
from keyx_stream.vocabulary.index import Index
from keyx_stream.vocabulary.matching import EXACT, HIT, REJECTED, find_hits, hits_at

# A rarer word seldom has a form that its stem misses, and looking each one up would slow every article.
_COMMON_ZIPF = 35
_REACH = np.arange(3, -1, -1)  # how many words into an alias such a form may stand
_WORD = re.compile(r"[^\s\-‐‑–.,:;()/'’\"«»„“”]+")
_DECLINING = parts_of_speech(NOUN, UNKNOWN, ADJECTIVE)
_AS_BYTES = f"V{HIT.itemsize}"  # numpy copies records field by field, which is slow


class BaseKeys:
    """A column of the word table: the key of each word's base form, or zero until a vocabulary needs it."""

    def blank(self, size: int) -> Array:
        return np.zeros(size, np.uint64)

    def fill(self, column: Array, rows: Array, forms: Array) -> None:
        pass


class Forms:
    """For one language. `base_keys` is the column of BaseKeys."""

    def __init__(self, language: Language, budget: Budget, phrase_reader: Reader) -> None:
        self._language, self._reader = language, phrase_reader
        base_forms = BaseForms(language, budget)
        self._usual, self._morphology = base_forms.of, base_forms.morphology
        self._stacks_endings = read_table(language.code).stacks_endings
        self._bases = Memo(self._bases_of, budget)

    def hits(self, batch: Batch, base_keys: Array, bounds: Array, index: Index, vocabulary: Vocabulary) -> Array:
        """As `find_hits`. In a language that has no table of forms, the stems' word is final."""
        hits = find_hits(batch, bounds, index)
        if not self._morphology:
            return hits
        if len(irregular := self._irregular_hits(batch, base_keys, bounds, index)):
            places = hits["token"].searchsorted(irregular["token"])
            hits = np.insert(hits.view(_AS_BYTES), places, irregular.view(_AS_BYTES)).view(HIT)
        unknown = np.empty(len(hits), np.int64)
        unknown = unknown[: _recall_verdicts(hits, index.verdicts, unknown)]
        for h, (spelling, token, end, entry, _) in zip(unknown.tolist(), hits[unknown].tolist(), strict=True):
            slot = spelling % len(index.verdicts)
            verdict = index.verdicts.item(slot)
            if verdict | 1 != spelling | 1:
                phrases = vocabulary.entries[entry].phrases_in(self._language.code)
                verdict = index.verdicts[slot] = spelling & ~1 | self._is_form(_spelled(batch, token, end), phrases)
            if not verdict & 1:
                hits[h]["rank"] = REJECTED
        return hits

    def _is_form(self, found: str, phrases: list[str]) -> bool:
        words = self._words(found)
        peers = [theirs for theirs in map(self._words, phrases) if len(theirs) == len(words)]
        return not peers or any(all(map(self._are_one_word, words, theirs)) for theirs in peers)

    def _words(self, phrase: str) -> list[str]:
        return _WORD.findall(self._language.fold(phrase))

    def _are_one_word(self, found: str, listed: str) -> bool:
        # An ending may soften the letter before it.
        if found == listed or (self._stacks_endings and len(found) > len(listed) and found.startswith(listed[:-1])):
            return True
        return not self._bases[found].isdisjoint(self._bases[listed])

    def _bases_of(self, word: str) -> frozenset[str]:
        readings = self._readings(word, is_name=True) + self._readings(word, is_name=False)
        return frozenset([word, self._usual[word], *(each.base(word) for each in readings)])

    def _readings(self, word: str, *, is_name: bool) -> tuple[Reading, ...]:
        assert self._morphology
        listed, guessed = self._morphology.listed, self._morphology.guessed
        if is_name:
            return listed(AS_NAME + word) or listed(word) or guessed(word, NAME_ENDING)
        return self._morphology.readings(word)

    def _irregular_hits(self, batch: Batch, base_keys: Array, bounds: Array, index: Index) -> Array:
        """The hits around words whose base form has another stem, with that stem in their place."""
        tokens, odd = batch.tokens, np.empty(bounds[-1] - bounds[0] + 1, np.int64)
        odd = odd[: _list_irregular(tokens, bounds[0], bounds[-1], base_keys, odd)]
        words, own_keys = tokens["word"][odd], tokens["key"][odd]
        if len(new := np.flatnonzero(base_keys[words] == 0)):
            self._look_up(batch, base_keys, odd[new[np.unique(words[new], return_index=True)[1]]])
        differs = (base_keys[words] != own_keys) & (words != 0)
        odd, keys = odd[differs], base_keys[words[differs]]
        starts = np.unique(np.maximum(odd[:, None] - _REACH, bounds[0]))
        tokens["key"][odd] = keys
        try:
            return hits_at(batch, starts[tokens["marks"][starts] & (WORD | NOISE) == WORD], index)
        finally:
            tokens["key"][odd] = own_keys[differs]

    def _may_be_irregular(self, words: Array) -> Array:
        """Common nouns and adjectives, and names where those decline."""
        is_common = (words["zipf"] >= _COMMON_ZIPF) & (_DECLINING >> words["pos"].astype(int) & 1 != 0)
        declines = having(words, CAPITAL) & bool(self._language.habits & INFLECTS)
        return np.asarray(having(words, CONTENT) & ~having(words, UNSPACED | DIGITS | UPPER) & (is_common | declines))

    def _look_up(self, batch: Batch, base_keys: Array, new: Array) -> None:
        """Note for each of these tokens' words the key of a base form with another stem, or else its own."""
        rows = batch.tokens["word"][new]
        base_keys[rows] = batch.tokens["key"][new]
        tokens = batch.tokens[new[self._may_be_irregular(batch.words[rows])]]
        spellings = [text_of(batch.chars[start:end]) for start, end in tokens[["start", "end"]].tolist()]
        others = {}
        for row, spelling in zip(tokens["word"].tolist(), spellings, strict=True):
            word = self._language.fold(spelling)
            bases = [each.base(word) for each in self._readings(word, is_name=not spelling.islower())]
            if bases := [base for base in bases if base != word]:
                own, *stems = self._language.stem([word, *bases])
                if other := next((base for base, stem in zip(bases, stems, strict=True) if stem != own), ""):
                    others[row] = other
        if others:
            read, bounds = self._reader.read_phrases(list(others.values()), self._language.code)
            is_one_word = np.diff(bounds) == 1
            base_keys[np.array(list(others))[is_one_word]] = read.tokens["key"][bounds[:-1][is_one_word]]


def _spelled(batch: Batch, start: int, end: int) -> str:
    """Without the endings that stand outside tokens, such as 's."""
    return " ".join([text_of(batch.chars[a:b]) for a, b in batch.tokens[start:end][["start", "end"]].tolist()])


@kernel
def _list_irregular(tokens: Array, start: int, limit: int, keys: Array, listed: Array) -> int:
    """The tokens that are not known to be regular."""
    count = 0
    for t in range(start, limit):
        listed[count] = t
        count += keys[tokens[t].word] != tokens[t].key
    return count


@kernel
def _recall_verdicts(hits: Array, verdicts: Array, unknown: Array) -> int:
    """Reject the hits that are known to be false, and list those that have yet to be judged."""
    count, one = 0, np.uint64(1)
    for h in range(len(hits)):
        # Blocking ranks above EXACT, and so is never in doubt.
        if hits[h].rank < EXACT:
            verdict = verdicts[hits[h].spelling & np.uint64(len(verdicts) - 1)]
            if verdict | one != hits[h].spelling | one:
                unknown[count], count = h, count + 1
            elif not verdict & one:
                hits[h].rank = REJECTED
    return count
