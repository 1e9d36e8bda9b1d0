"""English parts of speech, from the lexicon of Brill's tagger."""

import numpy as np

from keyx_stream.core.kernels import Array
from keyx_stream.core.tokens import (
    ADJECTIVE,
    ADVERB,
    FUNCTION,
    GERUND,
    MAYBE_VERB,
    NOUN,
    NUMBER,
    PARTICIPLE,
    POS_BITS,
    PROPER,
    UNKNOWN,
    VERB,
)
from keyx_stream.languages.lines import Lines
from keyx_stream.languages.shipped import shipped_array
from keyx_stream.languages.word_map import hash_lines, hash_words, look_up

_UNLISTED = -1
# The shipped lexicon holds each word's place in this table.
CLASSES = {
    "unlisted": _UNLISTED,
    "other": UNKNOWN,
    "noun": NOUN,
    "proper": PROPER,
    "adjective": ADJECTIVE,
    "verb": VERB,
    "gerund": GERUND,
    "participle": PARTICIPLE,
    "adverb": ADVERB,
    "number": NUMBER,
    "noun or verb": NOUN | MAYBE_VERB << POS_BITS,
    "verb or noun": VERB | MAYBE_VERB << POS_BITS,
}
_FACTS = np.array(list(CLASSES.values()))
_CONTRACTIONS = ("n't", "'re", "'ve", "'ll", "'d", "'m")
_ENDINGS = {"ly": ADVERB, "ed": PARTICIPLE, "ing": GERUND}


class EnglishLexicon:
    def __init__(self) -> None:
        self._packed = shipped_array("lexicon-english")

    def parts_of_speech(self, written: Lines, folded: Lines) -> Array:
        """Each word's commonest one, with MAYBE_VERB above POS_BITS if it can be both a noun and a verb."""
        spellings, forms = written.words, folded.words
        parts = self._listed(hash_lines(folded.points, len(forms)))
        unlisted = (parts == _UNLISTED).nonzero()[0].tolist()
        guesses = [_guess(spellings[i], forms[i]) for i in unlisted]
        parts[unlisted] = guesses
        if compounds := [i for i, pos in zip(unlisted, guesses, strict=True) if "-" in forms[i] and pos != FUNCTION]:
            ends = [forms[i].partition("-")[0] for i in compounds] + [forms[i].rpartition("-")[2] for i in compounds]
            for i, first, last in zip(compounds, *self._listed(hash_words(ends)).reshape(2, -1).tolist(), strict=True):
                if first == last == NUMBER:
                    parts[i] = NUMBER
                elif forms[i][0].isdigit() or last in (PARTICIPLE, ADJECTIVE, GERUND):
                    parts[i] = ADJECTIVE
        return parts

    def _listed(self, hashes: Array) -> Array:
        return _FACTS.take(look_up(self._packed, hashes))


def _guess(spelling: str, form: str) -> int:
    if "'" in form and form.endswith(_CONTRACTIONS):
        return FUNCTION
    if not spelling.islower():
        return UNKNOWN
    return _ENDINGS.get(form[-2:]) or _ENDINGS.get(form[-3:], UNKNOWN)
