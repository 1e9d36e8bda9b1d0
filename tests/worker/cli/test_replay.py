import json
from contextlib import closing

import pytest

from keyx_worker.cli.replay import Replay
from keyx_worker.messages.dead_letters import dead_letter
from keyx_worker.messages.records import Message, Unreadable
from keyx_worker.topics import Interrupted, Refused, kafka
from keyx_worker.topics.connection import Connection
from tests.worker.outside import unique
from tests.worker.replicas import Deployment


class Letters:
    def __init__(self, outside):
        self.outside = outside
        self.source, self.topic = outside.create(unique("news"), 3), outside.create(unique("dead"), 2)
        self.command = ["replay", "--brokers", outside.brokers, "--dead-letter-topic", self.topic]

    def message(self, offset, value=b"{bad"):
        return Message(self.source, 2, offset, -1, b"k%d" % offset, value, [("tenant", b"a"), ("flag", None)])

    def add(self, reason, *messages):
        made = [dead_letter(message, reason, "why", 4000) for message in messages]
        self.outside.write(self.topic, [{"key": one.key, "value": one.value, "headers": one.headers} for one in made])

    def returned(self):
        return sorted(message.key() for message in self.outside.read(self.source))


@pytest.fixture
def letters(outside):
    return Letters(outside)


def test_each_letter_goes_back_once_whatever_the_runs_and_reasons(keyx, outside, letters):
    letters.add("not_json", letters.message(0), letters.message(0))
    letters.add("no_text", letters.message(1))
    assert "Would send 2 dead letters" in keyx(*letters.command, "--dry-run").stdout
    assert letters.returned() == [] and not outside.partitions(f"{letters.topic}-replayed")
    assert "Sent 1 dead letter" in keyx(*letters.command, "--reason", "no_text").stdout
    (back,) = outside.read(letters.source)
    assert (back.key(), back.value(), back.partition()) == (b"k1", b"{bad", 2)
    assert back.headers() == [("tenant", b"a"), ("flag", None)]
    assert "Would send 1 dead letter" in keyx(*letters.command, "--dry-run").stdout
    assert [json.loads(keyx(*letters.command, "--json").stdout)["sent"] for _ in range(2)] == [1, 0]
    assert letters.returned() == [b"k0", b"k1"]


def test_letters_that_cannot_go_back_are_reported(keyx, outside, letters):
    letters.add("no_text", letters.message(0, b"x" * 5000), Message("no-such-topic", 0, 0, -1, None, b"{}"))
    for reason in ("batch_damaged", "batch_too_large"):
        letters.add(reason, Unreadable(letters.source, 0, 5, -1, None, b"raw", (), 9, reason, "why"))
    outside.write(letters.topic, [b"of another program"])
    letters.add("not_json", letters.message(1))
    for options in (["--dry-run"], []):
        said = keyx(*letters.command, *options, status=1).stderr
        causes = ("was cut", "does not exist", "batch_damaged: it", "batch_too_large: it", "no headers", "5 dead")
        assert all(cause in said for cause in causes)
    assert letters.returned() == [b"k1"]
    keyx(*letters.command, "--reason", "not_json")


def test_a_run_that_is_overtaken_before_its_commit_repeats_nothing(keyx, outside, letters, monkeypatch):
    letters.add("not_json", letters.message(0))
    commit = kafka._Transactions.commit

    def commit_late(transactions):
        monkeypatch.setattr(kafka._Transactions, "commit", commit)
        transactions.flush()
        assert "Sent 1 dead letter" in keyx(*letters.command).stdout
        commit(transactions)

    monkeypatch.setattr(kafka._Transactions, "commit", commit_late)
    with closing(Connection(outside.brokers).connect()) as topics, pytest.raises((Interrupted, Refused)):
        Replay(topics, letters.topic, (), print).run()
    assert letters.returned() == [b"k0"]


def test_receipts_that_would_expire_are_refused(keyx, outside, letters):
    outside.create(f"{letters.topic}-replayed")
    assert "cleanup.policy=compact" in keyx(*letters.command, status=1).stderr


def test_a_mended_worker_tags_what_it_had_set_aside(keyx, outside, tmp_path):
    with Deployment(outside, tmp_path, partitions=1) as group:
        outside.write(group.input, [b'{"id": "a", "words": "The World Bank will lend to three solar farms."}'])
        first = group.start()
        group.drained()
        first.stop()
        keyx("replay", "--brokers", outside.brokers, "--dead-letter-topic", group.dead_letters)
        group.start("--text-field", "words")
        group.drained()
        assert [result["id"] for result in group.published()] == ["a"]


def test_a_letter_does_not_undo_a_later_correction_or_withdrawal(keyx, outside, letters):
    records = [(b"k0", b"{bad"), (b"k1", b"{bad"), (b"k2", b"{bad"), (b"k0", b'{"text": "Mended"}'), (b"k1", None)]
    outside.write(letters.source, [{"key": key, "value": value, "partition": 2} for key, value in records])
    letters.add("not_json", *map(letters.message, range(3)))
    assert "1 to send, 2 superseded" in keyx(*letters.command, "--dry-run").stdout
    assert "1 sent, 2 superseded" in keyx(*letters.command).stdout
    assert letters.returned() == [b"k0", b"k0", b"k1", b"k1", b"k2", b"k2"]
    assert "2 sent, 1 sent before" in keyx(*letters.command, "--superseded").stdout
