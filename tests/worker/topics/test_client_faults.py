"""The faults of kafka-python 3.0.13 that docs/guarantees.md lists, on a real broker.

Each test shows the fault in the bare client, then that ours is safe. When an upgrade mends one, its first half fails,
and its guard can go.
"""

import random
import threading
from contextlib import closing

import pytest
from kafka import KafkaConsumer, KafkaProducer, TopicPartition, errors
from kafka.structs import ConsumerGroupMetadata, OffsetAndMetadata

from keyx_worker.messages.records import Outgoing
from keyx_worker.topics import GroupEvents, Interrupted, client, guards
from keyx_worker.topics.connection import Connection
from tests.worker.outside import Outside, unique, until

TOO_LARGE = random.Random(0).randbytes(3000)
NO_EVENTS = GroupEvents(lambda held: None, lambda *gap: None)


@pytest.fixture(scope="module")
def cluster(new_cluster):
    """These tests stop their broker. It delays a new group's first join, which brings B5 out."""
    with new_cluster(properties={"group.initial.rebalance.delay.ms": 300}) as cluster:
        yield cluster


class Scene:
    """An input with one message, an output, and clients of both kinds."""

    def __init__(self, cluster, stack):
        self.brokers, self._stack = cluster.brokers, stack
        self.outside = Outside(cluster.brokers)
        self.source = self.outside.create(unique("in"), 2)
        self.target = self.outside.create(unique("out"), max_message_bytes=2000)
        self.outside.write(self.source, [{"value": b"in", "partition": 0}])
        self.group = unique("group")
        self.connection = Connection(cluster.brokers, session_timeout=3)

    def bare_producer(self, **settings):
        producer = KafkaProducer(bootstrap_servers=self.brokers, reconnect_backoff_max_ms=200, **settings)
        self._stack.callback(guards.discard, producer)
        return producer

    def bare_transaction(self, **settings):
        producer = self.bare_producer(transactional_id=unique("bare"), **settings)
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(self.target, b"first").get(30)
        return producer

    def bare_consumer(self, *topics, **settings):
        consumer = KafkaConsumer(*topics, bootstrap_servers=self.brokers, auto_offset_reset="earliest", **settings)
        return self._stack.enter_context(closing(consumer))

    def offsets(self, partition=0):
        return {TopicPartition(self.source, partition): OffsetAndMetadata(1)}

    def member(self, exactly_once=True):
        """Ours, on a new connection, as the loop makes after any error."""
        if hasattr(self, "topics"):
            self.topics.close()
        self.topics = self._stack.enter_context(closing(self.connection.connect()))
        self.output = self.topics.describe(self.target)
        ids = {self.source: self.topics.describe(self.source).id}
        return self.topics.join(self.group, ids, exactly_once, NO_EVENTS)

    def mid_batch(self, value=b"ours", exactly_once=True):
        member = self.member(exactly_once)
        until(lambda: member.poll(10, 0.1), pause=0)
        member.send(self.output, [Outgoing(None, value)])
        return member

    def committed(self, group=None):
        return self.outside.commits(group or self.group, self.source)[0]

    def published(self):
        return [message.value() for message in self.outside.read(self.target)]


@pytest.fixture
def scene(cluster, stack):
    return Scene(cluster, stack)


def test_b1_a_request_due_while_the_coordinator_is_away_is_dropped(scene, cluster):
    bare, mended, member = scene.bare_transaction(), scene.bare_transaction(), scene.mid_batch()
    guards.mend_sending(mended)
    member.flush()
    cluster.kill(1)
    try:
        until(lambda: not any(producer._sender._client._manager._conns for producer in (bare, mended)))
        commits = [threading.Thread(target=producer.commit_transaction, daemon=True) for producer in (bare, mended)]
        for commit in commits:
            commit.start()
        with pytest.raises(Interrupted, match="did not answer"):
            member.commit()
    finally:
        cluster.start(1)
    until(lambda: not commits[1].is_alive())
    commits[0].join(2)
    assert commits[0].is_alive()


def test_b2_a_commit_reports_success_after_an_out_of_order_sequence(scene):
    bare = scene.bare_transaction()
    with pytest.raises(errors.MessageSizeTooLargeError):
        bare.send(scene.target, TOO_LARGE).get(30)
    bare.abort_transaction()
    bare.begin_transaction()
    bare.send(scene.target, b"lost")
    bare.commit_transaction()
    assert scene.published() == []

    with pytest.raises(Interrupted, match="MessageSizeTooLarge"):
        scene.mid_batch(TOO_LARGE).commit()
    scene.mid_batch().commit()
    assert scene.published() == [b"ours"]


def test_b3_offsets_are_committed_without_output_that_expired(scene):
    bare, member = scene.bare_transaction(request_timeout_ms=1000, delivery_timeout_ms=1000), scene.mid_batch()
    member.flush()
    scene.outside.delete(scene.target)
    lost = bare.send(scene.target, b"lost")
    member.send(scene.output, [Outgoing(None, b"lost")])
    bare.flush()
    bare.send_offsets_to_transaction(scene.offsets(), "bare-b3")
    bare.commit_transaction()
    assert lost.failed() and until(lambda: scene.committed("bare-b3"))

    with pytest.raises(Interrupted):
        member.commit()
    assert scene.committed() == 0


