"""From the bytes of a fetch to Messages. What cannot be read comes out as one Unreadable, and reading goes on.

The formats are in Kafka's documentation, under "Message Format".
"""

import struct
import zlib
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from crc32c import crc32c
from kafka.record.util import decode_varint

from keyx_worker.messages.records import Message, Unreadable
from keyx_worker.topics.unpacking import Damaged, OverTheCap, unpack

MAX_HEADERS = 10_000

_FRAME = struct.Struct(">qi")  # An offset, and the length of what follows.
_HEAD = struct.Struct(">qiibIhiqqqhii")
_OLD_HEAD = struct.Struct(">qiIbb")
_INT32, _INT64 = struct.Struct(">i"), struct.Struct(">q")
_FORMAT_AT, _CHECKED_FROM = 16, 21
_CODEC, _APPEND_TIME, _TRANSACTIONAL, _CONTROL = 0x07, 0x08, 0x10, 0x20
# No checksum covers a batch's offset. No log comes near this one, and what follows it still fits in 64 bits.
_LAST_OFFSET = 2**62
_LAST_TIME = 2**63 - 1
_MALFORMED = (ValueError, IndexError, struct.error)


class _Head(NamedTuple):
    offset: int
    length: int
    leader_epoch: int
    format: int
    checksum: int
    attributes: int
    last_delta: int
    first_time: int
    last_time: int
    producer: int
    producer_epoch: int
    sequence: int
    records: int


class Batches:
    """One partition's part of a fetch, from `position` on. Iterating moves `position`, also past markers and gaps.

    `aborted` gives the first offset and the producer of each transaction that was aborted.
    """

    def __init__(
        self, topic: str, partition: int, position: int, data: bytes, aborted: Iterable[tuple[int, int]] = ()
    ) -> None:
        self.position = position
        self.leader_epoch = -1
        self._place = topic, partition
        self._data = data
        self._aborts_ahead = sorted(aborted, reverse=True)
        self._aborting: set[int] = set()

    def __iter__(self) -> Iterator[Message]:
        frames = list(_frames(self._data))
        for batch, following in zip_longest(frames, frames[1:]):
            is_old = len(batch) < _HEAD.size or batch[_FORMAT_AT] < 2
            try:
                if _FRAME.unpack_from(batch)[0] > _LAST_OFFSET:
                    raise Damaged("its offset is wrong")
                for message in self._read_old(batch) if is_old else self._read(batch):
                    if message.offset >= self.position:
                        self.position = message.offset + 1
                        yield message
            except _MALFORMED as error:
                if unreadable := self._set_aside(batch, is_old, following, error):
                    yield unreadable
                    return  # Its length may be wrong too. The broker knows where the next batch begins.

    def _read(self, batch: memoryview) -> Iterator[Message]:
        head = _Head(*_HEAD.unpack_from(batch))
        is_aborted = self._is_aborted(head)
        if crc32c(batch[_CHECKED_FROM:]) != head.checksum:
            raise Damaged("its checksum is wrong")
        if not is_aborted and not head.attributes & _CONTROL:
            self.leader_epoch = head.leader_epoch
            yield from _records(*self._place, head, unpack(head.attributes & _CODEC, bytes(batch[_HEAD.size :])))
        self.leader_epoch = head.leader_epoch
        self.position = max(self.position, head.offset + head.last_delta + 1)

    def _is_aborted(self, head: _Head) -> bool:
        while self._aborts_ahead and self._aborts_ahead[-1][0] <= head.offset:
            self._aborting.add(self._aborts_ahead.pop()[1])
        if head.attributes & _CONTROL:
            # B7: compaction may have emptied the marker. Only an abort can end an aborted transaction.
            self._aborting.discard(head.producer)
        return bool(head.attributes & _TRANSACTIONAL) and head.producer in self._aborting

    def _read_old(self, batch: memoryview) -> Iterator[Message]:
        """Formats 0 and 1, in which a compressed batch is one message that holds others, and has the last's offset."""
        outer, attributes = _old_message(*self._place, batch)
        if not attributes & _CODEC:
            yield outer
            return
        data = unpack(attributes & _CODEC, outer.value or b"")
        last = max(_FRAME.unpack_from(frame)[0] for frame in _frames(data))
        for frame in _frames(data):
            message, _ = _old_message(*self._place, frame)
            message.offset += outer.offset - last
            if attributes & _APPEND_TIME:
                message.timestamp = outer.timestamp
            yield message

    def _set_aside(
        self, batch: memoryview, is_old: bool, following: memoryview | None, error: Exception
    ) -> Unreadable | None:
        """None for a batch that was set aside before, and that the broker sends again."""
        first, last = self.position, _FRAME.unpack_from(batch)[0]
        if not is_old:
            head = _Head(*_HEAD.unpack_from(batch))
            first = max(first, head.offset)
            # The damage may be in the last offset itself, and to believe that could skip sound batches.
            if head.last_delta == head.records - 1 or crc32c(batch[_CHECKED_FROM:]) == head.checksum:
                last += head.last_delta
            elif following is not None:
                last = _FRAME.unpack_from(following)[0] - 1
        if last < first and following is not None:
            return None
        last = max(first, last)
        if last > _LAST_OFFSET:
            first = last = self.position
        self.position = last + 1
        reason = "batch_too_large" if isinstance(error, OverTheCap) else "batch_damaged"
        cause = error if isinstance(error, OverTheCap | Damaged) else "its records are malformed"
        problem = f"the batch of offsets {first} to {last} cannot be read: {cause}"
        return Unreadable(*self._place, first, -1, None, bytes(batch), (), last, reason, problem)


