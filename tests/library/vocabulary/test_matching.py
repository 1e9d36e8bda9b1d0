import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyx_stream import Document, Entry, Tagger, Vocabulary
from keyx_stream.core.records import METHODS
from tests.library.texts import messy_documents, messy_text

ENTRIES = [
    Entry("fed", "Federal Reserve", ("Fed",)),
    Entry("us", "United States", ("US",)),
    Entry("who", "World Health Organization", ("WHO",)),
    Entry("band", "The Who"),
    Entry("costs", "Cost of living"),
    Entry("odd", "Right to be forgotten"),
    Entry("oil", "Oil"),
    Entry("york", "York"),
    Entry("evers", "Evers"),
    Entry("uni", "University"),
    Entry("film", "Universal"),
    Entry("ai", "Artificial intelligence", ("人工智能",)),
    Entry("bank", "Центральный банк"),
]
ONLY = Tagger(vocabulary=Vocabulary(ENTRIES, only=True))


@pytest.mark.parametrize(
    ("lang", "text", "ids"),
    [
        ("en", "The Fed met, and the Federal Reserve's chair spoke.", ["fed"]),
        ("en", "She fed us, who were hungry.", []),
        ("en", "Later the WHO and the U.S. agreed.", ["us", "who"]),
        ("en", "Fans of The Who cheered.", ["band"]),
        ("en", "Rising costs of living and dear oils.", ["costs", "oil"]),
        ("en", "He claimed a right to be forgotten.", ["odd"]),
        ("en", "Did she ever go?", []),
        ("en", "She moved to New York.", []),
        ("en", "A film by Universal.", ["film"]),
        ("en", "Two universities closed.", ["uni"]),
        ("zh", "发展人工智能技术。", ["ai"]),
        ("zh", "發展人工智能技術。", ["ai"]),
        ("ru", "Решение Центрального банка.", ["bank"]),
    ],
)
def test_what_matches(lang, text, ids):
    assert sorted(tag.id for tag in ONLY.tag([Document("", text, lang)])[0]) == ids


@pytest.mark.parametrize("method", METHODS)
def test_every_method_merges_aliases_under_the_house_label(method):
    text = "The Fed raised rates. Banks expect the Federal Reserve to pause, as the Fed did before."
    tags = Tagger(method, top=30, vocabulary=Vocabulary(ENTRIES)).tag([Document("", text, "en")])[0]
    assert [(tag.id, tag.text) for tag in tags if tag.id] == [("fed", "Federal Reserve")]
    assert not {"Fed", "Federal", "Reserve"} & {tag.text for tag in tags}
    assert len(tags) > 1


@pytest.mark.parametrize("method", METHODS)
def test_a_blocked_phrase_is_in_no_tag(method):
    text = "Marrow Media sold its solar farms. Marrow Media Group says the solar farm deal is done. The dam is next."
    vocabulary = Vocabulary([Entry("1", "Solar farm", ("dam",))], block=["marrow media", "Solar farm"])
    tags = Tagger(method, top=30, vocabulary=vocabulary).tag([Document("", text, "en")])[0]
    assert tags
    assert not [tag.text for tag in tags if {"marrow", "media", "solar", "dam"} & set(tag.text.lower().split())]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("lang", "blocked", "text", "trace"),
    [
        ("en", "Varnek", "The anti-Varnek marchers met. Police held anti-Varnek marchers at the harbour.", "Varnek"),
        ("en", "Varnek", "A Varnek-led coalition and Varnek.com back O'Varnek over harbour fees.", "Varnek"),
        ("en", "Marrow Media", "The pro-Marrow Media lobby sued a Marrow Media-owned paper over harbour fees.", "M"),
        ("en", "Jean-Luc Varnek", "Voters like Jean Luc Varnek, and the harbour does too.", "Varnek"),
        ("ru", "Варнек", "Сторонники экс-Варнека пришли в порт. Митинг в порту продолжался.", "Варнек"),
        ("zh", "陈伟东", "陳偉東出任港務局局長。陳偉東表示港口將擴建。", "偉"),
        ("zh", "陳偉東", "陈伟东出任港务局局长。陈伟东表示港口将扩建。", "伟"),
        ("zh", "清华", "清华大学扩建校园。清华大学的学生支持扩建。", "清华"),
    ],
)
def test_a_blocked_phrase_hides_in_no_compound_or_other_script(method, lang, blocked, text, trace):
    documents = [Document("Harbour fees", "The well-known harbour.", "en"), Document("", text, lang)]
    tags = Tagger(method, top=30, min_score=0, vocabulary=Vocabulary(block=[blocked])).tag(documents)[1]
    assert tags and not [tag.text for tag in tags if trace in tag.text]


def test_a_compound_that_is_an_entry_or_only_looks_like_a_blocked_word_stays():
    vocabulary = Vocabulary([Entry("1", "Rolls-Royce")], block=["Royce", "art"])
    tags = Tagger("count", vocabulary=vocabulary).tag([Document("", "A start-up bought Rolls-Royce.", "en")])[0]
    assert {"Rolls-Royce", "start-up"} <= {tag.text for tag in tags}


def test_the_statistics_do_not_depend_on_the_vocabulary():
    taggers = Tagger(), Tagger(vocabulary=Vocabulary(ENTRIES, block=["rates"]))
    for tagger in taggers:
        tagger.stream([Document("", "The Fed raised rates.", "en")])
    assert taggers[0].statistics.digest() == taggers[1].statistics.digest()


FUZZED = Tagger()


@pytest.mark.properties
@given(st.lists(messy_text.map(lambda text: text[:12]), max_size=6), messy_documents)
def test_any_vocabulary_gives_each_entry_once(phrases, document):
    entries = [Entry(str(number), phrase) for number, phrase in enumerate(phrases[1:])]
    FUZZED.vocabulary = Vocabulary(entries, block=phrases[:1])
    (tags,) = FUZZED.tag([Document(document.title, " ".join([document.text, *phrases]), document.lang)])
    matched = [tag for tag in tags if tag.id]
    assert len({tag.id for tag in matched}) == len(matched)
    assert all(tag.text == entries[int(tag.id)].label for tag in matched)


@pytest.mark.parametrize(
    ("label", "alias", "kind"),
    [("Bank of Valdoria", "central bank", "name"), ("central bank", "Bank of Valdoria", "topic")],
)
def test_an_entry_is_a_name_or_a_topic_whichever_alias_is_commoner(label, alias, kind):
    text = "The central bank raised rates. Critics of the central bank said the Bank of Valdoria was late."
    (tags,) = Tagger(vocabulary=Vocabulary([Entry("1", label, (alias,))], only=True)).tag([Document("", text, "en")])
    assert [(tag.label, tag.kind, tag.type is None) for tag in tags] == [(label, kind, kind == "topic")]
