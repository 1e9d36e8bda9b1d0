import sys
import unicodedata

import pytest
from hypothesis import given

from keyx_stream import Document, Tagger
from keyx_stream.core.kernels import text_of
from keyx_stream.core.tokens import CONTENT, NOISE, SENTENCE_START, WORD
from keyx_stream.languages.codes import KNOWN
from keyx_stream.languages.detection import identify
from keyx_stream.languages.language import Language, Languages
from keyx_stream.text import words
from keyx_stream.text.markup import plain
from keyx_stream.text.reader import Reader
from tests.library.texts import article, messy_documents

READER = Reader(Languages())


def tokens(text, lang="en", having=0):
    batch = READER.read([Document("", text, lang)]).batch
    chars = text_of(batch.chars)
    return [chars[t["start"] : t["end"]] for t in batch.tokens[: batch.starts[-1]] if t["marks"] & having == having]


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "U.S. and C++, C# or .NET", "U.S.|and|C++|C#|or|.NET"),
        ("en", "K&V sold 1,200.5 COVID-19 kits", "K&V|sold|1,200.5|COVID-19|kits"),
        ("en", "O'Neill’s dog can't", "O'Neill|dog|can't"),
        ("en", "see https://a.example/b?c=d, www.b.example or me@c.example now", "see|or|now"),
        ("en", "ask @desk_1 or @\ua72b", "ask|or|\ua72b"),
        ("en", "Rovers⚽won", "Rovers|won"),
        ("en", "ended.Then Node.js", "ended|Then|Node.js"),
        ("fr", "l’État qu'il", "l’|État|qu'|il"),
        ("tr", "İlvanya'nın köyü", "İlvanya|köyü"),
        ("hi", "बिजली संकट।", "बिजली|संकट"),
        ("zh", "建成5G基站", "建成|5G|基站"),
        ("en", "ASP.NET, Socket.IO and Web3.js in Paris.NATO", "ASP.NET|Socket.IO|and|Web3.js|in|Paris|NATO"),
        ("de", "Ärzt:innen, Lehrer*in, Autor_innen, Bürger/-innen", "Ärzt:innen|Lehrer*in|Autor_innen|Bürger/-innen"),
        ("de", "Lehrer*innenverband, Ziel:intern", "Lehrer*innenverband|Ziel|intern"),
        ("fr", "étudiant(e)s, élu·e·s et Paris(AFP)", "étudiant(e)s|élu·e·s|et|Paris|AFP"),
        ("es", "trabajadores/as y compra/venta", "trabajadores/as|y|compra|venta"),
        ("de", "Der Fl�chenplan f�r �sterreich, Gru� an �Tolvane", "Der|an|Tolvane"),
        ("zh", "马尔科·维塔兰曾说，维塔兰表示", "马尔科·维塔兰|曾|说|维塔兰|表示"),
        ("zh", "主帅于尔根·克洛普认为", "主帅|于尔根·克洛普|认为"),
        ("zh", "据约翰·F·肯尼迪说，北京·上海", "据|约翰·F·肯尼迪|说|北京|上海"),
    ],
)
def test_words(lang, text, expected):
    assert tokens(text, lang, WORD) == expected.split("|")


def test_a_dotted_name_that_recurs_does_not_end_a_sentence():
    text = "Сервис Норвекс.Такси вырос в Москве.Водители ушли из Норвекс.Такси"
    assert tokens(text, "ru", SENTENCE_START) == ["Сервис", "Водители"]


def test_sentences_survive_abbreviations_and_hard_wrapping():
    text = "Dr. John F. Kell left the U.S. He lives in the\nNorth, by a\nlake. “Why?” Nobody knows\nNew line"
    assert tokens(text, having=SENTENCE_START) == ["Dr.", "He", "“", "Nobody", "New"]


