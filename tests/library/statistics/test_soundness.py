"""Stored statistics whose checksum is right, and whose numbers no stream could have left."""

import numpy as np
import pytest

from keyx_stream import Statistics, Stories
from keyx_stream.errors import FormatError
from keyx_stream.files import arrays
from keyx_stream.statistics.counts import BUCKET_WORDS, BUCKETS, LONG, RECENT, UNFADED, WAYS
from keyx_stream.statistics.stories import HEAD, MOST_TERMS, TERM

_LAST_BUCKET = (BUCKETS - 1) * BUCKET_WORDS


def bits(number):
    return np.float32(number).view(np.uint32)


def one_term(stories, times=1):
    heads = np.zeros(stories, HEAD)
    heads["terms"] = times
    return Stories(heads, np.full(stories * times, 7, TERM))


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("tally", 0, 5),
        ("tally", 0, -1),
        ("tally", 1, -1),
        ("tally", 1, 2**63 - 1),
        ("clock", (0, LONG), np.inf),
        ("clock", (1, RECENT), 1e30),
        ("totals", (0, UNFADED), np.nan),
        ("totals", (0, UNFADED), 1e300),
        ("totals", (0, LONG), 1e300),
        ("totals", (0, RECENT), 103),
        ("totals", (0, RECENT), -1),
        ("table", 7 * BUCKET_WORDS + WAYS, bits(np.nan)),
        ("table", _LAST_BUCKET + WAYS, bits(-1)),
        ("table", _LAST_BUCKET + 3 * WAYS - 1, bits(1e30)),
    ],
)
def test_an_impossible_number_is_refused(name, place, value):
    statistics = Statistics(0)
    statistics.add(one_term(3))
    state = {kept: statistics._arrays()[kept] for kept in ("tally", "clock", "totals", name)}
    state[name][place] = value
    with pytest.raises(FormatError, match="damaged statistics"):
        Statistics.from_bytes(arrays.pack("statistics", state))


@pytest.mark.parametrize("half_life", [0, 100, 1_000_000])
def test_the_extremes_of_a_real_stream_are_not(half_life):
    statistics = Statistics(half_life)
    # The second is long enough for every fading weight but the slowest to be scaled back.
    for stories in one_term(1, MOST_TERMS), one_term(41_000):
        statistics.add(stories)
        assert Statistics.from_bytes(statistics.to_bytes()).stories == statistics.stories
