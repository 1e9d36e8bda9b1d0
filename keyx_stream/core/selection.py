"""Choose each document's best phrases, leaving out near-duplicates."""

from typing import NamedTuple

import numpy as np

from keyx_stream.core.kernels import Array, inlined, kernel, zero_starts
from keyx_stream.core.ordering import heap_item, heapify, pop_row
from keyx_stream.core.phrases import NONE, Phrases
from keyx_stream.core.predicates import is_name
from keyx_stream.core.tokens import Batch

LONGEST_ENDING = 2  # letters
# An article is of little use with fewer tags than this, so these meet a lower floor.
FEWEST_TAGS, LENIENT_FLOOR = 3, 0.15


class Policy(NamedTuple):
    top: int
    min_score: float
    # For each document. A tag also needs the first floor, or else the second as a share of the best tag's score.
    floors: Array  # float64[documents, 2]
    drops_overlaps: Array  # bool[documents]


class Picks(NamedTuple):
    """Document d's tags are the phrases rows[starts[d]:starts[d + 1]], best first."""

    rows: Array
    starts: Array


def select(batch: Batch, phrases: Phrases, scores: Array, policy: Policy) -> Picks:
    """A phrase with a score of 0 is never chosen."""
    picks = Picks(np.empty(len(phrases.rows), np.int64), zero_starts(len(batch.bodies)))
    _select(batch, phrases, scores, policy, picks, np.empty(len(phrases.rows), np.int64))
    return Picks(picks.rows[: picks.starts[-1]], picks.starts)


@inlined
def _are_alike(batch: Batch, one: int, other: int) -> bool:
    """The same stem, or a common word and that word with an ending that the stemmer missed: solar, solares."""
    a, b = batch.tokens[one], batch.tokens[other]
    if a.key == b.key or a.family != b.family or is_name(a) or is_name(b):
        return bool(a.key == b.key)
    shorter = min(a.end - a.start, b.end - b.start)
    differences = 0
    for i in range(1, shorter):
        differences += batch.chars[a.start + i] != batch.chars[b.start + i]
    return bool(not differences and max(a.end - a.start, b.end - b.start) - shorter <= LONGEST_ENDING)


@inlined
def _holds(batch: Batch, phrases: Phrases, outer: int, inner: int) -> bool:
    """Whether one phrase's words stand in a row inside another's."""
    long, short = phrases.spans[phrases.rows[outer].first], phrases.spans[phrases.rows[inner].first]
    for start in range(long.token, long.token + long.length - short.length + 1):
        same = 0
        while same < short.length and _are_alike(batch, start + same, short.token + same):
            same += 1
        if same == short.length:
            return True
    return False


@inlined
def _overlaps(batch: Batch, phrases: Phrases, chosen: Array, start: int, end: int, row: int) -> bool:
    for i in range(start, end):
        if _holds(batch, phrases, chosen[i], row) or _holds(batch, phrases, row, chosen[i]):
            return True
    return False


@kernel
def _select(batch: Batch, phrases: Phrases, scores: Array, policy: Policy, picks: Picks, heap: Array) -> None:
    count = 0
    for document in range(len(batch.bodies)):
        scored, size, first, entries = 0, 0, count, 0
        for p in range(phrases.starts[document], phrases.starts[document + 1]):
            heap[scored] = p
            scored += scores[p] > 0
        for p in heap[:scored]:
            heap[size] = heap_item(scores[p], p)
            size += (scores[p] >= policy.min_score) & (phrases.rows[p].count > 0)
            entries += phrases.rows[p].entry != NONE
        heapify(heap, size)
        while size and count - first < policy.top:
            row, size = pop_row(heap, size), size - 1
            # The house's own entries are wanted however weak, and whatever they overlap.
            if count > first and phrases.rows[row].entry == NONE:
                floor = min(policy.floors[document, 0], LENIENT_FLOOR if count - first < FEWEST_TAGS else 1.0)
                if scores[row] < min(floor, policy.floors[document, 1] * scores[picks.rows[first]]):
                    if not entries:
                        break
                    continue
                if policy.drops_overlaps[document] and _overlaps(batch, phrases, picks.rows, first, count, row):
                    continue
            picks.rows[count] = row
            count += 1
        picks.starts[document + 1] = count
