"""A story's life on a wire: corrections, copies, versions, and the boilerplate that is none of those."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keyx_stream import Document, Statistics, Tagger
from keyx_stream.statistics import window
from tests.library.texts import article, story

SENTENCES = [
    "The Kestrel Dam burst on Monday after a week of rain, flooding three villages in northern Ostrevia.",
    "Engineers had warned in March that the Kestrel Dam needed repairs.",
    "Nobody was hurt, the regional fire service said.",
    "About four hundred people spent the night in a school.",
    *story(99, lines=9).split("\n"),
]
READING = Tagger()
FOOTER = "Quillmark Newswire sends out releases.\nQuillmark Newswire checks none of them.\n" + story(0, lines=8)


def dam(sentences, story_id, title=""):
    return Document(title, " ".join(SENTENCES[:sentences]), "en", story_id)


def life(*documents):
    """The results, and how many stories count."""
    tagger = Tagger()
    return tagger.stream(documents), tagger.statistics.stories


def verdicts(*documents):
    results, counted = life(*documents)
    return [result.duplicate for result in results], counted


def stories_among(results):
    return len({result.story for result in results})


def mentions(result, word):
    return any(word in tag.text for tag in result.tags)


@pytest.mark.parametrize(
    "earlier",
    [
        [dam(n, f"v{n}") for n in (2, 3, 4)],
        [dam(n, f"v{n}", f"Take {n}") for n in range(1, 9)],
        [dam(1, "full")] * 3,
        [dam(1, f"flash {n}") for n in range(4)],
        [Document("Kestrel Dam bursts in Ostrevia", "", "en", "headline")],
    ],
    ids=["versions", "many versions", "one flash", "flashes", "headline"],
)
def test_the_full_story_keeps_its_lead_and_its_story(earlier):
    results, counted = life(*earlier, dam(None, "full", "Kestrel Dam bursts in Ostrevia"))
    assert mentions(results[-1], "Kestrel Dam") and results[-1].tags[0].text == "Kestrel Dam"
    assert stories_among(results) == 1 and not results[-1].duplicate and counted <= 3


def test_a_long_article_is_no_version_of_a_flash_with_which_it_shares_only_a_few_words():
    """Its many sentences often set the flash's two bits by chance."""
    merged = 0
    for number in range(300):
        opening = f"Talks{number}x at the harbour of Ostrevia{number}x on Monday"
        flash = Document("", f"{opening} ended early.", "en", "flash")
        other = Document(
            "", f"{story(number, lines=1)} {opening} drew crowds. {story(500 + number, lines=24)}", "en", "other"
        )
        merged += stories_among(READING.results([flash, other])) == 1
    assert merged == 0


def test_a_rising_toll_does_not_make_its_sentence_boilerplate():
    flashes = [f"The Kestrel Dam flood has killed {n} people in northern Ostrevia." for n in (3, 5, 8, 13, 21)]
    texts = [*flashes, f"{flashes[-1]} {story(1)}"]
    results, _ = life(*(Document("", text, "en", str(n)) for n, text in enumerate(texts)))
    assert mentions(results[-1], "Kestrel") and stories_among(results) == 1


@pytest.mark.parametrize("ids", [["item"] * 30, [None] * 30, range(30)], ids=["one id", "no id", "new ids"])
@pytest.mark.parametrize("text", ["", "Three villages are flooded."])
def test_a_short_item_that_is_polled_again_counts_once(ids, text):
    results, counted = life(*(Document("Kestrel Dam bursts in Ostrevia", text, "en", each) for each in ids))
    assert (counted, stories_among(results)) == (1, 1)


def test_a_flash_leaves_its_id_free_for_the_story():
    flash = Document("", "Dam bursts.", "en", "1")
    assert verdicts(flash, flash, article(1), flash, article(1)) == ([False] * 5, 2)


def test_a_few_words_could_be_anyones():
    results, counted = life(*(Document("", "Dam bursts.", "en", str(n)) for n in range(3)))
    assert counted == stories_among(results) == 3 and not any(result.duplicate for result in results)


def test_one_stub_under_many_headlines_is_many_stories_and_fades():
    stub = "Read the whole story in the Quillmark Gazette today."
    results, counted = life(*(Document(story(n, lines=1), stub, "en", str(n)) for n in range(10)))
    assert counted == stories_among(results) == 10 and not mentions(results[-1], "Quillmark")


def notices(layout, count=100):
    return [article(n, text=layout.format(story(n, lines=1 + n % 3).replace("\n", " "))) for n in range(1, count + 1)]


@pytest.mark.parametrize("layout", ["{}\n" + FOOTER, "{} " + FOOTER.replace("\n", " ")], ids=["lines", "one line"])
@pytest.mark.parametrize("in_one_batch", [False, True])
def test_notices_with_one_long_footer_are_strangers_and_the_footer_fades(layout, in_one_batch):
    results = Tagger().analyse(notices(layout))[0] if in_one_batch else life(*notices(layout))[0]
    assert stories_among(results) == 100 and not any(result.duplicate for result in results)
    assert mentions(results[0], "Quillmark") and not any(mentions(result, "Quillmark") for result in results[3:])


