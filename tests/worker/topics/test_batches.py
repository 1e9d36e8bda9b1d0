"""Record batches in every format and codec, whole, damaged and too large. kafka-python builds them."""

import struct
import tracemalloc

import pytest
import snappy
from crc32c import crc32c
from hypothesis import given
from hypothesis import strategies as st
from kafka.record.memory_records import MemoryRecordsBuilder

from keyx_worker.messages.records import Unreadable
from keyx_worker.topics import unpacking
from keyx_worker.topics.batches import MAX_HEADERS, Batches
from keyx_worker.topics.pace import Pace

CODECS = {"none": 0, "gzip": 1, "snappy": 2, "lz4": 3, "zstd": 4}
PACKED = [(2, "zstd"), (2, "lz4"), (1, "lz4"), *((form, codec) for form in (0, 1, 2) for codec in ("gzip", "snappy"))]


def batch(offset, values, form=2, codec="none", headers=()):
    """With the offsets that a broker would give it."""
    is_wrapped = form < 2 and codec != "none"
    builder = MemoryRecordsBuilder(form, CODECS[codec], 1 << 30, 0 if form == 2 or (is_wrapped and form) else offset)
    for value in values:
        builder.append(1234, b"key", value, list(headers))
    builder.close()
    return struct.pack(">q", offset + (len(values) - 1) * is_wrapped) + bytes(builder.buffer())[8:]


def read(data, position=0):
    """Fetch again after each stop, as the consumer does."""
    messages = []
    while found := list(batches := Batches("news", 0, position, data)):
        messages, position = messages + found, batches.position
    return messages


def outline(messages):
    return [(m.offset, m.last_offset, m.reason) if isinstance(m, Unreadable) else m.offset for m in messages]


@pytest.mark.parametrize(("form", "codec"), [*PACKED, (0, "none"), (1, "none"), (2, "none")])
def test_reading_may_begin_inside_a_batch_and_end_at_half_of_one(form, codec):
    data = batch(10, [b"a", None, b"c" * 100_000], form, codec) + batch(13, [b"d"], form, codec)[:-1]
    time = 1234 if form else -1
    found = [(m.offset, m.timestamp, m.key, m.value) for m in read(data, 11)]
    assert found == [(11, time, b"key", None), (12, time, b"key", b"c" * 100_000)]


@pytest.mark.parametrize(("form", "codec"), PACKED)
def test_no_codec_unpacks_much_past_the_cap(form, codec, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 1 << 20)
    data = batch(0, [bytes(1 << 20)] * 32, form, codec) + batch(32, [b"next"], form, codec)
    tracemalloc.start()
    try:
        assert outline(read(data)) == [(0, 31, "batch_too_large"), 32]
        assert tracemalloc.get_traced_memory()[1] < 12 << 20
    finally:
        tracemalloc.stop()


def test_a_bare_snappy_block_is_judged_by_the_size_that_it_declares():
    assert unpacking.unpack(CODECS["snappy"], snappy.compress(b"abc" * 99)) == b"abc" * 99
    with pytest.raises(unpacking.OverTheCap):
        unpacking.unpack(CODECS["snappy"], b"\xff\xff\xff\xff\x0f")


def test_a_message_with_countless_headers_is_set_aside_alone():
    data = batch(0, [b"a"], headers=[("", b"")] * (MAX_HEADERS + 1)) + batch(1, [b"b"])
    assert outline(read(data)) == [(0, 0, "too_large"), 1]


@pytest.mark.properties
@given(st.sampled_from([*PACKED, (2, "none")]), st.integers(17, 10**4), st.integers(1, 255))
def test_a_changed_byte_costs_its_own_batch_and_no_other(kind, place, change):
    middle = bytearray(batch(1, [b"one", b"two", b"three"], *kind))
    middle[17 + place % (len(middle) - 17)] ^= change
    assert outline(read(batch(0, [b"a"]) + middle + batch(4, [b"z"]))) == [0, (1, 3, "batch_damaged"), 4]


@pytest.mark.properties
@given(st.sampled_from(list(CODECS)), st.integers(0, 10**4), st.binary(min_size=1, max_size=4))
def test_nonsense_under_a_good_checksum_never_stops_the_reading(codec, place, nonsense):
    first = bytearray(batch(0, [b"one" * 9, b"two"], codec=codec, headers=[("name", b"value")]))
    place = 61 + place % (len(first) - 61 - len(nonsense))
    first[place : place + len(nonsense)] = nonsense
    first[17:21] = struct.pack(">I", crc32c(bytes(first[21:])))
    assert read(bytes(first) + batch(2, [b"z"]))[-1].value == b"z"


@pytest.mark.parametrize(("form", "codec"), [(2, "none"), (1, "gzip"), (0, "none")])
def test_an_offset_that_no_log_reaches_costs_its_own_batch(form, codec):
    """No checksum covers it, and the position after it would not fit in a request."""
    damaged = struct.pack(">q", 2**63 - 1) + batch(1, [b"b"], form, codec)[8:]
    batches = Batches("news", 0, 0, batch(0, [b"a"]) + damaged + batch(2, [b"z"]))
    assert (outline(batches), batches.position) == ([0, (1, 1, "batch_damaged")], 2)


def test_a_time_beyond_64_bits_is_no_time():
    builder = MemoryRecordsBuilder(2, 0, 1 << 20)
    for time in (0, 5):
        builder.append(time, None, b"a", [])
    builder.close()
    data = bytearray(builder.buffer())
    data[27:35] = struct.pack(">q", 2**63 - 1)
    data[17:21] = struct.pack(">I", crc32c(bytes(data[21:])))
    assert [message.timestamp for message in read(bytes(data))] == [2**63 - 1, -1]


def test_the_pace_settles_on_what_a_link_carries_in_the_time_given():
    pace = Pace(first=32, most=1000, goal=4)
    for per_second, settled in ((20, 80), (10_000, 1000), (50, 200), (0.1, 8)):
        for _ in range(5):
            pace.note(pace.size, pace.size / per_second)
        assert pace.size == settled
    for _ in range(5):
        pace.note_failure()
    assert pace.size == 1