def test_b4_offsets_refused_for_an_old_generation_go_with_the_next_transaction(scene):
    consumer = scene.bare_consumer(scene.source, group_id="bare-b4", enable_auto_commit=False)
    until(lambda: consumer.poll(5000))
    bare, current = scene.bare_transaction(), consumer.group_metadata()
    with pytest.raises(errors.CommitFailedError):
        bare.send_offsets_to_transaction(scene.offsets(0), ConsumerGroupMetadata("bare-b4", 99, current.member_id))
    bare.abort_transaction()
    bare.begin_transaction()
    bare.send_offsets_to_transaction(scene.offsets(1), current)
    bare.commit_transaction()
    assert until(lambda: scene.committed("bare-b4"))

    scene.connection = Connection(scene.brokers, kafka_options={"max_poll_interval_ms": "1000"})
    expelled = scene.mid_batch()
    until(lambda: not scene.outside.group(scene.group).members)
    with pytest.raises(Interrupted, match="CommitFailed"):
        expelled.commit()
    scene.mid_batch(b"again").commit()
    assert scene.published() == [b"again"]


def test_b5_a_join_that_ends_between_polls_is_thrown_away(scene):
    consumer = scene.bare_consumer(scene.source, group_id="bare-b5")
    member = scene.member()
    received = []

    def turn():
        consumer.poll(0)
        received.extend(member.poll(10, 0))
        return consumer.group_metadata().generation_id >= 4 and received

    until(turn, pause=0.2)
    assert not consumer.assignment()


def test_b6_a_header_name_that_is_not_utf8_stops_the_partition(scene):
    class Latin1(str):
        def encode(self, *_):
            return super().encode("latin-1")

    scene.bare_producer().send(scene.source, b"odd", headers=[(Latin1("é"), b"1")], partition=1).get(30)
    consumer = scene.bare_consumer()
    consumer.assign([TopicPartition(scene.source, 1)])
    with pytest.raises(errors.CorruptRecordError):
        until(lambda: consumer.poll(100))

    member = scene.member()
    assert until(lambda: [m.headers for m in member.poll(10, 0.1) if m.value == b"odd"]) == [[("\ufffd", b"1")]]


def test_b7_compaction_leaves_a_control_batch_that_stops_the_partition(scene):
    eager = {"cleanup_policy": "compact", "segment_ms": 1, "delete_retention_ms": 0, "min_cleanable_dirty_ratio": 0}
    scene.source = scene.outside.create(unique("compacted"), **eager)
    producer = scene.outside.producer(transactional_id=scene.source)
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(scene.source, b"old", b"story")
    producer.flush()
    # This aborts under a new epoch. The cleaner keeps that marker's batch, empty, to remember the epoch.
    scene.outside.producer(transactional_id=scene.source).init_transactions()

    def stops_the_bare_client():
        scene.outside.write(scene.source, [{"key": b"story", "value": b"new"}])
        consumer = KafkaConsumer(
            bootstrap_servers=scene.brokers, auto_offset_reset="earliest", isolation_level="read_committed"
        )
        with closing(consumer):
            consumer.assign([TopicPartition(scene.source, 0)])
            try:
                consumer.poll(2000)
            except RuntimeError:
                return True

    until(stops_the_bare_client, pause=0.5)
    member = scene.member()
    assert until(lambda: member.poll(10, 0.1))[0].value == b"new"


def test_b8_after_a_request_times_out_the_outcome_is_unknown(scene, cluster):
    bare, member = scene.bare_transaction(request_timeout_ms=1000), scene.mid_batch()
    member.flush()
    with cluster.frozen(1):
        with pytest.raises(Interrupted):
            member.commit()
        with pytest.raises(errors.KafkaError):
            bare.commit_transaction()
    with pytest.raises(errors.KafkaError):
        bare.abort_transaction()

    scene.mid_batch(b"again").commit()
    assert [value for value in scene.published() if value != b"first"] == [b"again"]


def test_b9_one_refused_record_ends_an_idempotent_producer(scene):
    bare = scene.bare_producer()
    for value in (TOO_LARGE, b"small"):
        with pytest.raises(errors.KafkaError):
            bare.send(scene.target, value).get(30)

    with pytest.raises(Interrupted):
        scene.mid_batch(TOO_LARGE, exactly_once=False).commit()
    scene.mid_batch(exactly_once=False).commit()
    assert (scene.published(), scene.committed()) == ([b"ours"], 1)


def test_b10_b11_producers_retry_soon_and_never_linger():
    settings = Connection("127.0.0.1:1").client_settings(KafkaProducer.DEFAULT_CONFIG)
    assert settings["retry_backoff_ms"] <= 20 and settings["linger_ms"] == 0


def test_b12_a_header_without_a_value_cannot_be_sent(scene):
    with pytest.raises(TypeError, match="headers"):
        scene.bare_producer().send(scene.target, b"bare", headers=[("flag", None)])

    member = scene.member(exactly_once=False)
    member.send(scene.output, [Outgoing(None, b"ours", [("flag", None)])])
    member.flush()
    assert [message.headers() for message in scene.outside.read(scene.target)] == [[("flag", None)]]


def test_b13_a_client_that_never_closes_is_left_behind(scene, monkeypatch, caplog):
    scene.mid_batch(exactly_once=False)
    is_over = threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr(client, "_CLOSE_SECONDS", 0.1)
        patch.setattr(guards, "discard", lambda producer, discard=guards.discard: is_over.wait() and discard(producer))
        scene.topics.close()
    is_over.set()
    assert "did not close" in caplog.text
    scene.mid_batch(b"again", exactly_once=False).commit()
    assert scene.published()[-1] == b"again"
