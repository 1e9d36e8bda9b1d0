"""The sections that run on a real broker. confluent-kafka feeds the input and reads the output."""

import statistics
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from urllib.request import urlopen

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.bench import KEYX, TEXTS, Bench, Table, Unavailable, beside, compile_kernels, goal, memory, rate
from benchmarks.corpora import Corpus, message
from benchmarks.local import MEMORY_TARGET
from benchmarks.programs import Measurement, Program
from deploy.kafka.launcher import HOST, free_port
from keyx_stream import Document, Tagger

PARTITIONS = 6
DELAY_RATE = 1000
# Beside a loop that cannot keep up, any delay would look good.
KEEPING_UP_MS = 100
PATIENCE_SECONDS = 180
CATCH_UP_SECONDS = 1.5


class Topics:
    """New input, output and dead-letter topics, with a client at each end."""

    def __init__(self, brokers: str, partitions: int) -> None:
        self.brokers = brokers
        self.source = f"bench-{uuid.uuid4().hex[:8]}"
        self.sink, self.dead = f"{self.source}-tags", f"{self.source}-dead"
        client = {"bootstrap.servers": brokers, "log_level": 0}
        admin = AdminClient(client)
        wanted = [NewTopic(name, partitions) for name in (self.source, self.sink, self.dead)]
        for created in admin.create_topics(wanted).values():
            created.result()
        self._producer = Producer({**client, "linger.ms": 1})
        self._consumer = Consumer({**client, "group.id": "bench", "enable.auto.commit": False, "fetch.wait.max.ms": 50})
        self._consumer.assign([TopicPartition(self.sink, number, OFFSET_BEGINNING) for number in range(partitions)])

    def close(self) -> None:
        self._consumer.close()

    def send(self, docs: Sequence[Document], per_second: float = float("inf")) -> dict[bytes, float]:
        """Returns when each key was due. Delay counts from then, so a feeder that falls behind hides nothing."""
        messages = {str(doc.id).encode(): message(doc) for doc in docs}
        began = time.perf_counter()
        due = {key: began + number / per_second for number, key in enumerate(messages)}
        for key, value in messages.items():
            if (early := due[key] - time.perf_counter()) > 0:
                time.sleep(early)
            self._producer.produce(self.source, value, key)
            self._producer.poll(0)
        self._producer.flush()
        return due

    def receive(self, count: int, program: Program) -> dict[bytes, float]:
        """Returns when each key arrived."""
        arrived: dict[bytes, float] = {}

        def complete() -> bool:
            if (record := self._consumer.poll(0.2)) is not None and (key := record.key()):
                arrived[key] = time.perf_counter()
            return len(arrived) >= count

        _wait(complete, program)
        return arrived


Command = Callable[[Topics], Sequence[str]]


def _wait(done: Callable[[], bool], program: Program) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not done():
        program.check()
        if time.monotonic() > deadline:
            raise TimeoutError(f"the articles were not through after {PATIENCE_SECONDS} s")


def _keyx_run(
    topics: Topics, *, delivery: str = "at-least-once", port: int | None = None, threads: int = 1
) -> list[str]:
    compile_kernels("auto")
    command = [*KEYX, "run", "--brokers", topics.brokers, "--group", topics.source, "--delivery", delivery]
    command += ["--input-topic", topics.source, "--output-topic", topics.sink, "--dead-letter-topic", topics.dead]
    return [*command, "--threads", str(threads), "--metrics-host", HOST, "--metrics-port", str(port or free_port())]


def _peer(bench: Bench, framework: str, peer: str) -> Command:
    command = bench.peer_command(framework, peer)
    return lambda topics: (*command, topics.brokers, topics.source, topics.sink)


@contextmanager
def _warmed(
    bench: Bench, command: Command, warm: Sequence[Document], partitions: int = PARTITIONS
) -> Iterator[tuple[Topics, Program]]:
    topics = Topics(bench.cluster.brokers, partitions)
    try:
        topics.send(warm)
        with Program(command(topics)) as program:
            topics.receive(len(warm), program)
            yield topics, program
    finally:
        topics.close()


def _drain(topics: Topics, program: Program, docs: Sequence[Document]) -> Measurement:
    with program.paused():  # So that it wakes to a backlog, and never waits for the feeder.
        topics.send(docs)
        start = program.clocks()
    topics.receive(len(docs), program)
    return program.since(start, len(docs))


def _time_backlog(bench: Bench, command: Command, corpus: Corpus) -> Measurement:
    with _warmed(bench, command, corpus.warm) as (topics, program):
        return _drain(topics, program, corpus.timed)


def _ours(bench: Bench, text: str, delivery: str = "at-least-once", threads: int = 1) -> Measurement:
    command = partial(_keyx_run, delivery=delivery, threads=threads)
    return bench.measure((delivery, text, threads), lambda: _time_backlog(bench, command, bench.corpus(text)))


