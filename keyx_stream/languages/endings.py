"""Verbs guessed from a word's ending, for a language that has no lexicon."""

import numpy as np

from keyx_stream.core.kernels import Array
from keyx_stream.core.tokens import CAPITAL_NOUNS, UNKNOWN, VERB
from keyx_stream.languages.folding import Folding
from keyx_stream.languages.lines import Lines
from keyx_stream.languages.table import Table


class Endings:
    def __init__(self, table: Table, folding: Folding) -> None:
        # Where every noun has a capital, any word without one may be a verb.
        self._of_verbs = ("",) if table.habit_bits & CAPITAL_NOUNS else tuple(folding.words(table.verb_endings))

    def parts_of_speech(self, spellings: Lines, forms: Lines) -> Array:
        parts = np.full(len(forms.words), UNKNOWN)
        if self._of_verbs:
            # Names end in anything.
            each = zip(spellings.words, spellings.text.lower().split("\n"), forms.words, strict=True)
            parts[[word == small and form.endswith(self._of_verbs) for word, small, form in each]] = VERB
        return parts