def test_notices_under_one_long_header_are_told_apart_by_their_headlines():
    texts = [f"{FOOTER}\n{story(n, lines=2)}" for n in range(1, 31)]
    results, counted = life(*(Document(text.split("\n")[-1], text, "en", str(n)) for n, text in enumerate(texts)))
    assert counted == 30 and not mentions(results[-1], "Quillmark")


def test_notices_from_one_template_are_told_apart_by_their_names():
    names = ["Norvalt", "Tolvane", "Skarn", "Quillon", "Halvern", "Marrow"]
    each = [(f"Dividend rises at {name}", f"The board of {name} has raised its dividend.\n{FOOTER}") for name in names]
    assert verdicts(*(Document(title, text, "en", title) for title, text in each)) == ([False] * 6, 6)


@pytest.mark.properties
@pytest.mark.parametrize("lines", [3, 6, 40])
def test_a_copy_with_three_words_changed_is_marked_and_counts_once(lines):
    chooser, originals, copies = random.Random(lines), [], []
    for number in range(100):
        words = story(number, lines=lines).split(" ")
        originals.append(article(number, text=" ".join(words)))
        for place in chooser.sample(range(len(words)), 3):
            words[place] = chooser.choice(["reportedly", "Tuesday", "seven", "officials"])
        copies.append(article(number, text=" ".join(words), id=f"copy {number}"))
    results, counted = life(*originals, *copies)
    found = [copy.duplicate and copy.story == first.story for first, copy in zip(results, results[100:], strict=False)]
    assert sum(found) >= 95 and counted == 200 - sum(found) and stories_among(results[:100]) == 100


def test_a_correction_or_a_redelivery_counts_once_and_is_no_copy():
    results, counted = life(article(1), article(1), article(2, id="1"))
    assert (counted, stories_among(results)) == (1, 1) and not any(result.duplicate for result in results)


def test_a_copy_stays_a_copy_and_its_original_an_original():
    original, copy = article(1), article(1, id="copy")
    assert verdicts(original, copy, original, copy) == ([False, True, False, True], 1)


def test_an_id_belongs_to_its_feed():
    assert verdicts(article(1), article(2, id="1", feed="other")) == ([False, False], 2)


@pytest.mark.parametrize(
    "change",
    [
        str.upper,
        lambda text: text.replace("\n", "  "),
        lambda text: text.replace(" ", "\n"),
        lambda text: f"By our own correspondent\n{text}",
        lambda text: f"From the wires\n\n{text}\nMore follows soon\n",
        lambda text: f"This report comes from a partner, and we have not edited it for style or length.\n{text}",
        lambda text: "".join(f"<p>{line}</p>" for line in text.split("\n")),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_wire_copy_is_marked_and_counts_once(change, order):
    pair = article(1), article(2, title="Another headline", text=change(story(1)))
    assert verdicts(*pair[::order]) == ([False, True], 1)


def test_copies_that_meet_nowhere_still_agree_on_their_story():
    assert life(article(1))[0][0].story == life(article(1, id="copy", title="Other"))[0][0].story


def test_the_window_forgets(monkeypatch):
    monkeypatch.setattr(window, "GENERATION", 5)
    others = [article(number) for number in range(1, 10)]
    assert verdicts(article(0), *others[:4], article(0, id="copy"))[0][-1]
    assert not verdicts(article(0), *others, article(0, id="copy"))[0][-1]


def test_analysing_marks_copies_within_a_large_batch():
    results, stories = Tagger("tfidf").analyse([*map(article, range(1000)), article(0, id="copy")])
    assert [result.duplicate for result in results] == [False] * 1000 + [True]
    assert len(stories) == 1001


PREVIEWER = Tagger("tfidf")
wire_items = st.builds(
    lambda number, lines, story_id: article(number, text=story(number, lines=lines), id=story_id),
    st.integers(0, 3),
    st.sampled_from([1, 2, 4, 13]),
    st.sampled_from([None, "a", "b", "c", "d"]),
)


@pytest.mark.properties
@settings(max_examples=40)
@given(*[st.lists(wire_items, max_size=6)] * 3)
def test_a_worker_foresees_the_verdicts_of_the_log(logged, uncommitted, batch):
    PREVIEWER.statistics = Statistics()
    PREVIEWER.learn(logged)
    foreseen, _ = PREVIEWER.analyse(batch, PREVIEWER.stories(uncommitted))
    settled = PREVIEWER.stream([*uncommitted, *batch])[len(uncommitted) :]
    assert [(r.story, r.duplicate) for r in foreseen] == [(r.story, r.duplicate) for r in settled]


def test_headlines_over_a_bare_footer_are_strangers_and_keep_their_own_tags():
    tagger = Tagger()
    tagger.learn([Document("", f"{story(n, lines=2)}\n{FOOTER}", "en") for n in range(1, 6)])
    bare = [
        Document("Cheap light switches save little energy at home", f"Advertisement\n{FOOTER}", "en"),
        Document("Dock workers strike over automated cranes", f"By Jane Doe\n{FOOTER}", "en"),
    ]
    first, second = tagger.stream(bare)
    assert first.story != second.story and not second.duplicate
    assert first.tags and all(tag.field == "title" for tag in first.tags + second.tags)
