"""The statistics as one object: a pure function of the stories added to it, in order."""

import hashlib
import threading
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from keyx_stream.core.kernels import Array
from keyx_stream.errors import FormatError, SettingError
from keyx_stream.files import arrays
from keyx_stream.files.disk import naming, replace_file
from keyx_stream.languages.numbers import language_code, language_number
from keyx_stream.statistics import aliases, counts, version_1, window
from keyx_stream.statistics.aliases import NO_QUESTIONS, Alias, Questions
from keyx_stream.statistics.counts import GROWTH, LONG, UNFADED, WEIGHT
from keyx_stream.statistics.pending import Pending
from keyx_stream.statistics.stories import FINGERPRINTS, LANGUAGE_NUMBERS, Stories

DEFAULT_HALF_LIFE = 20_000
_SHORTEST_HALF_LIFE, _LONGEST_HALF_LIFE = 100, 1_000_000
_RECENT_HALF_LIFE = 1_000
_KIND = "statistics"
_NOTHING, _NO_PENDING = np.empty((0, 2), np.float32), Pending(0)
_HALF_LIFE, _OFFERED = 0, 1
_LN2 = 0.6931471805599453


class Frequencies(NamedTuple):
    """What the statistics held just before each story. The columns are LONG and RECENT."""

    terms: Array  # float32[terms, 2]: faded stories that held the term
    totals: Array  # float32[stories, 2]: faded stories in the story's language
    verdicts: Array  # window.VERDICT[stories]


