"""Avro, Protobuf and JSON Schema in, and Avro out."""

import io
import json
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

import fastavro
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyx_stream import Document, Tagger
from keyx_worker.messages.output import Output, Source, describe
from keyx_worker.messages.reader import Article, Deletion, MessageReader
from keyx_worker.messages.rejection import Rejected
from keyx_worker.registry import MAX_VALUES
from keyx_worker.registry.results import SCHEMA, write_result
from tests.worker.registry.senders import (
    STORY,
    Node,
    Story,
    avro,
    avro_reader,
    decode,
    fetched,
    json_schema,
    protobuf,
    record,
    schemas_for,
)
from tests.worker.services import Registry

NOON = datetime(2030, 1, 2, 12, tzinfo=UTC)


def long(number):
    stream = io.BytesIO()
    fastavro.schemaless_writer(stream, "long", number)
    return stream.getvalue()


def reason(registry, value):
    with pytest.raises(Rejected) as raised:
        decode(registry, value)
    return raised.value.reason


def test_avro_with_references_and_logical_types_goes_through_the_field_mapping(registry):
    body = record("news.Body", role={"type": "enum", "name": "Role", "symbols": ["main"]}, value="bytes")
    row = record(
        "Row",
        id={"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 0},
        bodies={"type": "array", "items": "news.Body"},
        embargoed={"type": "long", "logicalType": "timestamp-millis"},
        expires={"type": "long", "logicalType": "timestamp-micros"},
        price={"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        rank="double",
    )
    write = avro(registry, record("Envelope", before=["null", row], after=["null", "Row"], op="string"), body)
    item = {"id": Decimal(7), "bodies": [{"role": "main", "value": "Café news".encode()}], "embargoed": NOON}
    item |= {"expires": 2**63 - 1, "price": Decimal("-1.50"), "rank": float("nan")}
    reader = MessageReader(copy_fields=["price", "rank"])
    article = reader.read_decoded(decode(registry, write({"before": None, "after": item, "op": "c"})))
    assert (article.id, article.document.text, article.copied) == (7, "Café news", {"price": "-1.50", "rank": None})
    assert datetime.fromisoformat(article.embargoed) == NOON
    assert reader.read_decoded(decode(registry, write({"before": item, "after": None, "op": "d"}))) == Deletion(7)


def test_protobuf_with_imports_and_a_nested_type_goes_through_the_field_mapping(registry):
    story = Story(id=7, headline={"value": "Floods"}, bodies=[{"value": "It rained."}], notes={"desk": b"\xff"})
    story.day.year = 2030
    story.embargoed_until.FromDatetime(NOON)
    article = MessageReader(copy_fields=["notes"]).read_decoded(decode(registry, protobuf(registry, story)))
    assert (article.id, article.document.title, article.document.text) == (7, "Floods", "It rained.")
    assert (article.embargoed, article.copied) == ("2030-01-02T12:00:00Z", {"notes": {"desk": "/w=="}})
    assert MessageReader().read_decoded(decode(registry, protobuf(registry, Story(id=7, pubstatus=1)))) == Deletion(7)
    assert decode(registry, protobuf(registry, Node(children=[{}]))) == {"children": [{}]}


def test_framed_json_is_read_with_a_registry_and_without(registry):
    item = {"id": "a1", "text": "It rained."}
    value = json_schema(registry, item)
    assert decode(registry, value) == item
    assert MessageReader().read(value) == MessageReader().read(json.dumps(item).encode())
    with pytest.raises(Rejected, match="only with --schema-registry"):
        MessageReader().read(avro(registry, STORY)(item))


def test_an_avro_string_is_json_or_plain_text(registry):
    text = decode(registry, avro(registry, {"type": "string"})('{"text": "It rained."}'))
    assert MessageReader().read_decoded(text).document.text == "It rained."
    assert MessageReader(plain_text=True).read_decoded(text).document.text == text


def test_a_key_is_the_same_in_any_format_and_under_a_later_schema(registry):
    keys = [avro(registry, record(name, id="long"))({"id": 7}) for name in ("Key", "LaterKey")]
    keys += [
        protobuf(registry, Story(id=7)),
        json_schema(registry, {"id": 7}),
        avro(registry, {"type": "string"})("a7"),
    ]
    binary = [(7).to_bytes(8), (1 << 24).to_bytes(8), (99 << 24).to_bytes(8), b"plain"]
    schemas = fetched(schemas_for(registry), *keys, *binary)
    assert list(map(schemas.key, keys + binary)) == [b'{"id":7}'] * 4 + [b"a7", *binary]


def doubling(levels):
    """A record of no bytes that holds 2**levels others."""
    return record(f"R{levels}", a=doubling(levels - 1), b=f"R{levels - 1}") if levels else record("R0")


def array(items):
    return {"type": "array", "items": items}


@pytest.mark.parametrize(
    ("schema", "payload", "expected"),
    [
        (array("null"), long(10**4) + long(0), "too_large"),
        (array("null"), long(2**60), "schema_mismatch"),
        (array(record("Empty")), long(-(10**6)) + long(0), "too_large"),
        (array(array("int")), long(10**6) + bytes(10**6 + 1), "too_large"),
        (doubling(40), b"", "too_large"),
        (array("string"), long(2**60), "schema_mismatch"),
        ({"type": "map", "values": "null"}, long(2**60), "schema_mismatch"),
        (STORY, long(2**60) + b"a", "schema_mismatch"),
        (STORY, b"\xff" * 10**5, "schema_mismatch"),
        (STORY, b"\0\0\0more", "schema_mismatch"),
        (record("Node", next=["null", "Node"]), b"\2" * 10**6 + b"\0", "too_deep"),
        (record("Loop", again="Loop"), b"", "too_deep"),
        (record("Node", next=array(array("Node"))), b"\2" * 60 + bytes(61), "too_deep"),
        (record("Story", body="Absent"), b"", "bad_schema"),
        ("{", b"", "bad_schema"),
        ("[" * 10**5, b"", "bad_schema"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_hostile_avro_is_refused(registry, schema, payload, expected):
    assert reason(registry, registry.add(schema) + payload) == expected


def test_hostile_protobuf_is_refused(registry):
    frame = protobuf(registry, Node())
    assert reason(registry, frame + b"\n\0" * (MAX_VALUES + 1)) == "too_large"
    assert reason(registry, frame + b"\n\xff\xff\xff\xff\7") == "schema_mismatch"
    assert reason(registry, frame[:5] + long(2**60) + bytes(99)) == "schema_mismatch"
    assert reason(registry, frame + b"\x13" * 10**4) == "schema_mismatch"
    nested = b""
    for depth in range(1, 20_001):
        size = len(nested)
        nested = b"\n" + bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + nested
        if depth in (70, 200, 20_000):
            assert reason(registry, frame + nested) in ("too_deep", "schema_mismatch")
    long_story = protobuf(registry, Story(bodies=[{"value": "a" * 10**6}]))
    assert len(decode(registry, long_story)["bodies"][0]["value"]) == 10**6


@pytest.fixture(scope="module")
def samples():
    with Registry() as registry:
        kinds = ["null", "double", "boolean", array("Tree"), {"type": "enum", "name": "E", "symbols": ["a"]}]
        tree = avro(registry, record("Tree", text="string", more={"type": "map", "values": kinds}))
        story = Story(id=7, bodies=[{"value": "Rain"}], embargoed_until={"seconds": 99}, notes={"a": b"b"})
        values = [tree({"text": "Rain", "more": {"a": 1.5, "b": [{"text": "", "more": {}}]}})]
        values.append(protobuf(registry, story))
        return fetched(schemas_for(registry), *values), values


@pytest.mark.properties
@given(st.integers(0, 1), st.integers(5, 40), st.integers(0, 4), st.binary(max_size=12))
def test_damage_gives_an_article_or_a_rejection(samples, which, at, lost, added):
    schemas, values = samples
    with suppress(Rejected):
        item = schemas.decode(values[which][:at] + added + values[which][at + lost :])
        assert isinstance(MessageReader().read_decoded(item), Article | Deletion)


def test_a_type_whose_index_is_wider_than_64_bits_is_a_mismatch(samples):
    schemas, (_, story) = samples
    with pytest.raises(Rejected, match="not Protobuf of the schema"):
        schemas.decode(story[:5] + b"\2" + b"\xfe" * 9 + b"\x7f")


def test_a_result_in_avro_has_every_field_of_the_json(registry):
    document = Document("Obama visits Paris", "Barack Obama met voters in Paris before the election.", "en", 2**70)
    article = Article(document, document.id, {"desk": "news", "rank": [1], "gone": None}, "story", "indefinite")
    result = Tagger(explain=True).analyse([document])[0][0]
    output = describe(article, result, "auto", Source("news", 3, 2**40, 1_900_000_000_000))
    schemas = schemas_for(registry, output_format="avro")
    schemas.prepare("tags")
    assert list(registry.subjects) == ["tags-value"] and output.tags

    def whole(value):
        if isinstance(value, msgspec.Struct):
            return {name: whole(field) for name, field in msgspec.structs.asdict(value).items()}
        return list(map(whole, value)) if isinstance(value, list | tuple) else value

    as_text = {"id": str(2**70), "fields": {"desk": "news", "rank": "[1]", "gone": None}}
    assert avro_reader(registry)(schemas.encode(output)) == whole(output) | as_text


def test_results_under_an_earlier_schema_with_fewer_fields_stay_readable():
    earlier = SCHEMA | {"fields": []}
    read = fastavro.schemaless_reader(io.BytesIO(), earlier, fastavro.parse_schema(SCHEMA))
    assert list(read) == list(Output.__struct_fields__)
    bare = fastavro.schemaless_reader(io.BytesIO(write_result(Output("", "", "", []))), SCHEMA)
    assert bare == read | {"id": ""}
