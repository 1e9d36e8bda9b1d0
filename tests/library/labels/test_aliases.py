"""Surnames and acronyms that the stream teaches."""

import numpy as np
import pytest
from msgspec.structs import replace

from keyx_stream import Statistics, Stories, Tagger
from keyx_stream.statistics import aliases
from keyx_stream.statistics.stories import HEAD, TERM
from tests.library.texts import article, story

OWEN = "Senator {0} Tarrant spoke on Monday. Tarrant said that he would resign. Voters trust Tarrant."
BARE = "Tarrant said on Friday that he would stay. Critics say Tarrant lied. Voters trust Tarrant, he said."
AGENCY = "The Coastal Safety Agency closed the beach. Inspectors from the CSA found oil."
TAGGER = Tagger(top=50, min_score=0)


def lessons(about, count=5, first=0, **fields):
    return [article(number, text=story(number, about, 12), **fields) for number in range(first, first + count)]


def taught(documents):
    TAGGER.statistics = Statistics()
    TAGGER.learn(documents)
    return TAGGER


def labels(tagger, about, word="Tarrant"):
    (tags,) = tagger.tag([article(999, about)])
    return [tag.label for tag in tags if tag.kind == "name" and tag.text.endswith(word)]


def test_a_bare_surname_and_an_acronym_take_the_full_name():
    assert labels(taught([]), BARE) == ["Tarrant"]
    tagger = taught(lessons(f"{OWEN.format('Owen')} {AGENCY}"))
    (tags,) = tagger.tag([article(999, f"{BARE} The CSA fined a ship. Owners fear the CSA.")])
    found = {(tag.text, tag.label, tag.key) for tag in tags}
    assert {
        ("Tarrant", "Owen Tarrant", "owen tarrant"),
        ("CSA", "Coastal Safety Agency", "coastal safety agency"),
    } <= found


def test_the_articles_own_evidence_wins():
    tagger = taught(lessons(f"{OWEN.format('Owen')} {AGENCY}"))
    assert labels(tagger, OWEN.format("Maria")) == ["Maria Tarrant"]
    rival = "The Civil Service Association (CSA) called a strike. The CSA wants more pay. Members back the CSA."
    (tags,) = tagger.tag([article(999, rival)])
    assert {"Civil Service Association", "Coastal Safety Agency"} & {tag.label for tag in tags} == {
        "Civil Service Association"
    }


@pytest.mark.parametrize(("owens", "marias"), [(3, 0), (6, 6), (12, 3)])
def test_a_rare_or_shared_surname_stays(owens, marias):
    tagger = taught(lessons(OWEN.format("Maria"), marias) + lessons(OWEN.format("Owen"), owens, 100))
    assert tagger.statistics.stories == owens + marias and labels(tagger, BARE) == ["Tarrant"]


def test_a_surname_passes_to_whoever_has_it_now():
    tagger = taught(lessons(OWEN.format("Maria")) + lessons(OWEN.format("Owen"), 60, 100))
    assert labels(tagger, BARE) == ["Owen Tarrant"]


def test_another_title_is_another_person():
    tagger = taught(lessons(OWEN.format("Owen")))
    assert labels(tagger, BARE.replace("Tarrant", "Senator Tarrant")) == ["Owen Tarrant"]
    assert labels(tagger, BARE.replace("Tarrant", "Mrs. Tarrant")) in (["Tarrant"], ["Mrs. Tarrant"])
    both = f"{OWEN.format('Owen')} His wife, Maria Tarrant, spoke too. Crowds cheered Maria Tarrant."
    assert "Maria Tarrant" in labels(tagger, both)


def test_a_middle_initial_is_dropped_unless_it_tells_two_people_apart():
    tagger = taught(lessons(OWEN.format("Owen")) + lessons(OWEN.format("Owen J."), 1, 100))
    assert labels(tagger, OWEN.format("Owen J.")) == ["Owen Tarrant"]
    assert labels(tagger, OWEN.format("Owen H.")) == ["Owen H. Tarrant"]


def test_copies_embargoed_items_and_readers_teach_nothing():
    original, news = article(0, OWEN.format("Owen")), lessons(OWEN.format("Owen"))
    assert taught([replace(original, id=number) for number in range(9)]).statistics.aliases() == []
    embargoed = lessons(OWEN.format("Owen"), embargoed=True)
    assert b"Tarrant" in TAGGER.stories(news).to_bytes() and b"Tarrant" not in TAGGER.stories(embargoed).to_bytes()
    tagger = taught(embargoed)
    tagger.tag(lessons(OWEN.format("Owen"), first=100))
    tagger.analyse(lessons(OWEN.format("Owen"), first=100))
    assert tagger.statistics.aliases() == []


def test_neither_batches_nor_the_log_nor_a_restart_change_what_is_learned():
    abouts = [OWEN.format("Owen"), BARE, f"{AGENCY} {OWEN.format('Owen')}"]
    news = [lessons(abouts[n % 3], 1, n)[0] for n in range(15)]
    whole, digest = taught([]).stream(news), TAGGER.statistics.digest()
    assert ["Owen Tarrant" in [tag.label for tag in whole[n].tags] for n in (4, 7)] == [False, True]
    tagger = taught([])
    assert [result for document in news for result in tagger.stream([document])] == whole
    stories, replica = Stories.join([tagger.stories(news[:4]), tagger.stories(news[4:])]), Statistics()
    for piece in (range(2), range(2, 9), range(9, 15)):
        record = stories.take(piece).to_bytes()
        assert len(record) == 8 + stories.sizes()[piece].sum()
        replica.add(Stories.from_bytes(record))
        replica = Statistics.from_bytes(replica.to_bytes())
    assert replica.digest() == digest == tagger.statistics.digest()
    assert replica.aliases() == [("en", "CSA", "Coastal Safety Agency", False), ("en", "Tarrant", "Owen Tarrant", True)]


def test_a_flood_of_names_leaves_a_settled_one_and_time_ends_it():
    tagger = taught(lessons(OWEN.format("Owen")))
    one = tagger.stories(lessons(OWEN.format("Owen"), 1, 100))
    votes = one.votes.repeat(100)
    votes["short"] += aliases.BUCKETS * np.arange(1, 101, dtype=np.uint64)
    heads = one.heads.copy()
    heads["votes"] = len(votes)
    tagger.statistics.add(Stories(heads, one.terms, votes))
    assert labels(tagger, BARE) == ["Owen Tarrant"]
    blank = Stories(np.zeros(aliases.LIFETIME, HEAD), np.empty(0, TERM))
    tagger.statistics.add(blank)
    assert labels(tagger, BARE) == ["Tarrant"]


@pytest.mark.parametrize(
    ("about", "label"),
    [
        ("Britain voted. Talks with Britain failed, and firms left Britain.", "United Kingdom"),
        ("He told The Washington Post that it was false. Editors at The Washington Post agreed.", "Washington Post"),
        ("Sen. Owen Tarrant spoke. Voters like Sen. Owen Tarrant, and met Sen. Owen Tarrant.", "Owen Tarrant"),
    ],
)
def test_a_label_is_steady_without_the_stream(about, label):
    assert label in [tag.label for tag in taught([]).tag([article(0, about)])[0]]
