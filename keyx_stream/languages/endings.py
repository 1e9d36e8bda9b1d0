"""Parts of speech guessed from a word's ending, for a language that has no lexicon."""

import numpy as np

from keyx_stream.core.characters import BIG, CLASSES
from keyx_stream.core.kernels import Array, extend, kernel
from keyx_stream.core.tokens import ADJECTIVE, CAPITAL_NOUNS, NOUN, UNKNOWN, VERB
from keyx_stream.languages.folding import Folding
from keyx_stream.languages.lines import Lines
from keyx_stream.languages.table import Table
from keyx_stream.languages.word_map import NO_LETTERS, pack_words, value_of, word_hash

_TELLING_ENDING = 5  # letters: "ische" marks a German adjective even with a capital
_LINE_FEED = ord("\n")


class Endings:
    def __init__(self, table: Table, folding: Folding) -> None:
        self._has_capital_nouns = bool(table.habit_bits & CAPITAL_NOUNS)
        lists = (table.adjective_endings, ADJECTIVE), (table.verb_endings, VERB), (table.noun_endings, NOUN)
        endings = {ending[::-1]: pos for listed, pos in lists for ending in folding.words(listed)}
        self._backwards = pack_words(list(endings), np.array(list(endings.values())))
        self._longest = max(map(len, endings), default=0)

    def parts_of_speech(self, spellings: Lines, forms: Lines) -> Array:
        parts, rules = np.empty(len(forms.words), np.int64), (self._backwards, self._longest, self._has_capital_nouns)
        _guess(*rules, CLASSES, spellings.points, forms.points, parts)
        return parts


@kernel
def _guess(
    backwards: Array,
    longest: int,
    has_capital_nouns: bool,
    classes: Array,
    spellings: Array,
    forms: Array,
    parts: Array,
) -> None:
    at = start = 0
    for i in range(len(parts)):
        end, has_capital = start, False
        while forms[end] != _LINE_FEED:
            end += 1
        while spellings[at] != _LINE_FEED:
            has_capital, at = has_capital | (classes[spellings[at]] == BIG), at + 1
        pos, letters, hashed = UNKNOWN, 0, NO_LETTERS
        for length in range(1, min(longest, end - start) + 1):
            hashed = extend(hashed, np.uint64(forms[end - length]))
            listed = value_of(backwards, word_hash(hashed), UNKNOWN)
            if listed != UNKNOWN:
                pos, letters = listed, length
        if has_capital:
            # Elsewhere it is a name, and names end in anything: Fernando is no gerund.
            tells = has_capital_nouns and (pos == NOUN or (pos == ADJECTIVE and letters >= _TELLING_ENDING))
            parts[i] = pos if tells else UNKNOWN
        else:
            parts[i] = VERB if has_capital_nouns and pos != ADJECTIVE else pos
        start, at = end + 1, at + 1