def worker(bench: Bench) -> Table:
    def against(framework: str, peer: str, target: float, text: str = "news") -> Iterator[str]:
        sample, command = bench.corpus(text).sample(bench.peer_bytes), _peer(bench, framework, peer)
        theirs = bench.measure((framework, peer, text), lambda: _time_backlog(bench, command, sample))
        ours = _ours(bench, text)
        yield f"{'a kafka-python loop' if framework == 'loop' else 'Quix Streams'} around {peer} {rate(theirs)}"
        yield from (beside(ours, theirs, target), memory(ours, MEMORY_TARGET))

    def exactly_once() -> Iterator[str]:
        usual, ours = _ours(bench, "news"), _ours(bench, "news", "exactly-once")
        yield f"at-least-once {rate(usual)}"
        yield f"{beside(ours, usual, 0.8)}; {ours.wall_rate / usual.wall_rate:.2f}x on the clock"
        yield memory(ours, MEMORY_TARGET)

    def two_threads() -> Iterator[str]:
        one, ours = _ours(bench, "news"), _ours(bench, "news", threads=2)
        yield f"one thread {rate(one)}"
        yield f"{beside(ours, one)}; {ours.wall_rate / one.wall_rate:.2f}x on the clock"
        yield memory(ours, MEMORY_TARGET)

    def other(text: str) -> Iterator[str]:
        ours, theirs = _ours(bench, text), bench.peer(text)
        yield from (f"{TEXTS[text].peer}, no Kafka {rate(theirs)}", beside(ours, theirs), memory(ours, MEMORY_TARGET))

    rows = {
        "news": partial(against, "loop", "yake-rust", 40),
        "Russian": partial(against, "loop", "yake-rust", 25, "Russian"),
        "news, beside Quix": partial(against, "quix", "rake-nltk", 4),
        "news, exactly-once": partial(exactly_once),
        "news, two threads": partial(two_threads),
        **{text: partial(other, text) for text in TEXTS if text not in ("news", "Russian")},
    }
    return Table("`keyx run` on Kafka", ("Text", "Peer, articles/s", "`keyx run`, articles/s", "Peak MB"), rows)


def _delays(bench: Bench, command: Command) -> tuple[float, float]:
    """The median and the 99th percentile, in milliseconds."""
    corpus = bench.corpus("news")
    # Small batches take other paths through the broker and the clients than a backlog does, so warm those too.
    half = len(corpus.warm) // 2 + 1
    with _warmed(bench, command, corpus.warm[:half]) as (topics, program), ThreadPoolExecutor(1) as feeder:
        for docs in (corpus.warm[half:], corpus.timed):
            due = feeder.submit(topics.send, docs, DELAY_RATE)
            arrived = topics.receive(len(docs), program)
    percentiles = statistics.quantiles((arrived[key] - sent for key, sent in due.result().items()), n=100)
    return 1000 * percentiles[49], 1000 * percentiles[98]


def delay(bench: Bench) -> Table:
    def row() -> Iterator[str]:
        def best(command: Command) -> tuple[float, float]:
            return min((_delays(bench, command) for _ in range(bench.repeat)), key=lambda delays: delays[1])

        theirs = best(_peer(bench, "loop", "copy"))
        if theirs[0] > KEEPING_UP_MS:
            raise Unavailable(f"even copying fell behind, by {theirs[0]:.0f} ms at the median; the machine is too busy")
        ours = best(_keyx_run)
        yield from (f"{median:.0f} / {p99:.0f}" for median, p99 in (theirs, ours))
        yield f"{ours[1] / theirs[1]:.1f}x" + goal("2x", ours[1] <= 2 * theirs[1])

    columns = ("Load", "A loop that copies, p50 / p99 ms", "`keyx run`, p50 / p99 ms", "Ratio at p99")
    return Table("Delay from produce to tags", columns, {f"{DELAY_RATE:,} articles/s": row})


def _stories(port: int) -> float | None:
    """The stories that a replica has counted, or None until it is ready."""
    time.sleep(0.1)
    try:
        urlopen(f"http://{HOST}:{port}/readyz").close()
        with urlopen(f"http://{HOST}:{port}/metrics") as response:
            families = text_string_to_metric_families(response.read().decode())
    except OSError:
        return None
    return next(family.samples[0].value for family in families if family.name == "keyx_statistics_stories")


def _cpu_while_waiting(program: Program, since: float) -> float:
    time.sleep(CATCH_UP_SECONDS)
    return program.clocks()[0] - since


def _tag_and_follow(bench: Bench, corpus: Corpus) -> tuple[float, float]:
    """The CPU seconds for an article in the replica that tags it, and in one that only follows."""
    ports = free_port(), free_port()
    # With one partition, the second replica has nothing to tag.
    with (
        _warmed(bench, partial(_keyx_run, port=ports[0]), corpus.warm, partitions=1) as (topics, first),
        Program(_keyx_run(topics, port=ports[1])) as second,
    ):
        _wait(lambda: _stories(ports[1]) is not None, second)
        time.sleep(3)  # For the group to settle.
        idle = _cpu_while_waiting(second, second.clocks()[0])
        with second.paused():
            tagging = _drain(topics, first, corpus.timed)
            start = second.clocks()[0]
        # It is not asked how far it is until afterwards, since answering would cost more than following does.
        busy = _cpu_while_waiting(second, start)
        if _stories(ports[1]) != _stories(ports[0]):
            raise Unavailable(f"the follower had not caught up after {CATCH_UP_SECONDS} s; try fewer --articles")
    return 1 / tagging.rate, (busy - idle) / len(corpus.timed)


def following(bench: Bench) -> Table:
    def row() -> Iterator[str]:
        corpus = bench.corpus("news")
        tagging, follower = _tag_and_follow(bench, corpus)
        share = follower / tagging
        yield from (f"{1e6 * tagging:.0f}", f"{1e6 * follower:.1f}", f"{share:.1%}" + goal("7%", share <= 0.07))
        yield f"{Tagger().stories(corpus.timed[:1000]).sizes().mean():,.0f}"
        yield f"{1 / follower:,.0f}"

    columns = ("Text", "Tagging, µs", "Following, µs", "Share", "Bytes an article", "Articles/s that fill a follower")
    return Table("Following another replica's statistics", columns, {"news": row})
