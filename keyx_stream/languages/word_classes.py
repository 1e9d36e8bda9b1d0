"""The part of speech and the marks that a word has wherever it stands."""

import re

import numpy as np

from keyx_stream.core.characters import CASELESS, CLASSES, MARK
from keyx_stream.core.kernels import Array, extend, kernel
from keyx_stream.core.tokens import (
    CLOSING,
    CUE,
    DETERMINER,
    FUNCTION,
    NUMBER,
    OPENING,
    POS_BITS,
    PREPOSITION,
    PUNCTUATION,
    QUOTE,
    SIGN,
    TERMINAL,
    UNKNOWN,
    VERB,
)
from keyx_stream.languages.endings import Endings
from keyx_stream.languages.english import EnglishLexicon
from keyx_stream.languages.folding import Folding
from keyx_stream.languages.furniture import Furniture
from keyx_stream.languages.lines import Lines
from keyx_stream.languages.segmenters import UNSPACED, Segmenter
from keyx_stream.languages.table import Table
from keyx_stream.languages.word_lists import read_word_lists
from keyx_stream.languages.word_map import ABSENT, NO_LETTERS, pack_words, place_of, word_hash

_LEXICONS = {"english": EnglishLexicon}
_PUNCTUATION = {
    **dict.fromkeys(".!?。؟۔।॥։።", TERMINAL),
    **dict.fromkeys(":#$", SIGN),
    **dict.fromkeys("([【", OPENING),
    **dict.fromkeys(")]】", CLOSING),
    **dict.fromkeys("\"'“”‘„«»‹›「」『』《》`", QUOTE),
}
_NUMBER = re.compile(r"\d[\d.,-]*(?:st|nd|rd|th|s|e|er|ème|o|a|m|bn|k|am|pm|-[а-я]{1,3})?")
_ELISION = re.compile("'$(?<=.')", re.M)
_LINE_FEED = ord("\n")
_HIRAGANA = re.compile("[\u3041-\u309f]+")
_FIRST_SYLLABIC, _FIRST_HAN = "\u0900", "\u3400"
_STOP_WORDS = (DETERMINER, PREPOSITION, FUNCTION)


class WordClasses:
    def __init__(
        self, code: str, table: Table, folding: Folding, furniture: Furniture, segmenter: Segmenter | None
    ) -> None:
        self._parts, self._marks = read_word_lists(code, table, folding, furniture)
        self._listed = pack_words(list(self._marks), np.zeros(len(self._marks)))
        self._guesser = _LEXICONS[table.lexicon]() if table.lexicon else Endings(table, folding)
        self._furniture, self._segmenter = furniture, segmenter
        self._keeps_latin = segmenter.keeps_latin if segmenter else True
        self._hyphenates_pronouns = table.hyphenated_pronouns
        self.has_stop_words = FUNCTION in self._parts.values()

    def facts(self, written: Lines, folded: Lines) -> Array:
        """For each word its marks, shifted by POS_BITS, and its part of speech."""
        if "'\n" in folded.text or folded.text.endswith("'"):
            folded = Lines(_ELISION.sub("", folded.text))
        spellings, forms = written.words, folded.words
        facts, odd = self._guesser.parts_of_speech(written, folded), np.empty(len(forms), np.int64)
        odd = odd[: _list_odd(self._listed, CLASSES, self._segmenter is not None, folded.points, odd)]
        facts[odd] = [
            self._marks_of(forms[i]) << POS_BITS | self._part_of_speech(spellings[i], forms[i], guess)
            for i, guess in zip(odd.tolist(), facts[odd].tolist(), strict=True)
        ]
        return facts

    def _marks_of(self, form: str) -> int:
        marks = self._marks.get(form, 0)
        if not form[1:2].isalnum():
            marks |= _PUNCTUATION.get(form[:1], 0)
        if self._segmenter and self._furniture.may_open(form):
            marks |= CUE
        return marks

    def _part_of_speech(self, spelling: str, form: str, guess: int) -> int:
        if form in self._parts:
            return self._parts[form]
        if not form.lstrip(".")[:1].isalnum():
            return PUNCTUATION
        if form[0].isdigit() and _NUMBER.fullmatch(form):
            return NUMBER
        if UNSPACED.match(form):
            if form < _FIRST_HAN and _HIRAGANA.fullmatch(form):
                return FUNCTION
            return self._segmenter.part_of_speech(form) if self._segmenter else UNKNOWN
        if not self._keeps_latin or (len(form) == 1 and form < _FIRST_SYLLABIC):
            return FUNCTION
        has_pronoun = "-" in form and self._parts.get(form.rpartition("-")[2]) in _STOP_WORDS
        return VERB if has_pronoun and self._hyphenates_pronouns and spelling.islower() else guess


@kernel
def _list_odd(listed: Array, classes: Array, is_segmented: bool, lines: Array, odd: Array) -> int:
    """The few words for which the guess may not stand: those that are listed, or are not just letters."""
    at = count = 0
    for i in range(len(odd)):
        start, hashed, is_plain = at, NO_LETTERS, classes[lines[at]] <= CASELESS and not is_segmented
        while lines[at] != _LINE_FEED:
            is_plain &= (classes[lines[at]] <= CASELESS) | (classes[lines[at]] == MARK)
            hashed, at = extend(hashed, np.uint64(lines[at])), at + 1
        odd[count] = i
        count += not is_plain or at - start == 1 or place_of(listed, word_hash(hashed)) != ABSENT
        at += 1
    return count