class Statistics:
    """Faded document frequencies for every language, in fixed memory. `half_life` is in stories; 0 never fades.

    Threads and taggers may share them.
    """

    def __init__(self, half_life: int = DEFAULT_HALF_LIFE) -> None:
        if not _is_half_life(half_life):
            raise SettingError(
                f"the half-life must be 0, or from {_SHORTEST_HALF_LIFE} to {_LONGEST_HALF_LIFE:,} stories"
            )
        self._tally = np.array([half_life, 0], np.int64)
        self._clock = np.array([[1.0, 1.0], _growths(half_life)])
        self._totals = np.zeros((LANGUAGE_NUMBERS, 3))
        self._window = window.new_window(2, window.GENERATION)
        self._old_window = np.zeros((2, version_1.SLOTS), np.uint64)
        self._table = counts.new_table()
        self._aliases = aliases.new_table()
        self._lock = threading.Lock()

    @property
    def half_life(self) -> int:
        return int(self._tally[_HALF_LIFE])

    @property
    def stories(self) -> int:
        """The stories ever counted, unfaded."""
        return int(self._totals[:, UNFADED].sum())

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self._arrays().values())

    def languages(self) -> dict[str, int]:
        """The stories ever counted in each language."""
        stories = self._totals[:, UNFADED]
        return {language_code(number): int(stories[number]) for number in np.flatnonzero(stories).tolist()}

    def faded_stories(self, lang: str) -> float:
        return float(self._totals[language_number(lang), LONG] / self._clock[WEIGHT, LONG])

    def aliases(self) -> list[Alias]:
        """The surnames and acronyms that the stream has settled, each with its full name."""
        with self._lock:
            return aliases.settled(self._aliases, int(self._tally[_OFFERED]))

    def add(self, stories: Stories) -> None:
        """Count the stories that are news: not corrections, copies, or versions that add little."""
        with self._lock:
            before = int(self._tally[_OFFERED])
            verdicts, is_held = self._admit(stories)
            self._count(stories, verdicts, is_held, _NOTHING, _NOTHING)
            aliases.consult(self._aliases, stories, verdicts, before, NO_QUESTIONS)

    def frequencies(
        self,
        stories: Stories,
        *,
        learn: bool = False,
        pending: Pending | None = None,
        questions: Questions = NO_QUESTIONS,
    ) -> Frequencies:
        """Look the stories up. Before the next, each is added to the statistics with `learn`, or else to `pending`.

        With neither, the verdicts are blank. The answers to `questions` are filled in.
        """
        terms, totals = np.empty((len(stories.terms), 2), np.float32), np.empty((len(stories), 2), np.float32)
        with self._lock:
            before = int(self._tally[_OFFERED])
            verdicts, is_held = self._admit(stories) if learn else _blank_verdicts(stories)
            self._count(stories, verdicts, is_held, terms, totals)
            aliases.consult(self._aliases, stories, verdicts, before, questions)
            if pending:
                verdicts = self._defer(stories, pending, terms)
        return Frequencies(terms, totals, verdicts)

    def pending(self, stories: Stories | None, room: int) -> Pending:
        """Start with these stories as pending ones, and leave room for more."""
        pending = Pending(len(stories or ()) + room)
        if stories:
            with self._lock:
                self._defer(stories, pending, np.zeros((len(stories.terms), 2), np.float32))
        return pending

    def _count(self, stories: Stories, verdicts: Array, is_held: Array, terms: Array, totals: Array) -> None:
        state = self._table, self._table.view(np.float32), self._totals, self._clock
        counts.count(*state, stories.heads, stories.terms, verdicts, is_held, terms, totals)

    def _admit(self, stories: Stories) -> tuple[Array, Array]:
        verdicts, is_held = _blank_verdicts(stories)
        start = first_term = 0
        while start < len(stories):
            generation, filled = divmod(int(self._tally[_OFFERED]), window.GENERATION)
            if generation > 1 and not filled:
                self._forget(generation % 2)
            heads = stories.heads[start : start + window.GENERATION - filled]
            place = window.Place(self._window, generation % 2, _NO_PENDING.window, self._old_window, False)
            window.judge(heads, stories.terms[first_term:], place, filled, verdicts[start:], is_held[first_term:])
            self._tally[_OFFERED] += len(heads)
            start, first_term = start + len(heads), first_term + sum(heads["terms"].tolist())
        return verdicts, is_held

    def _defer(self, stories: Stories, pending: Pending, found: Array) -> Array:
        verdicts, is_held = _blank_verdicts(stories)
        newer = max(int(self._tally[_OFFERED]) - 1, 0) // window.GENERATION % 2
        place = window.Place(self._window, newer, pending.window, self._old_window, True)
        window.judge(stories.heads, stories.terms, place, pending.filled, verdicts, is_held)
        pending.filled += len(stories)
        pending.count_sentences(stories, verdicts, is_held, found)
        return verdicts

    def _forget(self, generation: int) -> None:
        for array in self._window:
            array[generation].view(np.uint8)[:] = 0
        # Writing zeros would take up the memory that an empty one spares.
        if self._old_window[generation].any():
            self._old_window[generation] = 0

    def _arrays(self) -> dict[str, Array]:
        """The whole state, by its stored names. Format 1 held the first five, in this order."""
        first = {"tally": self._tally, "clock": self._clock, "totals": self._totals, "window": self._old_window}
        return {**first, "table": self._table, **self._window._asdict(), **self._aliases._asdict()}

    def digest(self) -> str:
        digest = hashlib.sha256()
        with self._lock:
            for array in self._arrays().values():
                digest.update(array.view(np.uint8).data)
        return digest.hexdigest()[:32]

    def to_bytes(self) -> bytes:
        with self._lock:
            return arrays.pack(_KIND, self._arrays())

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> "Statistics":
        """Raises FormatError, or NewerFormatError."""
        statistics = cls(0)
        state = statistics._arrays()
        sizes_1 = {name: array.nbytes for name, array in islice(state.items(), 5)}
        arrays.unpack(_KIND, data, arrays.Directory(sizes_1)).fill(state)
        # A window without a free slot would never end a search.
        old_has_room = max(map(np.count_nonzero, statistics._old_window)) <= (FINGERPRINTS + 1) * window.GENERATION
        if not (old_has_room and window.is_sound(statistics._window) and statistics._has_sound_numbers()):
            raise FormatError("damaged statistics: their window, clock or counts are wrong")
        return statistics

    def _has_sound_numbers(self) -> bool:
        return bool(
            _is_half_life(self.half_life)
            and 0 <= self._tally[_OFFERED] <= counts.MOST_STORIES
            # A half-life that was given with a fraction is stored without it.
            and np.allclose(self._clock[GROWTH] - 1, np.subtract(_growths(self.half_life), 1), rtol=0.02, atol=0)
            and counts.is_sound(self._table, self._totals, self._clock[WEIGHT])
        )

    def __reduce__(self) -> tuple[Callable[[bytes], "Statistics"], tuple[bytes]]:
        return self.from_bytes, (self.to_bytes(),)

    def save(self, path: str | Path) -> None:
        replace_file(path, self.to_bytes())

    @classmethod
    def load(cls, path: str | Path) -> "Statistics":
        with naming(path):
            return cls.from_bytes(Path(path).read_bytes())


def _blank_verdicts(stories: Stories) -> tuple[Array, Array]:
    return np.zeros(len(stories), window.VERDICT), np.zeros(len(stories.terms), np.bool_)


def _is_half_life(stories: int) -> bool:
    return not stories or _SHORTEST_HALF_LIFE <= stories <= _LONGEST_HALF_LIFE


def _growths(half_life: int) -> list[float]:
    """Of the long counts' weight, and of the recent ones'."""
    return [_growth(half_life), _growth(min(half_life / 10 or _RECENT_HALF_LIFE, _RECENT_HALF_LIFE))]


def _growth(half_life: float) -> float:
    """2 ** (1 / half_life) by its series, because `pow` may differ in its last bit between machines."""
    step = _LN2 / half_life if half_life else 0.0
    return 1 + step * (1 + step / 2 * (1 + step / 3))
