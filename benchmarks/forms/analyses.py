"""What every source gives for a word, and how that becomes the readings of a table."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from math import log2
from typing import NamedTuple, TypeAlias

from keyx_stream.languages.agreement import PLAIN, SHARES
from keyx_stream.languages.morphology import ALL_CASES, ENDING, LONGEST_ENDING, MASCULINE, MASCULINE_PLURAL, Reading

Entries: TypeAlias = dict[str, tuple[Reading, ...]]
_LEAST_WEIGHT, _LEAST_WITH_ENDING = 2**-6, 3


class Analysis(NamedTuple):
    nominative: str
    base: str
    group: int = MASCULINE
    cases: int = ALL_CASES
    is_adjective: bool = False
    is_name: bool = False
    weight: float = 1.0


def _edit(word: str, target: str) -> tuple[int, str]:
    shared = max(length for length in range(len(word) + 1) if target.startswith(word[:length]))
    return len(word) - shared, target[shared:]


def readings_of(word: str, analyses: Iterable[Analysis]) -> tuple[Reading, ...]:
    """Weights are relative to the best and rounded to powers of four, so that many words share their readings."""
    cases: dict[tuple[bool, int, str, str], int] = defaultdict(int)
    weights: dict[tuple[bool, int, str, str], float] = defaultdict(float)
    for each in analyses:
        key = each.is_adjective, each.group, word if each.cases == 1 else each.nominative, each.base
        cases[key], weights[key] = cases[key] | each.cases, max(weights[key], each.weight)
    best, readings = max(weights.values(), default=1), []
    for key, weight in weights.items():
        if (rounded := 4.0 ** round(log2(weight / best) / 2)) >= _LEAST_WEIGHT:
            readings.append(Reading(*key[:2], cases[key], rounded, *_edit(word, key[2]), *_edit(word, key[3])))
    return tuple(sorted(readings, key=lambda each: (-each.weight, -SHARES[PLAIN][each.cases], each)))


def weighed(analyses: Mapping[str, list[Analysis]], frequencies: Mapping[str, float]) -> dict[str, list[Analysis]]:
    """Weigh each analysis by how often its base is used in that number, sharing out the words that are ambiguous."""

    def lexeme(each: Analysis) -> tuple[str, bool, bool]:
        return each.base, each.is_adjective, not each.is_adjective and each.group >= MASCULINE_PLURAL

    shares = {word: {lexeme(each): 0 for each in some} for word, some in analyses.items()}
    for word, some in analyses.items():
        for each in some:
            shares[word][lexeme(each)] |= each.cases
    uses: dict[tuple[str, bool, bool], float] = defaultdict(lambda: 1.0)
    for _ in range(4):
        before, uses = uses, defaultdict(lambda: 1e-12)
        for word, cases in shares.items():
            odds = {key: before[key] * SHARES[PLAIN][each] for key, each in cases.items()}
            scale = frequencies[word] / (sum(odds.values()) or 1)
            for key, chance in odds.items():
                uses[key] += chance * scale
    return {
        word: [each._replace(weight=each.weight * uses[lexeme(each)]) for each in some]
        for word, some in analyses.items()
    }


def ending_rules(entries: Entries) -> Entries:
    """For each ending the readings that most of its words have, where a shorter ending does not give those."""
    counts: dict[str, Counter[tuple[Reading, ...]]] = defaultdict(Counter)
    for word, readings in entries.items():
        reach = max([1, *(max(each.cut, each.base_cut) for each in readings)])
        for length in range(reach, min(LONGEST_ENDING, len(word) - 2) + 1):
            counts[word[-length:]][readings] += 1
    rules: Entries = {}
    for ending in sorted(counts, key=len):
        ((readings, count),) = counts[ending].most_common(1)
        if count >= _LEAST_WITH_ENDING and readings != rule_for("..." + ending[1:], rules):
            rules[ENDING + ending] = readings
    return rules


def rule_for(word: str, rules: Entries) -> tuple[Reading, ...]:
    endings = (ENDING + word[-length:] for length in range(min(LONGEST_ENDING, len(word) - 2), 0, -1))
    return next((rules[ending] for ending in endings if ending in rules), ())
