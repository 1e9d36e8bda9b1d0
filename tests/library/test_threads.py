"""A tagger with several threads gives what one with a single thread gives."""

import multiprocessing
import pickle
import threading

import pytest

from keyx_stream import Document, Entry, Tagger, Vocabulary, pipeline
from keyx_stream.crew import Crew
from keyx_stream.errors import SettingError
from keyx_stream.text import words
from tests.library.texts import article

OTHERS = [
    Document("", "青岚港务局扩建码头。青岚港务局表示码头明年完工。", "zh"),
    Document("", "ミナトラ市は新しい港を建設した。", "ja"),
    Document("", "В Островии открыли новый порт. Жители Островии рады новому порту.", "ru"),
]
NEWS = "Senator Owen Tarrant spoke in Ostrevia. Tarrant said that he would resign."


def news(first=0):
    """With corrections, copies and aliases, all of which depend on the order."""
    own = [article(first + number % 70, NEWS if number % 3 else "Tarrant said so.") for number in range(90)]
    return [document for number, each in enumerate(own) for document in (each, OTHERS[number % 3])]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(pipeline, "_CHUNK_CHARACTERS", 3000)
    monkeypatch.setattr(pipeline, "_LEAST_SHARE", 1000)


@pytest.mark.parametrize("threads", [2, 5])
@pytest.mark.parametrize("most_words", [200, words.MOST_WORDS])
def test_every_call_gives_the_same_on_any_number_of_threads(monkeypatch, threads, most_words):
    monkeypatch.setattr(words, "MOST_WORDS", most_words)

    def outcomes(threads):
        tagger = Tagger(vocabulary=Vocabulary([Entry("1", "Ostrevia")], block=["码头"]), threads=threads)
        streamed = tagger.stream(news())
        tagger.learn(news(50))
        results, stories = tagger.analyse(news(100), tagger.stories(news(90)))
        waits = [tagger.start_stream(news(first)) for first in (120, 140, 160)]
        later = [wait() for wait in reversed(waits)]
        return streamed, results, stories.to_bytes(), later, tagger.tag(news()), tagger.statistics.digest()

    assert outcomes(threads) == outcomes(1)


def test_chunks_are_worked_on_side_by_side_and_take_their_turns_in_order():
    all_started, order = threading.Barrier(3, timeout=60), []

    def work(number, turn):
        all_started.wait()
        with turn:
            order.append(number)
        return -number

    assert Crew(3).run(work, list(range(9))) == [-number for number in range(9)]
    assert order == list(range(9))


def test_a_chunk_that_fails_raises_in_the_caller_and_holds_up_no_other():
    def work(number, turn):
        share = 6 // number
        with turn:
            return share

    crew = Crew(2)
    with pytest.raises(ZeroDivisionError):
        crew.run(work, [1, 0, 2])
    assert crew.run(work, [1, 2, 3]) == [6, 3, 2]


def test_a_used_tagger_keeps_its_threads_when_pickled():
    tagger = Tagger(threads=2)
    tagger.stream(news())
    assert pickle.loads(pickle.dumps(tagger)).stream(news(50)) == tagger.stream(news(50))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_threads_of_its_own():
    crew = Crew(2)
    crew.run(lambda number, _turn: number, [1, 2])
    child = multiprocessing.get_context("fork").Process(target=crew.run, args=(lambda number, _turn: number, [1, 2]))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


@pytest.mark.parametrize("threads", [0, 65])
def test_a_senseless_number_of_threads_is_refused(threads):
    with pytest.raises(SettingError, match="threads must be from 1 to 64"):
        Tagger(threads=threads)
