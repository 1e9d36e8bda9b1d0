"""What the sections share: the corpora, the measurements that several of them quote, and the shape of a table."""

import multiprocessing
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from benchmarks import corpora
from benchmarks.corpora import Corpus
from benchmarks.programs import Measurement, time_library, time_pipe
from deploy.kafka.launcher import Cluster
from keyx_stream import Entry, Tagger, Vocabulary

KEYX = (sys.executable, "-m", "keyx_worker")


class Unavailable(Exception):
    """A row lacks its corpus or a tool. The run says so and goes on."""


@dataclass(frozen=True)
class Table:
    """`rows` maps each row's name to the function that measures its other cells."""

    title: str
    columns: Sequence[str]
    rows: Mapping[str, Callable[[], Iterable[str]]]


@dataclass(frozen=True)
class Text:
    """A kind of input: a file, how its articles are recast, and the peer that is timed on the same words."""

    source: str
    recast: Callable[[Corpus], Corpus] | None = None
    peer: str = "yake-rust"
    peer_reads: str | None = None


TEXTS = {
    "news": Text("news"),
    "headlines": Text("news", lambda corpus: corpus.recast(corpora.as_headline)),
    "news, ten times as long": Text("news", corpora.tenfold),
    "papers": Text("papers"),
    "news, no lang": Text("news", lambda corpus: corpus.recast(corpora.without_language), peer_reads="news"),
    "HTML, no lang": Text("news", lambda corpus: corpus.recast(corpora.as_html), peer_reads="news"),
    "German": Text("german"),
    "French": Text("french"),
    "Russian": Text("russian"),
    "Chinese": Text("chinese", peer="jieba.analyse"),
}


@dataclass
class Bench:
    files: Mapping[str, Path]
    labelled: Sequence[Path]
    peers: Path
    plot: Path
    scratch: Path
    resources: ExitStack
    articles: int | None
    peer_bytes: int
    repeat: int
    _corpora: dict[str, Corpus] = field(default_factory=dict)
    _measured: dict[Hashable, Measurement] = field(default_factory=dict)

    def corpus(self, name: str) -> Corpus:
        if name not in self._corpora:
            text = TEXTS[name]
            if text.source not in self.files:
                raise Unavailable(f"it needs --{text.source}")
            if text.recast:
                self._corpora[name] = text.recast(self.corpus(text.source))
            else:
                self._corpora[name] = corpora.read_corpus(self.files[text.source], self.articles)
        return self._corpora[name]

    @cached_property
    def cluster(self) -> Cluster:
        return self.resources.enter_context(Cluster())

    def measure(self, key: Hashable, run: Callable[[], Measurement]) -> Measurement:
        """The best of `repeat` runs, made once: a figure that stands in two tables is the same in both."""
        if key not in self._measured:
            self._measured[key] = max((run() for _ in range(self.repeat)), key=lambda result: result.rate)
        return self._measured[key]

    def keyx_tag(self, text: str, method: str = "auto", *options: str, threads: int = 1) -> Measurement:
        compile_kernels(method)
        command = (*KEYX, "tag", "--method", method, "--threads", str(threads), *options)
        return self.measure((command, text), lambda: time_pipe(command, self.corpus(text)))

    def library(self, text: str, batch: int) -> Measurement:
        def run() -> Measurement:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                return pool.submit(time_library, self.corpus(text), batch).result()

        compile_kernels("auto")
        return self.measure(("library", text, batch), run)

    def peer(self, text: str, name: str | None = None) -> Measurement:
        name, text = name or TEXTS[text].peer, TEXTS[text].peer_reads or text
        # yake is pure Python, and some ten times slower than the rest.
        corpus = self.corpus(text).sample(self.peer_bytes // (5 if name == "yake" else 1))
        return self.measure((name, text), lambda: time_pipe(self.peer_command("pipe", name), corpus))

    def peer_command(self, *arguments: str) -> tuple[str, ...]:
        python = self.peers / "bin" / "python"
        if not python.exists():
            raise Unavailable(f"the peers are not installed in {self.peers}; `make bench` installs them")
        return (str(python.absolute()), "-m", "benchmarks.peers", *arguments)


@cache
def compile_kernels(method: str) -> None:
    """Here, so that no timed process has the compiler in its peak memory."""
    Tagger(method, vocabulary=Vocabulary([Entry("1", "World Bank")])).warm()


def rate(measurement: Measurement) -> str:
    return f"{measurement.rate:,.0f}" if measurement.rate >= 100 else f"{measurement.rate:.1f}"


def beside(ours: Measurement, theirs: Measurement, target: float | None = None) -> str:
    ratio = ours.rate / theirs.rate
    return f"{rate(ours)} = {ratio:.1f}x" + ("" if target is None else goal(f"{target:g}x", ratio >= target))


def memory(measurement: Measurement, target: int | None = None) -> str:
    size = measurement.megabytes
    return f"{size:.0f}" + ("" if target is None else goal(str(target), size <= target))


def goal(target: str, met: bool) -> str:
    return f" (target {target})" if met else f" (**misses** {target})"