def test_an_article_about_copyright_keeps_the_word():
    assert tokens("Copyright law is changing. Copyright 2031 Marrow Media.", having=NOISE)[:2] == ["Copyright", "2031"]
    assert "law" in tokens("Copyright law is changing.", having=CONTENT)


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("a <b and c> d, R&D; 1 < 2", "a <b and c> d, R&D; 1 < 2"),
        ('<p title="a > b">one\ntwo</p><p>th<i>ree</i></p>', "one two|three"),
        ("&lt;p&gt;AT&amp;amp;T&lt;/p&gt;", "AT&T"),
        ("<nav>Home</nav><!-- x --><script>if (a<b) c()</script><br>story", "story"),
        ("[text](http://a.example/b_(c)) ![alt](d.png)", "text"),
    ],
)
def test_markup(field, expected):
    assert [line.strip() for line in plain(field).split("\n") if line.strip()] == expected.split("|")


@pytest.mark.parametrize(
    ("declared", "code"),
    [("en-GB", "en"), ("EN", "en"), ("zh_TW", "zh"), ("eng", "en"), ("ger", "de"), ("nb", "no"), ("French", "fr")],
)
def test_language_codes_as_people_write_them(declared, code):
    assert identify(declared, "", "") == (code, ())


def test_an_unknown_code_is_detected_with_a_warning():
    code, warnings = identify("klingon!", "", "El gobierno dará ayudas a los afectados por la sequía.\x00")
    assert (code, len(warnings)) == ("es", 1)


def test_every_language_loads_and_forty_have_stop_words():
    languages = Languages()
    assert sum(not languages.__missing__(code).warnings for code in sorted(KNOWN)) >= 40


def test_a_missing_extra_degrades_with_a_warning(monkeypatch):
    monkeypatch.setitem(sys.modules, "sudachipy", None)
    (result,) = Tagger().stream([Document("", "ミナトラは工場を閉鎖する。ミナトラの業績は悪い。", "ja")])
    assert "keyx-stream[ja]" in result.warnings[0]
    assert "ミナトラ" in [tag.text for tag in result.tags]


def test_keys_ignore_case_inflection_and_encoding():
    texts = ["Café owners", "CAFÉ OWNER", unicodedata.normalize("NFD", "café owner’s"), "ca\xadfé\u200b owners"]
    tagged = Tagger("tfidf").tag([Document("", text, "en") for text in texts])
    assert all("café owner" in [tag.key for tag in tags] for tags in tagged)


def test_tags_are_the_same_when_the_word_table_keeps_starting_anew(monkeypatch):
    documents = [article(number) for number in range(20)]
    expected = Tagger().tag(documents)
    monkeypatch.setattr(words, "MOST_WORDS", 10)
    tagger = Tagger()
    assert [tagger.tag([document])[0] for document in documents] == expected


def test_a_word_that_keeps_coming_is_described_once_however_often_the_table_fills(monkeypatch):
    monkeypatch.setattr(words, "MOST_WORDS", 40)
    described, describe = [], Language.describe
    monkeypatch.setattr(Language, "describe", lambda self, new: described.extend(new.words) or describe(self, new))
    tagger = Tagger()
    for number in range(100):
        steady, rare = tagger.tokens(Document("", f"harbours x{number}y", "en"))
        assert (steady.stem, rare.text) == ("harbour", f"x{number}y")
    tagger.tokens(Document("", "x0y", "en"))
    assert (described.count("harbours"), described.count("x0y")) == (1, 2)


@pytest.mark.properties
@given(messy_documents)
def test_tokens_are_ordered_and_stay_in_their_fields(document):
    reading = READER.read([document, document])
    batch = reading.batch
    found = batch.tokens[: batch.starts[-1]]
    assert (found["start"] < found["end"]).all()
    assert (found["end"][:-1] <= found["start"][1:]).all()
    assert all("\n" not in text_of(batch.chars[token["start"] : token["end"]]) for token in found)
    first, second = found[: batch.starts[1]], found[batch.starts[1] :]
    assert first[["key", "pos"]].tolist() == second[["key", "pos"]].tolist()
    assert (second["start"] >= reading.field_starts[2]).all()
