"""The sections that need no broker."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from functools import partial

from benchmarks import corpora
from benchmarks.bench import KEYX, TEXTS, Bench, Table, beside, goal, memory, rate

MEMORY_TARGET = 400
LARGE_BATCH = 2000
VOCABULARY_ENTRIES = 100_000

_TAG_TARGETS = {"news": 50, "German": 35, "French": 35, "Russian": 35, "HTML, no lang": 15, "Chinese": 10}
_ONE_A_CALL_TARGETS = {"news": 5, "headlines": 1.5}
# Method -> its peer, and the target on news and on papers.
_METHOD_TARGETS = {
    "auto": ("yake-rust", 50, None),
    "tfidf": ("yake-rust", 60, None),
    "yake": ("yake-rust", 15, 15),
    "rake": ("rake-nltk", 8, 8),
    "count": ("rake-nltk", 8, 8),
    "textrank": ("rapid-textrank", 4, 4),
    "singlerank": ("rapid-textrank SingleRank", 4, 4),
    "topicrank": ("yake-rust", 2, 2),
    "hybrid": ("yake-rust", 2, 2),
    "patterns": ("yake-rust", 2, 2),
}


def tag(bench: Bench) -> Table:
    def row(text: str) -> Iterator[str]:
        ours, theirs = bench.keyx_tag(text), bench.peer(text)
        yield f"{TEXTS[text].peer} {rate(theirs)}"
        yield beside(ours, theirs, _TAG_TARGETS.get(text))
        yield memory(ours, MEMORY_TARGET)

    columns = ("Text", "Peer, articles/s", "`keyx tag`, articles/s", "Peak MB")
    return Table("`keyx tag` on one thread, JSON in and out", columns, {text: partial(row, text) for text in TEXTS})


def threads(bench: Bench) -> Table:
    def row(text: str) -> Iterator[str]:
        one, two = bench.keyx_tag(text), bench.keyx_tag(text, threads=2)
        gain = two.wall_rate / one.wall_rate
        yield f"{one.wall_rate:,.0f}"
        yield f"{two.wall_rate:,.0f} = {gain:.2f}x" + (goal("1.6x", gain >= 1.6) if text == "news" else "")
        yield f"{two.wall_rate / bench.peer(text).wall_rate:.1f}x"
        yield f"{one.rate / two.rate - 1:+.0%}"
        yield memory(two, MEMORY_TARGET)

    columns = ("Text", "One thread, articles/s", "Two", "Two, beside the peer", "CPU", "Peak MB")
    return Table("`keyx tag --threads`, on the clock", columns, {text: partial(row, text) for text in TEXTS})


def library(bench: Bench) -> Table:
    def row(text: str) -> Iterator[str]:
        theirs = bench.peer(text)
        yield f"{TEXTS[text].peer} {rate(theirs)}"
        yield beside(bench.library(text, 1), theirs, _ONE_A_CALL_TARGETS.get(text))
        yield beside(bench.library(text, LARGE_BATCH), theirs)

    columns = ("Text", "Peer, articles/s", "One article a call", f"{LARGE_BATCH:,} a call")
    return Table("The library, tagging and learning", columns, {text: partial(row, text) for text in TEXTS})


def methods(bench: Bench) -> Table:
    def row(method: str, text: str, peer: str, target: float | None, *options: str) -> Iterator[str]:
        theirs = bench.peer(text, peer)
        yield f"{peer} {rate(theirs)}"
        yield beside(bench.keyx_tag(text, method, *options), theirs, target)

    rows = {
        f"{method}, {text}": partial(row, method, text, peer, targets[index])
        for index, text in enumerate(("news", "papers"))
        for method, (peer, *targets) in _METHOD_TARGETS.items()
    }
    rows["tfidf without subjects, news"] = partial(row, "tfidf", "news", "yake-rust", 70, "--no-subjects")
    rows["tfidf, Chinese"] = partial(row, "tfidf", "Chinese", "jieba.analyse", 8)
    return Table("The methods, through `keyx tag`", ("Method, text", "Peer, articles/s", "Ours, articles/s"), rows)


def vocabulary(bench: Bench) -> Table:
    def row() -> Iterator[str]:
        path = bench.scratch / "vocabulary.tsv"
        corpora.write_vocabulary(path, bench.corpus("news").warm, VOCABULARY_ENTRIES)
        without, ours = bench.keyx_tag("news"), bench.keyx_tag("news", "auto", "--vocabulary", str(path))
        change = ours.rate / without.rate - 1
        yield from (rate(without), rate(ours), f"{change:+.0%}" + goal("-15%", change > -0.15), memory(ours))

    columns = ("Vocabulary", "Without, articles/s", "With", "Change", "Peak MB")
    return Table("A house vocabulary", columns, {f"{VOCABULARY_ENTRIES:,} entries": row})


def start(bench: Bench) -> Table:
    def run(command: str, variables: Mapping[str, str] = os.environ) -> float:
        article = corpora.json_lines(bench.corpus("news").warm[:1])
        began = time.perf_counter()
        subprocess.run((*KEYX, command), input=article, env=variables, check=True, capture_output=True)
        return time.perf_counter() - began

    def usual(command: str, target: float) -> Iterator[str]:
        run(command)
        seconds = statistics.median(run(command) for _ in range(5))
        yield f"{seconds:.2f}" + goal(f"{target:g}", seconds <= target)

    def first() -> Iterator[str]:
        empty = tempfile.mkdtemp(dir=bench.scratch)
        seconds = run("tag", {**os.environ, "NUMBA_CACHE_DIR": empty, "XDG_CACHE_HOME": empty})
        yield f"{seconds:.1f}" + goal("45", seconds <= 45)

    rows = {
        "`keyx --help`": partial(usual, "--help", 0.3),
        "`keyx tag`, one article": partial(usual, "tag", 1.5),
        "`keyx tag`, the first run ever": partial(first),
    }
    return Table("Start-up", ("Command", "Seconds on the clock"), rows)
