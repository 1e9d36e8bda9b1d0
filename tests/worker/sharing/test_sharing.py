"""The statistics log and its snapshots, whole and damaged."""

import os
from functools import cache

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keyx_stream import Document, Statistics, Tagger
from keyx_stream.errors import FormatError, NewerFormatError, SettingError
from keyx_stream.files import envelope
from keyx_worker.messages.records import Outgoing
from keyx_worker.service.metrics import Metrics
from keyx_worker.sharing import snapshots
from keyx_worker.sharing.access import read_table, seed
from keyx_worker.sharing.follower import SharedStatistics
from keyx_worker.sharing.layout import create_statistics_topics
from keyx_worker.sharing.table import RecordHead, Table
from keyx_worker.topics import Refused
from keyx_worker.topics.memory import MemoryBroker
from tests.worker.news import documents, new_word

# FUZZ_FACTOR=100 makes a long run of the property tests.
FACTOR = int(os.environ.get("FUZZ_FACTOR", "1"))
LOG, SNAPSHOTS = "g-statistics", "g-snapshots"


@cache
def tagger():
    return Tagger("tfidf")


def stories(start, end):
    """Of one word and no id, so that only their positions can tell them from repeats."""
    return tagger().stories(Document("", new_word(number), "en") for number in range(start, end))


def positions(start, end, partition=0):
    return [("topic-id", partition, offset) for offset in range(start, end)]


def counted(*ranges, half_life=20_000):
    statistics = Statistics(half_life)
    for start, end in ranges:
        statistics.add(stories(start, end))
    return statistics.digest()


class Follower(SharedStatistics):
    def __init__(self, broker, half_life=None):
        super().__init__(half_life, Metrics().sharing, broker.connect)
        self.reconnect(broker)

    def reconnect(self, broker):
        topics = broker.connect()
        self.attach(topics, create_statistics_topics(topics, "g"))
        self.follow(10)

    def add(self, start, end):
        self.append(stories(start, end), positions(start, end))
        self.follow(10)
        return self

    def metric(self, name, **labels):
        self.report()
        return self._metrics.registry.get_sample_value(name, labels)

    @property
    def digest(self):
        return self.summary()["digest"]


@pytest.fixture
def broker(monkeypatch):
    monkeypatch.setattr(snapshots, "CHUNK_BYTES", 1000)
    return MemoryBroker()


def held(broker, name):
    return broker.log(broker.topics[name], 0).messages


def put(broker, name, key, value):
    writer = broker.connect().writer()
    writer.send(broker.topics[name], [Outgoing(key, value)])
    writer.flush()


def test_overlapping_records_count_each_position_once(broker):
    follower = Follower(broker).add(0, 10).add(5, 20).add(0, 3)
    follower.append(stories(18, 30), positions(18, 22) + positions(0, 8, partition=1))
    follower.follow(10)
    assert follower.digest == counted((0, 30)) == Follower(broker).digest


def test_records_are_split_to_fit_and_a_story_too_large_for_any_is_reported(broker):
    broker.connect().create(LOG, 1, {"max.message.bytes": "4000"})
    follower = Follower(broker).add(0, 100)
    assert len(held(broker, LOG)) > 3 and follower.digest == counted((0, 100))
    long = msgspec.structs.replace(documents([1])[0], text=" ".join(doc.text for doc in documents(range(200))))
    follower.append(tagger().stories([long, *documents([1000])]), positions(100, 102))
    follower.follow(10)
    assert (follower.table.statistics.stories, follower.metric("keyx_statistics_uncounted_total")) == (101, 1)


def test_replicas_that_start_together_take_the_half_life_of_the_first_story(broker):
    first, second = Follower(broker, 500), Follower(broker, 0)
    first.append(stories(0, 5), positions(0, 5))
    second.add(5, 10)
    first.follow(10)
    assert first.digest == second.digest == counted((0, 10), half_life=500)
    assert read_table(broker.connect, "g").statistics.half_life == 500
    with pytest.raises(SettingError, match="--half-life is 0, but the group's statistics have 500"):
        Follower(broker, 0).check_half_life()


def test_a_snapshot_keeps_the_marks(broker):
    Follower(broker).add(0, 10).snapshot().join()
    broker.expire(LOG, 1)
    assert Follower(broker).add(5, 15).digest == counted((0, 15))


def test_a_snapshot_is_due_by_stories_and_only_when_something_is_new(broker):
    follower = Follower(broker).add(0, 10)
    assert follower.snapshot_is_due(10) and not follower.snapshot_is_due(11)
    follower.snapshot().join()
    assert not follower.snapshot_is_due(0)


@pytest.mark.parametrize("harm", ["half written", "chunk changed", "chunk lost", "manifest changed"])
def test_a_bad_snapshot_is_passed_over_for_the_one_before(broker, harm):
    follower = Follower(broker).add(0, 10)
    follower.snapshot().join()
    follower.add(10, 20).snapshot().join()
    broker.expire(LOG, 1)
    messages = held(broker, SNAPSHOTS)
    if harm == "half written":
        del messages[-2:]
    else:
        target = messages[-1 if harm == "manifest changed" else -2]
        target.value = None if harm == "chunk lost" else target.value[:-1] + bytes([target.value[-1] ^ 1])
    fresh = Follower(broker)
    assert fresh.digest == follower.digest and fresh.metric("keyx_restore_snapshot_offset") == 1
    assert fresh.metric("keyx_statistics_damaged_total", kind="snapshot") == (harm != "half written")


