"""The library inside other people's programs: threads and pickles."""

import multiprocessing
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from keyx_stream import Document, Entry, Statistics, Tagger, Vocabulary
from keyx_stream.core.records import METHODS
from keyx_stream.ranker.model import SHIPPED
from keyx_stream.text import words
from tests.library.texts import article, story

CHINESE = Document("", "青岚港务局扩建码头。青岚港务局表示码头明年完工。", "zh")
JAPANESE = Document("", "ミナトラ市は新しい港を建設した。", "ja")


def batch(number):
    return [*(article(20 * number + n, "Ostrevia has a harbour.") for n in range(20)), CHINESE, JAPANESE]


def test_threads_that_share_a_tagger_get_what_one_thread_gets(monkeypatch):
    monkeypatch.setattr(words, "MOST_WORDS", 500)  # So that the table of words is replaced under them.
    vocabulary = Vocabulary([Entry("1", "Ostrevia")], block=["码头"])
    alone, shared = (Tagger(vocabulary=vocabulary) for _ in range(2))
    calls = [
        lambda tagger, n: tagger.tag(batch(n)),
        lambda tagger, n: tagger.analyse(batch(n))[0],
        lambda tagger, n: tagger.stories(batch(n)).to_bytes(),
        lambda tagger, n: tagger.words(batch(n)),
        lambda tagger, n: tagger.phrase_frequency(story(n).split(), "en"),
    ]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda n: calls[n % len(calls)](shared, n), range(100)))
    assert together == [calls[n % len(calls)](alone, n) for n in range(100)]


def test_taggers_on_threads_lose_no_count_and_save_only_whole_statistics():
    statistics = Statistics(0)
    taggers = [Tagger("tfidf", statistics=statistics) for _ in range(4)]

    def work(number):
        taggers[number % 4].stream(article(50 * number + n, f"Ostrevia {n}x and") for n in range(50))
        saved = Tagger("tfidf", statistics=Statistics.from_bytes(statistics.to_bytes()))
        return saved.phrase_frequency(["Ostrevia"], "en") == [saved.statistics.stories]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(12)))
    assert statistics.stories == 600


@pytest.mark.parametrize("method", METHODS)
def test_a_used_tagger_pickles_small_and_goes_on_alike(method):
    tagger = Tagger(method, top=4, vocabulary=Vocabulary([Entry("1", "Ostrevia")]), explain=True)
    tagger.stream(batch(0))
    pickled = pickle.dumps(tagger)
    assert len(pickled) < 1_000_000
    assert pickle.loads(pickled).stream(batch(0) + batch(1)) == tagger.stream(batch(0) + batch(1))


def test_another_process_needs_none_of_the_taggers_files(tmp_path):
    model, dictionary = shutil.copy(SHIPPED, tmp_path), tmp_path / "words.txt"
    dictionary.write_text("青岚港务局", encoding="utf-8")
    tagger = Tagger(model=model, user_dictionary=dictionary)
    expected = tagger.tag(batch(0))
    shutil.rmtree(tmp_path)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(tagger.tag, batch(0)).result() == expected
