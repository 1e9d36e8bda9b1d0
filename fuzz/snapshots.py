"""Files of statistics and the manifests of snapshots, through to using what they hold."""

from functools import partial
from unittest import mock

import msgspec

from fuzz.harness import Parser, check, news
from fuzz.stored import file_parsers, in_format_1, sealed
from keyx_stream import Document, Statistics, Stories, Tagger
from keyx_stream.errors import FormatError
from keyx_stream.statistics import window
from keyx_worker.messages.records import Outgoing
from keyx_worker.sharing.charter import Charter, Input
from keyx_worker.sharing.snapshots import MANIFEST_KEY, Snapshot, SnapshotReader
from keyx_worker.sharing.table import Table
from keyx_worker.topics.memory import MemoryBroker

# A small window loads quickly, and a few articles turn it over.
small_window = mock.patch.object(window, "GENERATION", 6)
NAMED = [
    Document("", f"Ilse Marrow spoke of {what}. Marrow left.", "en", what)
    for what in ("ships", "fees", "rain", "wheat", "taxes")
]


def use(tagger: Tagger, statistics: Statistics) -> None:
    """What `keyx stats` and a worker do with them."""
    for code in statistics.languages():
        statistics.faded_stories(code)
    msgspec.json.encode([statistics.stories, statistics.aliases()])
    Table(Statistics(statistics.half_life)).apply(Table(statistics).encode())
    tagger.statistics = statistics
    articles = [*NAMED[:2], Document("", "Marrow said no.", "en"), *news()[:3]]
    check(tagger.results(articles) + tagger.stream(articles * 2))


@small_window
def load_file(tagger: Tagger, data: bytes) -> None:
    use(tagger, Statistics.from_bytes(data))


@small_window
def load_snapshot(chunks: list[Outgoing], head: bytes) -> None:
    topics = MemoryBroker().connect()
    topic, writer = topics.create("snapshots", 1, {}), topics.writer()
    writer.send(topic, [*chunks, Outgoing(MANIFEST_KEY, sealed(head))])
    writer.flush()
    reader = SnapshotReader(topics.reader(topic), topic, _refuse, lambda: None)
    for offset, manifest in reader.manifests():
        reader.load(offset, manifest).encode()


def _refuse() -> None:
    raise FormatError("the snapshot was passed over")


def _manifest_parser(statistics: Statistics) -> Parser:
    topics = MemoryBroker().connect()
    topic, charter = topics.create("snapshots", 1, {}), Charter(1, "cluster", "tags", {"news": Input("a", "b")})
    Snapshot(Table(statistics, 3, 0, {"t/0": 5}), "log", charter).write(topics, topic)
    reader = topics.reader(topic)
    reader.seek(0)
    chunks = [Outgoing(message.key, message.value) for message in reader.read(0)[:-1]]
    ((_, manifest),) = SnapshotReader(reader, topic, _refuse, lambda: None).manifests()
    return Parser(partial(load_snapshot, chunks), [msgspec.msgpack.encode(manifest)])


@small_window
def parsers() -> list[Parser]:
    tagger = Tagger(statistics=Statistics(100))
    tagger.learn([*NAMED, *news()[:4]])
    # Stories of format 1 fill a window of their own.
    tagger.statistics.add(Stories.from_bytes(in_format_1(tagger.stories(news()[4:6])), 1))
    statistics = tagger.statistics
    return [
        *file_parsers("statistics", statistics.to_bytes(), partial(load_file, tagger)),
        _manifest_parser(statistics),
    ]
