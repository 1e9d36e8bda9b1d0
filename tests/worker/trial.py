"""Three replicas under a steady feed, and the checks that must hold after any fault."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import msgspec

from keyx_stream import Statistics, Tagger
from keyx_worker.sharing.access import read_table
from keyx_worker.sharing.table import Table
from keyx_worker.topics.connection import Connection
from tests.worker.news import WORDS, article, documents, encoded
from tests.worker.outside import PATIENCE, retried, until
from tests.worker.replicas import Deployment

PARTITIONS = 6
BAD_EVERY = 97
_TICK = 0.25


class Published(msgspec.Struct):
    id: str


@cache
def _value(number):
    return b"{bad" if number % BAD_EVERY == 0 else encoded(article(number))


class Feed:
    """Writes articles 0, 1, 2 ... with their ids as keys. With `transactional`, aborted ones lie between them."""

    def __init__(self, outside, topic, rate, transactional=False):
        self.sent, self._topic, self._rate, self._transactional = 0, topic, rate, transactional
        self._outside, self._failures = outside, []

    def send(self, count):
        for _ in range(count):
            key = b"a%d" % self.sent
            self._producer.produce(self._topic, _value(self.sent), key, on_delivery=self._delivered)
            self.sent += 1
        self._producer.poll(0)

    def start(self):
        settings = {"transactional_id": self._topic} if self._transactional else {}
        self._producer = self._outside.producer(
            compression_type="lz4",
            linger_ms=20,
            topic_metadata_refresh_interval_ms=1000,
            **settings,
        )
        if self._transactional:
            self._producer.init_transactions()
        self._stopping, self._least = threading.Event(), 0
        pool = ThreadPoolExecutor(1)
        self._running = pool.submit(self._run)
        pool.shutdown(wait=False)

    def stop(self, at_least=0):
        """Returns when all is acknowledged."""
        self._least = at_least
        self._stopping.set()
        self._running.result()
        assert self._producer.flush(PATIENCE) == 0 and not self._failures, self._failures[:3]

    def abandon(self):
        self._least = 0
        self._stopping.set()

    def _run(self):
        step = self._send_in_transactions if self._transactional else self.send
        while not self._stopping.wait(_TICK):
            step(int(self._rate * _TICK))
        step(max(self._least - self.sent, 0))

    def _send_in_transactions(self, count):
        self._producer.begin_transaction()
        self._producer.produce(self._topic, encoded(article(self.sent) | {"id": "aborted"}), b"aborted")
        self._producer.flush()
        self._producer.abort_transaction()
        self._producer.begin_transaction()
        self.send(count)
        self._producer.commit_transaction()

    def _delivered(self, error, _message):
        if error:
            self._failures.append(error)


class Trial(Deployment):
    """`lost` numbers the articles that a fault really destroyed, and `uncounted` those whose statistics it did."""

    def __init__(self, outside, folder, delivery, *options, rate, transactional=False, **input_settings):
        # Fading is off so that counts can be compared with those made offline, in another order.
        options = "--delivery", delivery, "--half-life=0", "--threads=2", *options
        super().__init__(outside, folder, *options, partitions=PARTITIONS, **input_settings)
        self.feed = Feed(outside, self.input, rate, transactional)
        self.repeats_allowed = delivery == "at-least-once"
        self.lost, self.uncounted, self.log_is_whole = (), (), True
        self.recoveries = []

    def __exit__(self, *error):
        self.feed.abandon()
        super().__exit__(*error)
        if not any(error):
            for name in (self.input, self.output, self.dead_letters, self.log_topic, self.snapshot_topic):
                retried(lambda name=name: self.outside.delete(name))

    def begin(self, replicas=3):
        for replica in [self.start() for _ in range(replicas)]:
            replica.ready()
        self.feed.start()
        self.settle()
        self.recoveries.clear()

    def settle(self):
        self.balanced()
        self.recover()

    def recover(self):
        """Time the wait for every partition's commit to move."""
        began, before = time.monotonic(), self.outside.commits(self.group, self.input)

        def all_moved():
            now = self.outside.commits(self.group, self.input)
            return all(now.get(partition, 0) not in (0, offset) for partition, offset in before.items())

        until(all_moved, "every partition to move", pause=0.3)
        self.recoveries.append(time.monotonic() - began)

    def sabotaged(self, step, signal="SIGKILL", count=3, options=()):
        return self.start(*options, program=("tests.worker.sabotage",), SABOTAGE=f"{step} {signal} {count}")

    def verify(self, articles):
        """Feed the rest, let the group finish, and check everything. Returns how many results came twice."""
        self.feed.stop(articles)
        self.drained()
        numbers = [number for number in range(self.feed.sent) if number not in self.lost]
        good = [number for number in numbers if number % BAD_EVERY]
        decode = msgspec.json.Decoder(Published).decode
        tagged = Counter(decode(message.value()).id for message in self.outside.read(self.output))
        dead = Counter(message.key().decode() for message in self.outside.read(self.dead_letters))
        assert sorted(tagged.keys() ^ {f"a{number}" for number in good})[:10] == []
        assert sorted(dead.keys() ^ {f"a{number}" for number in numbers if not number % BAD_EVERY})[:10] == []
        repeats = tagged.total() + dead.total() - len(numbers)
        assert repeats == 0 or self.repeats_allowed
        self._verify_statistics([number for number in good if number not in self.uncounted])
        return repeats

    def _verify_statistics(self, numbers):
        summary = self.agreed()
        assert summary["stories"] == len(numbers)
        table = (
            self._replay() if self.log_is_whole else read_table(Connection(self.outside.brokers).connect, self.group)
        )
        assert table.statistics.digest() == summary["digest"]
        offline = Tagger("tfidf", statistics=Statistics(0))
        offline.learn(documents(numbers))
        expected = offline.phrase_frequency(WORDS, "en")
        offline.statistics = table.statistics
        assert offline.phrase_frequency(WORDS, "en") == expected and min(expected[:50]) > 0

    def _replay(self):
        table = Table(Statistics())
        for record in self.outside.read(self.log_topic):
            table.apply(record.value())
        return table
