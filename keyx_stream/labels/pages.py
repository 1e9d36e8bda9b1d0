"""From the mentions of a tag to its page: which thing is meant, what it is called, and its key."""

import re
from collections import defaultdict
from typing import TypeAlias

from msgspec import Struct

from keyx_stream.core.memo import Budget, Memo
from keyx_stream.core.tokens import CAPITAL_NOUNS
from keyx_stream.labels.acronyms import long_form
from keyx_stream.labels.countries import Country, countries
from keyx_stream.labels.keys import name_key
from keyx_stream.labels.mentions import UNTOLD_CASE, WORDS_AFTER, WORDS_BEFORE
from keyx_stream.languages.agreement import PLAIN, Agreement, Chances
from keyx_stream.languages.base_forms import BaseForms
from keyx_stream.languages.clitics import Clitics
from keyx_stream.languages.language import Language
from keyx_stream.languages.morphology import CAPITALS
from keyx_stream.languages.table import read_table

# A line of mentions, and the tag's kind and type.
Question: TypeAlias = tuple[str, str, str | None]

_UNTOLD_WORD = re.compile(rf"{UNTOLD_CASE}([^\s{UNTOLD_CASE}]+)")
_LONGEST_FULL_NAME, _LONGEST_ACRONYM = 5, 4  # in words, and in letters
# What is left of a form's chance when another mention cannot have it, and what a country's name gains.
_CONTRADICTED, _AS_COUNTRY = 0.005, 30
_LEAST_VOTE = 0.02


class Page(Struct, frozen=True, gc=False):
    label: str
    key: str
    country: str | None = None
    bare: str = ""  # the tag's own mention without its clitics or particle, if it had any