def _frames(data: bytes) -> Iterator[memoryview]:
    """The whole ones. A fetch may end in the middle of a batch."""
    view, at = memoryview(data), 0
    while at + _FRAME.size <= len(view):
        end = at + _FRAME.size + _FRAME.unpack_from(view, at)[1]
        if not at + _OLD_HEAD.size <= end <= len(view):
            return
        yield view[at:end]
        at = end


def _records(topic: str, partition: int, head: _Head, data: bytes) -> Iterator[Message]:
    first_offset, first_time, last_delta, at = head.offset, head.first_time, head.last_delta, 0
    append_time = head.last_time if head.attributes & _APPEND_TIME else 0
    for _ in range(head.records):
        length, at = decode_varint(data, at)
        end = at + length
        time_delta, at = decode_varint(data, at + 1)
        delta, at = decode_varint(data, at)
        key, at = _sized_bytes(data, at)
        value, at = _sized_bytes(data, at)
        count, at = decode_varint(data, at)
        if not (at <= end <= len(data) and 0 <= delta <= last_delta):
            raise Damaged("its records are malformed")
        offset, timestamp = first_offset + delta, append_time or first_time + time_delta
        if abs(timestamp) > _LAST_TIME:
            timestamp = -1
        if count > MAX_HEADERS:
            problem = f"the message has more than {MAX_HEADERS:,} headers"
            yield Unreadable(topic, partition, offset, timestamp, key, value, (), offset, "too_large", problem)
        else:
            yield Message(topic, partition, offset, timestamp, key, value, _headers(data, at, count) if count else ())
        at = end


def _headers(data: bytes, at: int, count: int) -> list[tuple[str, bytes | None]]:
    headers = []
    for _ in range(count):
        name, at = _sized_bytes(data, at)
        content, at = _sized_bytes(data, at)
        # B6: brokers accept a name that is not UTF-8, and the client could never read past it.
        headers.append(((name or b"").decode(errors="replace"), content))
    return headers


def _sized_bytes(data: bytes, at: int) -> tuple[bytes | None, int]:
    size, at = decode_varint(data, at)
    return (None, at) if size < 0 else (data[at : at + size], at + size)


def _old_message(topic: str, partition: int, frame: memoryview) -> tuple[Message, int]:
    offset, _length, checksum, has_time, attributes = _OLD_HEAD.unpack_from(frame)
    if zlib.crc32(frame[_FORMAT_AT:]) != checksum:
        raise Damaged("its checksum is wrong")
    timestamp = _INT64.unpack_from(frame, _OLD_HEAD.size)[0] if has_time else -1
    key, at = _old_sized_bytes(frame, _OLD_HEAD.size + (_INT64.size if has_time else 0))
    value, _ = _old_sized_bytes(frame, at)
    return Message(topic, partition, offset, timestamp, key, value), attributes


def _old_sized_bytes(frame: memoryview, at: int) -> tuple[bytes | None, int]:
    size, at = _INT32.unpack_from(frame, at)[0], at + _INT32.size
    return (None, at) if size < 0 else (bytes(frame[at : at + size]), at + size)
