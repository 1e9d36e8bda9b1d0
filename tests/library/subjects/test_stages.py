"""Each kernel of the subjects, on a small table or against a slow and obvious version."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyx_stream.core.kernels import code_points
from keyx_stream.languages.word_map import pack_words
from keyx_stream.subjects.choice import NO_PARENT, Tree, choose
from keyx_stream.subjects.pieces import VALUE_BITS, WordPieces
from keyx_stream.subjects.pooling import MIDDLE, ROW_BYTES, SCALES, WIDTH, Bags, pool

PIECES = ["war", "ward", "harbour", "harb", "hafen", "arbeit", "anti", "地震", "地", "지진", "a"]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("war", "war"),
        ("warsaw", ""),
        ("harbours", "harbour"),
        ("hafensarbeiter", "hafen arbeit"),
        ("anti-war", "anti war"),
        ("war2war", "war war"),
        ("大地震地", "地震 地"),
        ("지진으로", "지진"),
        ("a-a-a-a-a-a", "a a a a"),
        ("x" * 60 + "ward", "ward"),
        ("", ""),
    ],
)
def test_words_are_cut_into_their_longest_pieces(word, expected):
    pieces = WordPieces(pack_words(PIECES, np.arange(len(PIECES)) + 1))
    column = pieces.blank(9)
    pieces.fill(column, np.array([7]), code_points("ward-ward-ward-ward\n"))
    pieces.fill(column, np.array([7, 8]), code_points(f"{word}\nharb\n"))
    cut = [[PIECES[piece % (1 << VALUE_BITS) - 1] for piece in column[row] if piece] for row in (7, 8)]
    assert cut == [expected.split(), ["harb"]]


@pytest.mark.properties
@given(st.lists(st.integers(0, 40), max_size=5), st.integers(0, 99))
def test_pooling_is_a_weighted_sum_of_the_unpacked_vectors(lengths, seed):
    random, starts = np.random.default_rng(seed), np.cumsum([0, *lengths])
    vectors = random.integers(256, size=(9, ROW_BYTES), dtype=np.uint8)
    vectors.flags.writeable = False
    rows, values = random.integers(9, size=starts[-1]), random.integers(120, 200, size=starts[-1])
    bags = Bags((rows << VALUE_BITS | values).astype(np.uint32), random.random(starts[-1], np.float32), starts)
    weighted = (np.hstack([vectors % 16, vectors // 16]) - MIDDLE)[rows] * (SCALES[values] * bags.weights)[:, None]
    for number, pooled in enumerate(pool(bags, vectors)):
        total = weighted[starts[number] : starts[number + 1]].sum(axis=0)
        assert pooled == pytest.approx(total / np.sqrt(1 + total @ total), abs=1e-4)


NAMES = ["sport", "crime", "games", "doping", "court", "tennis", "golf"]
PARENTS = [NO_PARENT, NO_PARENT, 0, 0, 1, 2, 2]


@pytest.mark.parametrize(
    ("given_parent", "expected"),
    [
        ({"sport": 0.9, "games": 0.9, "tennis": 0.5}, {"tennis": 0.405}),
        ({"sport": 0.9, "games": 0.5, "tennis": 0.5}, {"games": 0.45}),
        ({"sport": 0.9, "games": 0.2, "tennis": 0.99}, {"sport": 0.9}),
        ({"sport": 0.25}, {"sport": 0.25}),
        ({"sport": 0.15, "games": 0.99}, {}),
        ({"sport": 0.9, "doping": 0.5, "crime": 0.6, "court": 0.9}, {"sport": 0.9, "court": 0.54, "doping": 0.45}),
        (
            {"sport": 0.9, "games": 0.9, "tennis": 0.9, "golf": 0.8, "doping": 0.6, "crime": 0.4},
            {"tennis": 0.729, "golf": 0.648, "doping": 0.54},
        ),
    ],
)
def test_the_narrowest_likely_concepts_are_chosen_and_the_first_is_of_the_best_desk(given_parent, expected):
    chances = np.array([[given_parent.get(name, 0.01) for name in NAMES]], np.float32)
    tree = Tree.of(np.zeros((len(NAMES), WIDTH + 1)), PARENTS)
    concepts, scores, (_, end) = choose(
        tree, np.zeros((1, WIDTH), np.float32), np.log(chances / (1 - chances)), np.ones(1, np.bool_)
    )
    assert [NAMES[concept] for concept in concepts[:end]] == list(expected)
    assert scores[:end] == pytest.approx(list(expected.values()), abs=1e-4)