class Pages:
    """A mention is its role, in one letter, and then its words."""

    def __init__(self, language: Language, budget: Budget) -> None:
        self._language, self._table = language, read_table(language.code)
        self._countries, self._bases = countries(language.code), BaseForms(language, budget)
        self._morphology = self._bases.morphology
        self._agreement = None
        if self._morphology and self._table.base_forms != "keys":
            self._agreement = Agreement(language, self._morphology, budget)
        self._clitics = Clitics(language) if self._table.clitics or self._table.particles else None
        self._forms = Memo(self._forms_of, budget)

    def page(self, question: Question) -> Page:
        line, kind, type = question
        is_name = kind == "name"
        if UNTOLD_CASE in line:
            is_name = is_name or self._is_name_elsewhere(line)
            line = _UNTOLD_WORD.sub(lambda word: self._recased(word[1], is_name), line)
        own, *others = line.split("\t")
        bare = ""
        if self._clitics and not self._country(own[1:]):
            bare = self._clitics.bare(own[1:], [other[1:] for other in others])
            own, bare = own[0] + bare, bare if bare != own[1:] else ""
        label = own[1:]
        if others or self._agreement:
            label, is_name = self._label(own, others, is_name, type)
        if type == "organization" and label.startswith("The ") and label.count(" ") > 1:
            label = label.removeprefix("The ")
        # In a script without capitals, a country is often not seen to be a name.
        if is_name or not label.islower():
            key = self._name_key(label)
            if type != "person" and (country := self._countries.get(key)):
                return Page(country.label or label, country.key, country.code, bare)
            if is_name:
                return Page(label, key, None, bare)
        return Page(label, " ".join(map(self._bases.of.__getitem__, label.split(" "))), None, bare)

    def _name_key(self, name: str) -> str:
        return name_key(self._language.standard(name))

    def _country(self, name: str) -> Country | None:
        return self._countries.get(self._name_key(name))

    def _is_name_elsewhere(self, line: str) -> bool:
        """Whether a word that opens a sentence has its capital inside another, in some form."""
        own, *others = line.split("\t")
        told = [other for other in others if other[1:].istitle() and UNTOLD_CASE not in other and " " not in other]
        forms = self._forms[own.replace(UNTOLD_CASE, ""), True, False] if told else ()
        return any(form in forms for other in told for form in self._forms[other, True, False])

    def _recased(self, word: str, is_name: bool) -> str:
        """A word whose capitals tell nothing, as it is usually written."""
        if usual := self._morphology and self._morphology.listed(CAPITALS + self._language.fold(word)):
            return usual[0].add or (word.title() if word.isupper() else word)
        if not (word.isupper() or word[1:].islower() or word.istitle()):
            return word
        small = (word.replace("I", "ı").replace("İ", "i") if self._table.dotless_i else word).lower()
        if is_name or (word.isupper() and self._language.habits & CAPITAL_NOUNS):
            return word if len(word) <= _LONGEST_ACRONYM or not word.isalpha() else word[0] + small[1:]
        return small

    def _label(self, own: str, others: list[str], is_name: bool, type: str | None) -> tuple[str, bool]:
        """And whether that is a name, which an acronym's long form need not be."""
        mentions = [other for other in others if other[0] not in (WORDS_BEFORE, WORDS_AFTER)]
        for other in others:
            if other not in mentions and (words := long_form(own[1:], other[1:], other[0] == WORDS_BEFORE)):
                is_name = not words.islower()
                return self._best_form(PLAIN + words, [], is_name, False), is_name
        is_person = type == "person" if type or not is_name else None
        label = self._best_form(own, mentions, is_name, is_person)
        if is_person:
            label = self._full_name(label, mentions)
        elif is_person is None and label.istitle() and not self._country(label):
            # Without a type, only the plainest kind of full name is trusted.
            plain = [each for each in mentions if each[1:].istitle() and each.count(" ") == 1]
            label = full if (full := self._full_name(label, plain)).endswith(label) else label
        return label, is_name

    def _forms_of(self, question: tuple[str, bool, bool | None]) -> Chances:
        mention, is_name, is_person = question
        if not self._agreement:
            return {mention[1:]: 1.0}
        forms = self._agreement.forms(mention[1:], mention[0], is_name=is_name, is_person=is_person)
        if len(forms) == 1:
            return dict.fromkeys(forms, 1.0)
        if is_name and not is_person:
            forms = {form: chance * (_AS_COUNTRY if self._country(form) else 1) for form, chance in forms.items()}
        total = sum(forms.values())
        return {form: chance / total for form, chance in forms.items()}

    def _best_form(self, own: str, mentions: list[str], is_name: bool, is_person: bool | None) -> str:
        """The dictionary form that the article's other mentions bear out best."""
        if not self._agreement:
            return own[1:]
        forms = self._forms[own, is_name, is_person]
        if len(forms) == 1:
            return next(iter(forms))
        spellings = defaultdict(list)
        for mention in (own, *mentions):
            # At the end of a longer name that is no person's, a word keeps the case that its head gives it.
            if is_person or mention.count(" ") == own.count(" "):
                spellings[mention[1:]].append(self._forms[mention, is_name, is_person])
        support = dict.fromkeys(forms, 1.0)
        for spelling, roles in spellings.items():
            is_as_long = spelling.count(" ") == own.count(" ")
            for form in support:
                chance = sum([each.get(form, 0.0) if is_as_long else _chance_of_end(form, each) for each in roles])
                # The root lets a form that explains every spelling beat one that is likelier for most of them.
                support[form] *= _CONTRADICTED + (chance / len(roles)) ** 0.5
        return max(support, key=support.__getitem__)

    def _full_name(self, name: str, mentions: list[str]) -> str:
        """The article's first fuller name that ends in this one, or failing that one that starts with it."""
        votes: Chances = defaultdict(float)
        longer = [each for each in mentions if name.count(" ") < each.count(" ") < _LONGEST_FULL_NAME]
        for mention in longer:
            for form, chance in self._forms[mention, True, True].items():
                is_initial = form[1] in ". "
                if form.endswith(" " + name) or (form.startswith(name + " ") and form.istitle()):
                    votes[form] += chance * (1 if form.endswith(name) and not is_initial else 0.2)
        best = max(votes, key=votes.__getitem__, default=name)
        return best if votes[best] > _LEAST_VOTE else name


def _chance_of_end(form: str, others: Chances) -> float:
    """That a longer name ends in this form, or that this form ends in a shorter one."""
    ending = " " + form
    return sum([chance for other, chance in others.items() if other.endswith(ending) or form.endswith(" " + other)])
