"""The table of counts: five terms to a cache line, where a new term takes the place of the faintest.

Counts fade without being touched: each story adds a little more weight than the one before, and a count is read
by dividing by the present weight. Only +, * and / are used, so every machine computes the same bits.
"""

import numpy as np

from keyx_stream.core.kernels import LOOK_AHEAD, Array, aligned_zeros, inlined, kernel, prefetch
from keyx_stream.statistics.stories import MOST_TERMS

BUCKETS = 1 << 19
WAYS = 5
# A bucket is 16 words: the terms' hashes, their long counts, their recent counts and one spare.
BUCKET_WORDS = 16
LONG, RECENT = 0, 1
# The columns of the languages' totals after LONG and RECENT, and the rows of the clock.
UNFADED = 2
WEIGHT, GROWTH = 0, 1
# A power of two, so that scaling back by it is exact.
HEAVIEST = 2.0**40
# Centuries of the fastest stream.
MOST_STORIES = 2**50


def new_table() -> Array:
    return aligned_zeros(BUCKETS * BUCKET_WORDS, np.uint32)


def is_sound(table: Array, totals: Array, weights: Array) -> bool:
    """Whether counting could have left these numbers, give or take its rounding. A NaN fails each comparison."""
    if not (((weights >= 1) & (weights < HEAVIEST)).all() and (totals >= 0).all()):
        return False
    recent, long, unfaded = totals[:, RECENT] / weights[RECENT], totals[:, LONG] / weights[LONG], totals[:, UNFADED]
    if not ((unfaded <= MOST_STORIES) & (long / 1.01 <= unfaded) & (recent / 1.01 <= long + 1)).all():
        return False
    # As bits, a NaN and a negative float are above every positive one. Long rows are the quickest to compare.
    highest = table.reshape(-1, 1024).max(axis=0).reshape(-1, BUCKET_WORDS).max(axis=0)
    most = np.float32(2 * MOST_TERMS * totals[:, :UNFADED].max())
    return bool(highest[WAYS : 3 * WAYS].max() <= most.view(np.uint32))


@inlined
def _bucket(term: np.uint32) -> np.uint64:
    return np.uint64(term & (BUCKETS - 1)) * np.uint64(BUCKET_WORDS)


@inlined
def _place(hashes: Array, term: np.uint32) -> np.uint64:
    """The way that holds a term or, failing that, the faintest. Written without branches, which would mispredict."""
    bucket = _bucket(term)
    best, least = bucket, np.uint32(0xFFFFFFFF)
    for way in range(WAYS):
        at = bucket + np.uint64(way)
        # The bits of positive floats sort as the floats do.
        faintness = np.uint32(hashes[at + np.uint64(WAYS)] + 1) * np.uint32(hashes[at] != term)
        best = at if faintness < least else best
        least = min(least, faintness)
    return best


@inlined
def _tick(counts: Array, totals: Array, clock: Array, language: int) -> None:
    totals[language, UNFADED] += 1
    for pace in (LONG, RECENT):
        clock[WEIGHT, pace] *= clock[GROWTH, pace]
        totals[language, pace] += np.float32(clock[WEIGHT, pace])
        if clock[WEIGHT, pace] >= HEAVIEST:
            clock[WEIGHT, pace] /= HEAVIEST
            for other in range(len(totals)):
                totals[other, pace] /= HEAVIEST
            for bucket in range(WAYS * (1 + pace), len(counts), BUCKET_WORDS):
                for at in range(bucket, bucket + WAYS):
                    # Zero rather than denormal, which is slow and differs between processors' settings.
                    counts[at] = counts[at] / HEAVIEST if counts[at] > 1 else 0


@kernel
def count(
    hashes: Array,
    counts: Array,
    totals: Array,
    clock: Array,
    heads: Array,
    terms: Array,
    verdicts: Array,
    is_held: Array,
    found: Array,
    found_totals: Array,
) -> None:
    """For each story in turn, read its terms' counts into `found` unless that is empty, then count it if its verdict
    says so, but for the terms that `is_held` marks.

    `hashes` and `counts` are one table, seen as uint32 and as float32.
    """
    end, last, reads = 0, len(terms) - 1, len(found_totals) > 0
    for i in range(len(heads)):
        start, end, language = end, end + heads[i].terms, heads[i].language
        long_unit, recent_unit = np.float32(1 / clock[WEIGHT, LONG]), np.float32(1 / clock[WEIGHT, RECENT])
        long_weight = np.float32(clock[WEIGHT, LONG] * clock[GROWTH, LONG])
        recent_weight = np.float32(clock[WEIGHT, RECENT] * clock[GROWTH, RECENT])
        counted_end = min(end, start + MOST_TERMS) if verdicts[i].is_counted else start
        for t in range(start, end if reads else counted_end):
            prefetch(hashes, _bucket(terms[min(t + 2 * LOOK_AHEAD, last)]))
            term = terms[t]
            at = _place(hashes, term)
            held = np.float32(hashes[at] == term)
            long, recent = counts[at + np.uint64(WAYS)] * held, counts[at + np.uint64(2 * WAYS)] * held
            if reads:
                found[t, LONG], found[t, RECENT] = long * long_unit, recent * recent_unit
            if t < counted_end and not is_held[t]:
                hashes[at] = term
                counts[at + np.uint64(WAYS)] = long + long_weight
                counts[at + np.uint64(2 * WAYS)] = recent + recent_weight
        if reads:
            found_totals[i, LONG] = totals[language, LONG] * long_unit
            found_totals[i, RECENT] = totals[language, RECENT] * recent_unit
        if verdicts[i].is_counted:
            _tick(counts, totals, clock, language)
