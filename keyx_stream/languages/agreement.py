"""The dictionary forms that a phrase may have, each with its chance."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from keyx_stream.core.memo import Budget, Memo
from keyx_stream.core.tokens import CAPITAL_NOUNS
from keyx_stream.languages.language import Language
from keyx_stream.languages.morphology import AS_NAME, CASES, FEMININE, MASCULINE, NAME_ENDING, Morphology, Reading
from keyx_stream.languages.table import read_table

Chances: TypeAlias = dict[str, float]
# A dictionary form, its weight, and the cases that the phrase would then be in.
Analysis: TypeAlias = tuple[str, float, int]
# Roles: a likely subject, after a preposition, and anywhere else.
SUBJECT, GOVERNED, PLAIN = "s", "g", "p"
_CASE_SHARES = {
    SUBJECT: (0.75, 0.14, 0.02, 0.05, 0.02, 0.02),
    GOVERNED: (0.003, 0.25, 0.1, 0.2, 0.15, 0.3),
    PLAIN: (0.36, 0.4, 0.04, 0.14, 0.05, 0.01),
}
# By role and set of cases.
SHARES = {
    role: [sum(share for case, share in enumerate(shares) if cases >> case & 1) for cases in range(1 << CASES)]
    for role, shares in _CASE_SHARES.items()
}
_UNCHANGED = (Reading(), Reading(group=FEMININE))
# An ending that is set apart from a foreign name or an acronym: PiS-u, O'Leary'ego.
_ATTACHED = re.compile(r"(?:(?<=[A-ZА-Я\d])-|(?<=[A-Za-z]{3})['’])[a-zа-яó]{1,3}$")
_JOINT = re.compile("[-'’]")
_NUMBERED = re.compile(r"(.*[^\W\d])(-\d+)")
_LONGEST_PHRASE = 8
# The weights of a word that does not agree with its phrase, and of a guess beside listed readings.
_DISAGREEING, _GUESS = 0.0002, 0.02


class Agreement:
    def __init__(self, language: Language, morphology: Morphology, budget: Budget) -> None:
        self._fold, self._morphology = language.fold, morphology
        self._declines = read_table(language.code).base_forms == "first_noun"
        self._has_capital_nouns = bool(language.habits & CAPITAL_NOUNS)
        self._common, self._proper = Memo(self._as_common, budget), Memo(self._as_proper, budget)
        self._named, self._analyses = Memo(self._in_name, budget), Memo(self._analyse, budget)

    def forms(self, phrase: str, role: str, *, is_name: bool, is_person: bool | None) -> Chances:
        """Weights, which need not add up to one. `is_person` is None where that is unknown."""
        shares = SHARES[role if self._declines else PLAIN]
        chances: Chances = {}
        for form, weight, cases in self._analyses[phrase, is_name, is_person]:
            chances[form] = chances.get(form, 0.0) + weight * shares[cases]
        return chances if any(chances.values()) else {phrase: 1.0}

    def _analyse(self, question: tuple[str, bool, bool | None]) -> list[Analysis]:
        phrase, is_name, is_person = question
        if "-" in phrase and (numbered := _NUMBERED.fullmatch(phrase)):
            found = self._analyses[numbered[1], is_name, is_person]
            return [(form + numbered[2], weight, cases) for form, weight, cases in found]
        words = phrase.split(" ")
        if self._declines and _JOINT.search(phrase):
            words = [_ATTACHED.sub("", word) for word in words]
        if is_person is None:
            is_person = len(words) > 1 and words[-1].istitle() and self.may_be_given_name(words[0])
        if len(words) > _LONGEST_PHRASE:
            return []
        if not self._declines:
            return list(self._with_last_head(words, is_name, is_person))
        return list(self._of_person(words) if is_person else self._with_first_head(words, is_name))

    def may_be_given_name(self, word: str) -> bool:
        return word.istitle() and not self._is_common(word)

    def _is_common(self, word: str) -> bool:
        folded = self._fold(word)
        return bool(self._morphology.listed(folded)) and not self._morphology.listed(AS_NAME + folded)

    def _as_common(self, word: str) -> tuple[Reading, ...]:
        if word[-1:].isupper():
            return ()
        folded, listed = self._fold(word), self._morphology.listed
        if not self._declines:
            return self._morphology.readings(folded)
        # A new word declines like a foreign name as often as like the words that it rhymes with.
        return listed(folded) or listed(AS_NAME + folded) or self._guessed(folded)

    def _guessed(self, folded: str) -> tuple[Reading, ...]:
        return self._morphology.readings(folded) + _scaled(self._morphology.guessed(folded, NAME_ENDING), 0.3)

    def _as_proper(self, word: str) -> tuple[Reading, ...]:
        if word.islower() or word[-1:].isupper():
            return _UNCHANGED
        folded = self._fold(word)
        listed = self._morphology.listed(AS_NAME + folded.rpartition("-")[2])
        guessed = self._morphology.guessed(folded, NAME_ENDING)
        return listed + _scaled(guessed or _UNCHANGED, _GUESS) if listed else guessed or _UNCHANGED

    def _in_name(self, word: str) -> tuple[Reading, ...]:
        """Of a word in the name of a place, a body or a thing."""
        if word.islower():
            return self._common[word]
        if self._is_common(word):
            return self._common[word] + _scaled(self._proper[word], _GUESS)
        is_listed = self._morphology.listed(self._fold(word))
        return self._proper[word] + _scaled(self._common[word], 0.3 if is_listed else 0.1)

    def _of_person(self, words: list[str]) -> Iterator[Analysis]:
        """Every word declines, and all in the same case and gender. The likely forms of the last are all given."""
        readings = [self._proper[word] for word in words]
        for last in readings[-1]:
            ending = last.nominative(words[-1])
            for case in range(CASES if last.group in (MASCULINE, FEMININE) else 0):
                if last.cases >> case & 1:
                    form, weight = [], last.weight
                    for word, some in zip(words[:-1], readings, strict=False):
                        best = _agreeing(some, last.group, 1 << case)
                        form.append(best.nominative(word) if best else word)
                        weight *= best.weight if best else _DISAGREEING
                    yield " ".join([*form, ending]), weight, 1 << case

    def _with_first_head(self, words: list[str], is_name: bool) -> Iterator[Analysis]:
        """Adjectives, a noun, and any adjectives after it decline. What follows depends on them, and stays."""
        readings = [(self._named if is_name or word.istitle() else self._common)[word] for word in words]
        if len(words) == 1:
            yield from [(each.nominative(words[0]), each.weight, each.cases) for each in readings[0] or _UNCHANGED]
            return
        adjectives = [[each for each in some if each.is_adjective] for some in readings]
        for head, word in enumerate(words):
            # What can describe the next word is seldom the head, though a surname is spelled the same.
            describes = any(_leads_noun(each, readings[head + 1 : head + 2]) for each in adjectives[head])
            for noun in readings[head] or _UNCHANGED:
                form, cases = words.copy(), noun.cases
                weight = noun.weight * (_GUESS if noun.is_adjective else 1)
                weight *= _GUESS if describes else 1
                form[head] = noun.nominative(word)
                for i in range(len(words)):
                    best = _agreeing(adjectives[i], noun.group, cases) if i != head else None
                    if best and (i < head or not _leads_noun(best, readings[i + 1 : i + 2])):
                        form[i], cases = best.nominative(words[i]), cases & best.cases
                        weight *= best.weight if i < head else 1 + 10 * best.weight
                    elif i < head:
                        weight *= _DISAGREEING
                    elif i > head:
                        break
                yield " ".join(form), weight, cases
            if not adjectives[head]:
                return

    def _with_last_head(self, words: list[str], is_name: bool, is_person: bool) -> Iterator[Analysis]:
        """The last word takes the ending. Where nouns have capitals, it is the last before any small word."""
        head = len(words) - 1
        if self._has_capital_nouns and not is_person:
            head = next((i - 1 for i in range(1, len(words)) if words[i].islower() and words[i - 1].istitle()), head)
        adjectives = [[each for each in self._common[word] if each.is_adjective] for word in words[:head]]
        is_described = bool(adjectives) and all(adjectives) and not is_person
        is_proper = is_name and not (is_described and self._common[words[head]])
        readings = (self._proper if is_proper else self._common)[words[head]]
        for noun in [each for each in readings if not each.is_adjective] or _UNCHANGED[:1]:
            form, weight = words.copy(), noun.weight
            form[head] = noun.nominative(words[head])
            for i in range(head if is_described and not is_proper and self._common[words[head]] else 0):
                best = _agreeing(adjectives[i], noun.group, noun.cases)
                form[i], weight = (best.nominative(words[i]), weight) if best else (words[i], weight * _DISAGREEING)
            yield " ".join(form), weight, noun.cases


def _scaled(readings: Sequence[Reading], factor: float) -> tuple[Reading, ...]:
    return tuple([each.scaled(factor) for each in readings])


def _agreeing(readings: Sequence[Reading], group: int, cases: int) -> Reading | None:
    for each in readings:
        if each.group == group and each.cases & cases:
            return each
    return None


def _leads_noun(adjective: Reading, following: Sequence[Sequence[Reading]]) -> bool:
    """Whether the adjective belongs to the next word, and so not to the one before it."""
    return any(_agreeing(readings[:3], adjective.group, adjective.cases) for readings in following)
