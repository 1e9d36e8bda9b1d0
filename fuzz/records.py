"""Records of the statistics log, through to counting them, and the record batches of a fetch from Kafka."""

import zlib
from functools import partial

import msgspec
from crc32c import crc32c
from kafka.record.memory_records import MemoryRecordsBuilder

from fuzz.harness import Parser, check, news
from fuzz.stored import in_format_1, sealed
from keyx_stream import Statistics, Tagger
from keyx_worker.messages.dead_letters import dead_letter, read_letter
from keyx_worker.messages.records import Unreadable
from keyx_worker.sharing import charter
from keyx_worker.sharing.table import RecordHead, Table
from keyx_worker.topics.batches import Batches

_FRAME_BYTES = 12
_HEAD = msgspec.msgpack.encode(RecordHead(100, 0, []))


def count(tagger: Tagger, head: bytes, body: bytes, version: int) -> None:
    """The statistics outlive an input, because new ones take longer to make than all the rest."""
    table = Table(tagger.statistics, marks={"t/0": 5})
    table.apply(sealed(head, body, version))
    msgspec.msgpack.encode(table.marks)
    check(tagger.results(news()[1:2]))


def read_batch(data: bytes) -> None:
    """`data` is one batch, and its length and checksum are put right."""
    batch = bytearray(data.ljust(21, b"\0"))
    batch[8:_FRAME_BYTES] = (len(batch) - _FRAME_BYTES).to_bytes(4)
    if batch[16] < 2:
        batch[12:16] = zlib.crc32(batch[16:]).to_bytes(4)
    else:
        batch[17:21] = crc32c(batch[21:]).to_bytes(4)
    read_fetch(bytes(batch))


def read_fetch(data: bytes) -> None:
    """Offsets only rise, and no number is wider than a request to Kafka or a result can hold."""
    last = -1
    for message in (batches := Batches("news", 0, 0, data, [(0, 7)])):
        assert last < message.offset < batches.position
        last = message.last_offset if isinstance(message, Unreadable) else message.offset
        assert -(2**63) <= message.timestamp < 2**63
        read_letter(message)
        dead_letter(message, "not_json", "", 1000)
    assert batches.position < 2**63


def _batch(form: int, codec: int) -> bytes:
    builder = MemoryRecordsBuilder(form, codec, 1 << 20)
    for value in (b"abc" * 30, None):
        builder.append(1234, b"key", value, [("name", b"value")] if form == 2 else [])
    builder.close()
    return bytes(builder.buffer())


def parsers() -> list[Parser]:
    tagger = Tagger(statistics=Statistics(100))
    texts = [msgspec.structs.replace(news()[1], text=f"Ilse Marrow spoke {when}. Marrow left.") for when in "ab"]
    stories = tagger.stories(texts)
    body, old_body = stories.to_bytes(), in_format_1(stories)
    head = msgspec.msgpack.encode(RecordHead(100, 0, [("t/0", [4]), ("t/1", [9])]))
    key = charter.to_key(charter.Charter(1, "cluster", "tags", {"news": charter.Input("a", "b", ("c",))}))
    batches = [_batch(form, codec) for form, codecs in enumerate((3, 4, 5)) for codec in range(codecs)]
    return [
        Parser(partial(count, tagger, body=body, version=2), [head]),
        Parser(partial(count, tagger, _HEAD, version=2), [body]),
        Parser(partial(count, tagger, _HEAD, version=1), [old_body]),
        Parser(partial(charter.after, None), [key]),
        Parser(read_batch, batches, ()),
        Parser(read_fetch, [batches[-1] + batches[0]], ()),
    ]
