import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyx_stream import Document, Tagger
from keyx_stream.core.tokens import ADJECTIVE, ADVERB, FUNCTION, MAYBE_VERB, NOUN, NUMBER, POS_BITS, UNKNOWN, VERB
from keyx_stream.errors import FormatError
from keyx_stream.languages import segmenters, shipped
from keyx_stream.languages.english import EnglishLexicon
from keyx_stream.languages.language import Languages
from keyx_stream.languages.lines import Lines
from keyx_stream.languages.word_map import hash_words, look_up, pack_words

words = st.text(st.characters(exclude_characters="\n"), max_size=12)


@pytest.fixture
def data(tmp_path, monkeypatch):
    """A copy of the shipped arrays that a test may change."""
    monkeypatch.setattr(shipped, "FOLDER", shutil.copytree(shipped.FOLDER, tmp_path / "data"))
    segmenters._simplified_characters.cache_clear()
    return shipped.FOLDER


@pytest.mark.properties
@given(st.lists(st.tuples(words, st.integers(0, 255))), st.lists(words))
def test_a_word_map_agrees_with_a_dictionary_of_first_values(pairs, others):
    listed, expected = [word for word, _ in pairs], dict(reversed(pairs))
    packed = pack_words(listed, np.array([value for _, value in pairs]))
    assert look_up(packed, hash_words(listed + others), 7).tolist() == [expected.get(w, 7) for w in listed + others]


def test_words_that_a_list_lacks_are_very_seldom_found():
    assert np.count_nonzero(Languages()["fi"].background.zipfs([f"qx{n}z" for n in range(200_000)])) <= 2


@pytest.mark.parametrize(("code", "word", "zipf"), [("en", "the", 77), ("no", "og", 75), ("zh", "的", 78)])
def test_the_shipped_lists_match_the_hash(code, word, zipf):
    assert Languages()[code].background.zipfs([word, "qxzqxz"]).tolist() == [pytest.approx(zipf, abs=1), 0]


def test_english_parts_of_speech():
    expected = {
        **{"kitchen": NOUN, "froze": VERB, "strike": NOUN | MAYBE_VERB << POS_BITS, "ninety-seven": NUMBER},
        **{"varnek-owned": ADJECTIVE, "varnekly": ADVERB, "varnek": UNKNOWN, "varnek'll": FUNCTION},
    }
    words = Lines("\n".join(expected))
    assert EnglishLexicon().parts_of_speech(words, words).tolist() == list(expected.values())


@pytest.mark.parametrize(
    ("name", "lang"), [("frequencies-de", "de"), ("lexicon-english", "en"), ("simplified-chinese", "zh")]
)
def test_a_cut_or_missing_file_is_an_error_that_names_it(data, name, lang):
    path, documents = data / f"{name}.npy", [Document("", "Varnek", lang)]
    whole = path.read_bytes()
    for cut in (whole[:-4], b""):
        path.write_bytes(cut)
        with pytest.raises(FormatError, match=name):
            Tagger().tag(documents)
    path.unlink()
    with pytest.raises(OSError, match=name):
        Tagger().tag(documents)
