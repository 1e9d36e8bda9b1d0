"""Sending dead letters back, each once.

A compacted topic holds a receipt for each letter that was sent. The two are written in one transaction, so neither a
crash nor a second run repeats one. Unlike a group's offsets, receipts never expire, and let reasons be taken apart.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from itertools import chain
from typing import TypeAlias, cast

from keyx_worker.messages.dead_letters import Letter, read_letter
from keyx_worker.messages.records import Message, Outgoing, Unreadable
from keyx_worker.topics import Refused, Topic, Topics, Transactions
from keyx_worker.topics.checks import allowing, existing
from keyx_worker.topics.sweep import sweep

OUTCOMES = SENT, EARLIER, SUPERSEDED, IMPOSSIBLE = "sent", "sent_before", "superseded", "cannot_be_sent"
RAW_BATCHES = ("batch_damaged", "batch_too_large")

Story: TypeAlias = tuple[str, int, bytes | None]  # A topic, a partition and a key.

# A transaction must end within its timeout, on a slow link too.
_TRANSACTION_BYTES = 1 << 20


class Replay:
    """`counts` holds the letters by reason, source topic and outcome. `report` is told of each that cannot be sent.

    A letter whose key has a later message would undo that correction or withdrawal. It is sent only with `superseded`.
    """

    def __init__(
        self,
        topics: Topics,
        name: str,
        reasons: Collection[str],
        report: Callable[[Message, str], None],
        superseded: bool = False,
    ) -> None:
        self.counts: Counter[tuple[str, str, str]] = Counter()
        self._topics = topics
        self._letters = allowing(existing(topics, name, "--dead-letter-topic"), "READ")
        self._receipts_name = f"{name}-replayed"
        self._reasons = reasons
        self._report = report
        self._sends_superseded = superseded
        self._source = cache(topics.describe)

    def dry_run(self) -> None:
        """Count what `run` would do. Writes nothing."""
        self._take(self._topics.describe(self._receipts_name), lambda _: None)

    def run(self) -> None:
        """Letters that come meanwhile, as those that fail again do, are left for the next run."""
        name = self._receipts_name
        receipts = self._topics.describe(name) or self._topics.create(name, 1, {"cleanup.policy": "compact"})
        if not receipts.compacted and "DESCRIBE_CONFIGS" in (receipts.allowed or ()):
            raise Refused(f"Topic {name} would forget which letters were sent: set cleanup.policy=compact")
        # Before the receipts are read: this settles a run that died, and stops one that is still going.
        transactions = self._topics.transactions(name)
        self._take(receipts, lambda letters: self._send(letters, transactions, receipts))

    def _take(self, receipts: Topic | None, send: Callable[[list[Letter]], None]) -> None:
        done = self._read_receipts(receipts) if receipts else set()
        newest = {} if self._sends_superseded else self._newest_offsets(done)
        for messages in sweep(self._topics, self._letters):
            due, size = [], 0
            for message in messages:
                if letter := self._due(message, done, newest):
                    due.append(letter)
                    size += letter.original.size()
                if due and (size >= _TRANSACTION_BYTES or message is messages[-1]):
                    send(due)
                    self.counts.update((letter.reason, letter.topic, SENT) for letter in due)
                    due, size = [], 0

    def _read_receipts(self, receipts: Topic) -> set[bytes | None]:
        done: set[bytes | None] = set()
        for messages in sweep(self._topics, receipts):
            if any(isinstance(message, Unreadable) for message in messages):
                raise Refused(f"Topic {receipts.name} is damaged, so it is unknown which letters were sent")
            done.update(message.key for message in messages)
        return done

    def _newest_offsets(self, done: set[bytes | None]) -> dict[Story, int]:
        """Where the latest message of each story stands, for the stories that have a letter waiting."""
        newest: dict[Story, int] = {}
        starts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        for letter in filter(None, map(read_letter, chain.from_iterable(sweep(self._topics, self._letters)))):
            is_waiting = self._is_wanted(letter) and _receipt(letter) not in done and not self._obstacle(letter)
            if is_waiting and (key := letter.original.key):
                newest[letter.topic, letter.partition, key] = -1
                earliest = starts[letter.topic].get(letter.partition, letter.offset)
                starts[letter.topic][letter.partition] = min(earliest, letter.offset)
        for name, offsets in starts.items():
            source = allowing(cast(Topic, self._source(name)), "READ")
            for message in chain.from_iterable(sweep(self._topics, source, starts=offsets)):
                if (story := (name, message.partition, message.key)) in newest:
                    newest[story] = message.offset
        return newest

    def _is_wanted(self, letter: Letter) -> bool:
        return not self._reasons or letter.reason in self._reasons

    def _due(self, message: Message, done: set[bytes | None], newest: Mapping[Story, int]) -> Letter | None:
        letter = read_letter(message)
        if letter is None:
            problem = message.problem if isinstance(message, Unreadable) else "it has no headers that name its source"
            if not self._reasons:
                self.counts["unknown", "", IMPOSSIBLE] += 1
                self._report(message, problem)
        elif self._is_wanted(letter):
            story = letter.topic, letter.partition, letter.original.key
            if (receipt := _receipt(letter)) in done:
                self.counts[letter.reason, letter.topic, EARLIER] += 1
            elif obstacle := self._obstacle(letter):
                self.counts[letter.reason, letter.topic, IMPOSSIBLE] += 1
                self._report(message, f"{obstacle} (from {letter.topic}/{letter.partition}, offset {letter.offset})")
            elif newest.get(story, -1) > letter.offset:
                self.counts[letter.reason, letter.topic, SUPERSEDED] += 1
            # Any other came after its topic was searched, and waits for the next run.
            elif story in newest or self._sends_superseded or not letter.original.key:
                done.add(receipt)
                return letter
        return None

    def _obstacle(self, letter: Letter) -> str | None:
        if letter.reason in RAW_BATCHES:
            return f"{letter.reason}: it holds a raw batch, not a message"
        if letter.is_cut:
            return "it was cut to fit the dead-letter topic"
        if (source := self._source(letter.topic)) is None:
            return "its topic does not exist"
        if letter.original.size() > source.room:
            return f"it has {letter.original.size():,} bytes, and its topic takes {source.room:,}"
        if source.compacted and letter.original.key is None:
            return "it has no key, and its topic is compacted"
        return None

    def _send(self, letters: Iterable[Letter], transactions: Transactions, receipts: Topic) -> None:
        placed: defaultdict[tuple[Topic, int | None], list[Outgoing]] = defaultdict(list)
        for letter in letters:
            source = cast(Topic, self._source(letter.topic))
            # In its own partition it stays in order with the story's later versions, however the sender placed them.
            placed[source, letter.partition if letter.partition < source.partitions else None].append(letter.original)
            placed[receipts, 0].append(Outgoing(_receipt(letter), b"sent"))
        transactions.begin()
        for (topic, partition), messages in placed.items():
            transactions.send(topic, messages, partition)
        transactions.commit()


def _receipt(letter: Letter) -> bytes:
    """Equal for a letter that the worker wrote twice. The content tells apart topics that had one name."""
    digest = hashlib.blake2b(repr((letter.topic, letter.partition, letter.offset, letter.original.key)).encode())
    digest.update(letter.original.value or b"")
    return digest.hexdigest()[:32].encode()
