"""The stage that gives each article its subjects."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from keyx_stream.core.phrases import Meanings
from keyx_stream.core.records import Subject
from keyx_stream.errors import SettingError
from keyx_stream.languages.codes import canonical
from keyx_stream.subjects.choice import NO_PARENT, Tree, choose
from keyx_stream.subjects.iptc import Concept, Iptc, shipped_iptc
from keyx_stream.subjects.sections import Sections, least_chance
from keyx_stream.text.reader import Reading


@dataclass(frozen=True)
class SubjectSettings:
    sections: Sections | None = None  # in place of IPTC's concepts
    label_lang: str | None = None  # in place of the article's

    def concepts(self, iptc: Iptc) -> list[Concept]:
        """All that can be given. A section that is named by an IPTC id has that concept's labels and parents."""
        if not self.sections:
            return iptc.concepts
        known = {concept.id: concept for concept in iptc.concepts}
        return [known.get(name) or Concept(name, (), {}) for name in self.sections.names]

    def ids_by_label(self) -> dict[str, str]:
        """Each subject's id under itself and its labels, in small letters. A label of two subjects gives the first."""
        concepts = reversed(self.concepts(shipped_iptc()))
        return {label.casefold(): each.id for each in concepts for label in (each.id, *each.labels.values()) if label}


def label_language(name: str | None) -> str | None:
    """Raises SettingError unless IPTC has labels in it."""
    if name is None:
        return None
    code, known = canonical(name[:40]), shipped_iptc().concepts[0].labels
    if code not in known:
        raise SettingError(f"subjects have no labels in {name[:40]!r}: choose from {', '.join(sorted(known))}")
    return code


class Classifier:
    def __init__(self, settings: SubjectSettings, iptc: Iptc | None = None) -> None:
        iptc = iptc or shipped_iptc()
        self._sections, self._label_lang = settings.sections, settings.label_lang
        self._tree, self._concepts, self._languages = iptc.tree, settings.concepts(iptc), iptc.languages
        if own := settings.sections:
            self._tree = Tree.of(own.weights, [NO_PARENT] * len(own.names), least_chance(len(own.names)))
            self._languages = frozenset(own.languages)

    def subjects(self, reading: Reading, meanings: Meanings) -> list[list[Subject]]:
        codes = [language.code for language in reading.languages]
        odds = np.zeros((len(codes), len(self._concepts)), np.float32)
        has_evidence = meanings.has_gist
        if self._sections:
            self._sections.add_odds(reading.batch, odds)
            has_evidence = has_evidence | odds.any(axis=1)
        is_judged = has_evidence & [code in self._languages for code in codes]
        choices = choose(self._tree, meanings.gists, odds, is_judged)
        starts = choices.starts.tolist()
        concepts = [self._concepts[number] for number in choices.concepts[: starts[-1]].tolist()]
        scores = choices.chances[: starts[-1]].tolist()
        return [
            [
                Subject(
                    concepts[i].id,
                    concepts[i].label(self._label_lang or code),
                    round(scores[i], 2),
                    concepts[i].broader,
                )
                for i in range(start, end)
            ]
            for code, (start, end) in zip(codes, pairwise(starts), strict=True)
        ]