def test_a_replica_that_fell_behind_the_log_resumes_from_a_snapshot_past_the_hole(broker):
    slow, quick = Follower(broker).add(0, 5), Follower(broker).add(5, 10).add(10, 15)
    quick.snapshot().join()
    quick.add(15, 20)
    broker.expire(LOG, 2)
    slow.follow(10)
    assert slow.digest == counted((0, 20))
    assert (slow.metric("keyx_statistics_holes_total"), slow.metric("keyx_statistics_missing_records")) == (1, 0)


def test_a_hole_that_no_snapshot_covers_is_reported_and_then_healed_by_a_replica_that_read_it(broker, caplog):
    whole = Follower(broker).add(0, 5)
    whole.snapshot().join()
    whole.add(5, 10).add(10, 15).add(15, 20)
    broker.expire(LOG, 3)
    fresh = Follower(broker)
    assert fresh.digest == counted((0, 5), (15, 20)) and "Offsets 1 to 2 of topic g-statistics are gone" in caplog.text
    assert (fresh.metric("keyx_statistics_holes_total"), fresh.metric("keyx_statistics_missing_records")) == (1, 2)
    for follower in (fresh, whole) * 4:
        follower.follow(10)
        follower.heal()
        follower.wait_for_snapshot()
        follower.follow(10)
    assert fresh.summary() == whole.summary() and fresh.digest == counted((0, 20))


def test_a_log_made_again_starts_the_statistics_anew(broker):
    follower = Follower(broker).add(0, 5)
    follower.snapshot().join()
    broker.connect().delete(LOG)
    follower.reconnect(broker)
    assert follower.add(5, 10).digest == counted((5, 10)) == Follower(broker).digest


def test_a_damaged_record_is_skipped_by_all_and_a_newer_one_is_refused(broker):
    follower = Follower(broker).add(0, 5)
    put(broker, LOG, None, b"someone else's message")
    put(broker, LOG, b"key", None)
    assert follower.add(5, 10).digest == counted((0, 10))
    assert follower.metric("keyx_statistics_damaged_total", kind="record") == 2
    put(broker, LOG, None, envelope.pack(RecordHead(0, 0, []), version=3))
    with pytest.raises(NewerFormatError, match=r"offset 4 of topic g-statistics.*format 3"):
        follower.follow(10)


def test_a_head_or_a_key_that_is_nested_without_end_is_damage(broker):
    follower = Follower(broker).add(0, 5)
    nested = b"\x91" * 100_000 + b"\0"
    put(broker, LOG, None, envelope.pack(msgspec.Raw(b"\x94\0\0\x90" + nested)))
    put(broker, LOG, b"charter " + b'{"a":' * 100_000, Table(Statistics()).encode())
    put(broker, SNAPSHOTS, snapshots.MANIFEST_KEY, envelope.pack(msgspec.Raw(b"\x81\xa1a" + nested)))
    assert follower.add(5, 10).digest == Follower(broker).digest == counted((0, 10))
    assert follower.metric("keyx_statistics_damaged_total", kind="record") == 2


def test_a_newer_snapshot_is_refused(broker):
    Follower(broker)
    put(broker, SNAPSHOTS, snapshots.MANIFEST_KEY, envelope.pack(RecordHead(0, 0, []), version=7))
    with pytest.raises(NewerFormatError, match=r"g-snapshots.*format 7"):
        Follower(broker)


def test_seeding_reaches_running_and_later_replicas(broker):
    with pytest.raises(Refused, match="Group g has no statistics"):
        read_table(broker.connect, "g")
    running = Follower(broker)
    table = seed(broker.connect, "g", [stories(0, 5), stories(0, 0), stories(5, 10)], half_life=0)
    running.follow(10)
    assert table.statistics.digest() == running.digest == Follower(broker).digest == counted((0, 10), half_life=0)


edits = st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 3), st.binary(max_size=3)), min_size=1, max_size=4)


def edited(data, changes):
    data = bytearray(data)
    for place, length, replacement in changes:
        place %= len(data) + 1
        data[place : place + length] = replacement
    return bytes(data)


def resealed(record):
    """With a good checksum, the damage reaches the parser and the kernels."""
    return envelope._SEAL.pack(b"keyx", envelope.crc32c(record[8:])) + record[8:]


@cache
def fuzzed_table():
    return Table(Statistics())


@pytest.mark.properties
@settings(max_examples=300 * FACTOR)
@given(edits, st.booleans())
def test_a_damaged_record_changes_nothing_or_counts_no_more_than_it_holds(changes, reseal):
    table = fuzzed_table()
    table.marks.clear()
    record = table.encode(stories(0, 2), positions(0, 2))
    damaged, before = edited(record, changes), table.statistics.stories
    try:
        table.apply(resealed(damaged) if reseal else damaged)
    except FormatError as error:
        assert reseal or not isinstance(error, NewerFormatError)
        assert (table.marks, table.statistics.stories) == ({}, before)
    else:
        assert (reseal or damaged == record) and table.statistics.stories - before <= 2


@cache
def snapshotted():
    broker = MemoryBroker()
    follower = Follower(broker).add(0, 10)
    follower.snapshot().join()
    return broker, follower.add(10, 15).digest


@pytest.mark.properties
@settings(max_examples=25 * FACTOR)
@given(st.integers(0, 100), edits)
def test_a_damaged_snapshot_never_changes_what_is_restored(which, changes):
    broker, digest = snapshotted()
    messages = held(broker, SNAPSHOTS)
    target = messages[which % len(messages)]
    original, target.value = target.value, edited(target.value, changes)
    try:
        assert Follower(broker).digest == digest
    finally:
        target.value = original
