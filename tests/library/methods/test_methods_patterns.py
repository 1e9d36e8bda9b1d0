"""Mining lexical patterns, their file, and the quota."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyx_stream import Document, Tagger
from keyx_stream.errors import FormatError, NewerFormatError, SettingError
from keyx_stream.files.patterns import Pattern, read_patterns, write_patterns
from keyx_stream.methods.patterns import SHIPPED
from keyx_stream.training.evaluation import Labelled
from keyx_stream.training.pattern_mining import Occurrence, Options, mine, train_patterns

ARTICLES = [
    Labelled(
        Document(text="They spoke of wheat. They spoke of rain. It was (copper ore) then.", lang="en"),
        ["wheat", "copper ore"],
    ),
    Labelled(
        Document(text="We heard of tariffs. Crews saw (river canals) there.", lang="en"), ["tariff", "river canal"]
    ),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "patterns.json"


def test_mining_measures_each_pattern_and_keeps_lengths_apart(path):
    assert train_patterns(ARTICLES, path, {}) == 2
    assert read_patterns(path) == [Pattern("en", 1, "of <KP> .", 0.667, 1), Pattern("en", 2, "( <KP> )", 1, 1)]


def test_mined_patterns_tag_words_that_training_never_saw(path):
    train_patterns(ARTICLES, path, {"beta": "50"})
    document = Document(text="The lagoon is a lagoon. It is full of salmon. It has (oak timber) too.", lang="en")
    tags = Tagger("patterns", model=path, explain=True).tag([document])[0]
    assert {tag.text: tag.raw_score for tag in tags[:3]} == {"salmon": 1, "oak timber": 1, "lagoon": 0}


@pytest.mark.parametrize(
    ("lang", "text", "keyphrase"),
    [
        ("fr", "Il parle à l’usine « demain ». Il pense à l’usine « demain ».", "usine"),
        ("ru", "Говорят о заводе — давно. Пишут о заводе — часто.", "завод"),
        ("zh", "我们的地铁，很好。他们的地铁，很快。", "地铁"),
    ],
)
def test_patterns_of_other_scripts_match_the_text_that_they_came_from(path, lang, text, keyphrase):
    document = Document(text=text, lang=lang)
    train_patterns([Labelled(document, [keyphrase])], path, {})
    best = Tagger("patterns", model=path, explain=True).tag([document])[0][0]
    assert keyphrase in best.text and best.raw_score == len(read_patterns(path))


def test_mining_nothing_or_with_a_bad_option_writes_no_file(path):
    with pytest.raises(FormatError, match="no pattern"):
        train_patterns(ARTICLES[:1], path, {})
    for options in {"beta": "0"}, {"support": "1"}:
        with pytest.raises(SettingError, match=next(iter(options))):
            train_patterns(ARTICLES, path, options)
    assert not path.exists()


side = st.lists(st.sampled_from(["of", "the", ","]), max_size=3).map(tuple)


@pytest.mark.properties
@given(st.lists(st.tuples(st.integers(0, 5), side, side), max_size=30), st.sampled_from([1, 25]), st.booleans())
def test_mining_beside_an_oracle(rows, beta, maximal):
    def matches(pattern, left, right):
        return left[: len(pattern[0])] == pattern[0] and right[: len(pattern[1])] == pattern[1]

    seeds = [row for row in rows if row[0] < 3]
    possible = {
        (left[:i], right[:j]) for _, left, right in rows for i in (1, 2, 3) for j in (1, 2, 3) if left and right
    }
    frequent = [p for p in possible if sum(matches(p, *seed[1:]) for seed in seeds) >= max(2, beta / 100 * len(seeds))]
    expected = {}
    for pattern in frequent:
        if not (maximal and any(other != pattern and matches(pattern, *other) for other in frequent)):
            found, wanted = {row[0] for row in rows if matches(pattern, *row[1:])}, {seed[0] for seed in seeds}
            text = " ".join([*reversed(pattern[0]), "<KP>", *pattern[1]])
            expected[text] = pytest.approx([len(found & wanted) / len(each) for each in (found, wanted)], abs=1e-3)
    occurrences = [Occurrence((0, phrase), phrase < 3, (left, right)) for phrase, left, right in rows]
    assert {p.text: [p.precision, p.recall] for p in mine("en", 1, occurrences, Options(beta, maximal))} == expected


def test_the_shipped_patterns_hold_only_function_words_and_punctuation():
    patterns = read_patterns(SHIPPED)
    assert {"of <KP> .", "the <KP> is", "( <KP> )"} <= {pattern.text for pattern in patterns}
    tokens = {token for pattern in patterns for side in pattern.sides() for token in side}
    assert not Tagger("count").words([Document(text=" ".join(sorted(tokens)), lang="en")])


@pytest.mark.parametrize(
    ("top", "quota", "expected"),
    [(15, "C2", {1: 4, 2: 9, 3: 2}), (15, "c1", {1: 5, 2: 10}), (3, "0,2,1", {2: 2, 3: 1}), (6, "1,2", {1: 2, 2: 4})],
)
def test_the_quota_sets_how_many_tags_have_each_length(top, quota, expected):
    text = " ".join(f"It is the {a}{b}k {b}{a}nd canal." for a in ("zu", "ko", "mi") for b in ("ra", "lo", "ve", "ta"))
    tags = Tagger("patterns", top, options={"quota": quota}).tag([Document(text=text, lang="en")])[0]
    assert Counter(len(tag.text.split()) for tag in tags) == expected


def test_fewer_tags_are_the_best_of_the_quota():
    document = Document(
        text=" ".join(f"Of wheat{'s' * n}k, the canal of oak{'a' * n}k is." for n in range(9)), lang="en"
    )
    assert Tagger("patterns", 5).tag([document])[0] == Tagger("patterns", 15).tag([document])[0][:5]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_a_windows_editor_reads_the_same(path, encoding):
    path.write_text(SHIPPED.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert read_patterns(path) == read_patterns(SHIPPED)


@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        ('"version": 1', '"version": 2', NewerFormatError, "format 2 is newer"),
        ("keyx-patterns", "other", FormatError, "not a keyx patterns file"),
        ("of <KP>", "<KP>", FormatError, "on each side"),
        ("0.5", "-1", FormatError, "precision"),
        ('"en"', f'"{"e" * 41}"', FormatError, "lang"),
        ("]}", "", FormatError, "truncated"),
    ],
)
def test_a_bad_file_is_refused_by_name(path, old, new, error, message):
    write_patterns(path, [Pattern("en", 1, "of <KP> .", 0.5, 0.25)])
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(error, match=f"patterns.json.*{message}"):
        Tagger("patterns", model=path)
