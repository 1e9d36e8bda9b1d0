"""Snapshots of the table in a one-partition topic: chunks under a unique key, then a manifest.

A snapshot exists once its manifest does, so two writers, or one that dies halfway, spoil nothing.
"""

import logging
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec
from crc32c import crc32c

from keyx_stream import Statistics
from keyx_stream.errors import FormatError, NewerFormatError
from keyx_stream.files import envelope
from keyx_worker.allocator import give_back_free_memory
from keyx_worker.messages.records import Message, Outgoing, Unreadable
from keyx_worker.sharing.charter import Charter
from keyx_worker.sharing.table import Count, Table
from keyx_worker.topics import OutOfRange, Reader, Topic, Topics, Writer
from keyx_worker.topics.pace import Pace

log = logging.getLogger(__name__)

MANIFEST_KEY = b"manifest"
CHUNK_BYTES = 512 * 1024

_FIRST_CHUNK_BYTES = 64 * 1024
_SCAN_STEP = 8


class Manifest(msgspec.Struct):
    """The chunks have `key`, and lie in the snapshot topic from `first_chunk` on. The rest describes the Table."""

    key: bytes
    first_chunk: Count
    size: Count
    checksum: int
    log_id: str
    offset: Count
    missing: Count
    marks: dict[str, Count]
    charter: Charter | None = None


_decoder = msgspec.msgpack.Decoder(Manifest)


def readable_value(message: Message) -> bytes | None:
    """Raises FormatError for what stands for a bad batch."""
    if isinstance(message, Unreadable):
        raise FormatError(message.problem)
    return message.value


class Snapshot:
    """A table as it stands now, packed. `write` may then run on any thread while the table moves on."""

    def __init__(self, table: Table, log_id: str, charter: Charter | None) -> None:
        give_back_free_memory()  # A snapshot is the peak of a worker's memory.
        self._data = data = table.statistics.to_bytes()
        self.summary = {"offset": table.offset, "stories": table.statistics.stories}
        key, marks = uuid.uuid4().hex.encode(), dict(table.marks)
        self._manifest = Manifest(key, 0, len(data), crc32c(data), log_id, table.offset, table.missing, marks, charter)

    def write(self, topics: Topics, topic: Topic) -> None:
        writer, manifest, start = topics.writer(), self._manifest, 0
        pace = Pace(_FIRST_CHUNK_BYTES, min(CHUNK_BYTES, topic.max_message_bytes // 2), topics.timeout / 8)
        while start < manifest.size:
            # One at a time, so that the client never holds a second copy of the whole.
            chunk, began = self._data[start : start + pace.size], time.monotonic()
            writer.send(topic, [Outgoing(manifest.key, chunk)], partition=0)
            end = writer.flush()
            pace.note(len(chunk), time.monotonic() - began)
            if not start:
                manifest.first_chunk = max(end - 1, 0)
            start += len(chunk)
        self._finish(writer, topic)

    def _finish(self, writer: Writer, topic: Topic) -> None:
        writer.send(topic, [Outgoing(MANIFEST_KEY, envelope.pack(self._manifest))], partition=0)
        writer.flush()


class SnapshotReader:
    """Reads the snapshots that the topic held when this was made. Damaged ones are logged and passed over."""

    def __init__(
        self, reader: Reader, topic: Topic, on_damage: Callable[[], None], on_progress: Callable[[], None]
    ) -> None:
        self._reader = reader
        self._topic = topic
        self._on_damage = on_damage
        self._on_progress = on_progress
        self._start, self.end = reader.bounds()

    def manifests(self, since: int = 0) -> Iterator[tuple[int, Manifest]]:
        """Each manifest from offset `since` on, with its offset, newest first."""
        floor = max(since, self._start)
        for end in range(self.end, floor, -_SCAN_STEP):
            found = [
                message
                for message in self._read(max(end - _SCAN_STEP, floor), end)
                if message.key == MANIFEST_KEY or isinstance(message, Unreadable)
            ]
            for message in reversed(found):
                try:
                    yield message.offset, envelope.unpack(readable_value(message), _decoder)[0]
                except FormatError as error:
                    self._pass_over(message.offset, error)

    def load(self, offset: int, manifest: Manifest) -> Table | None:
        data = bytearray()
        for message in self._read(manifest.first_chunk, offset):
            if message.key == manifest.key:
                data += message.value or b""
        try:
            if (len(data), crc32c(data)) != (manifest.size, manifest.checksum):
                raise FormatError("its chunks are damaged or have expired")
            return Table(Statistics.from_bytes(memoryview(data)), manifest.offset, manifest.missing, manifest.marks)
        except FormatError as error:
            self._pass_over(offset, error)
            return None

    def _pass_over(self, offset: int, error: FormatError) -> None:
        place = f"snapshot at offset {offset} of topic {self._topic.name}"
        if isinstance(error, NewerFormatError):
            raise NewerFormatError(f"Cannot read the {place}: {error}")
        # As text: a handler that keeps records would keep the traceback, and a whole table with it.
        log.warning("Passing over the %s: %s", place, str(error))
        self._on_damage()

    def _read(self, start: int, end: int) -> Iterator[Message]:
        self._reader.seek(start)
        with suppress(OutOfRange):
            while self._reader.position() < end:
                self._on_progress()
                yield from (message for message in self._reader.read(0.5) if message.offset < end)
