"""JSON messages in their envelopes, Avro and Protobuf payloads, and the files that `keyx tag` reads."""

import base64
import gzip
import io
import json
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import partial
from typing import Any

import fastavro
from google.protobuf import json_format, message_factory, text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from fuzz.harness import Parser, as_file
from keyx_stream import Result
from keyx_worker.cli.inputs import Inputs
from keyx_worker.messages.decoding import check_depth
from keyx_worker.messages.embargo import EMBARGO_FIELDS, is_in_force
from keyx_worker.messages.envelopes import WRAPPER_PATHS
from keyx_worker.messages.fields import FIELD_PATHS
from keyx_worker.messages.output import describe, encode, encode_deletion
from keyx_worker.messages.reader import WITHDRAWING, Article, Deletion, MessageReader
from keyx_worker.messages.rejection import Rejected
from keyx_worker.registry.avro import AvroReader
from keyx_worker.registry.protobuf import ProtobufReader
from keyx_worker.registry.results import write_result

READER = MessageReader(text_fields=["story.parts[*].html"], copy_fields=["extra", "desk[0].name"])
PLAIN = {"id": "a1", "lang": "en", "title": "Fees frozen", "text": "The board met.", "extra": [1, 2.5, {"a": None}]}
ITEMS = [
    PLAIN,
    {"uri": "urn:1", "headlines": [{"role": "main", "value": "A b"}], "bodies": [{"value": "C d"}], "embargo": 2e9},
    {"guid": 1.5, "headline_web": "A b", "body_web": "C d", "embargoed": "2031-05-07T09:00:00+02:00"},
    {"ID": 7, "title": {"rendered": "A b"}, "status": "future", "date_gmt": "2031-05-07 09:00:00"},
    {"_id": {"$oid": "5f"}, "content_elements": [{"type": "list", "items": [{"content": "A b"}]}]},
    {"source": {"name": "The Post"}, "author": "Ana", "title": "A b - Post", "content": "C d… [+12 chars]"},
    {"id": 2**70, "title": "A b", "story": {"parts": [{"html": "C d"}]}, "desk": [{"name": "x"}]},
    {"title": "A b", "nested": {"prose": "The board met on Monday, and froze the fees. " * 6}},
]
ENVELOPES = [
    {"schema": {}, "payload": {"op": "u", "before": None, "after": json.dumps(PLAIN)}},
    {"op": "d", "before": PLAIN},
    {"specversion": "1.0", "id": "e", "data_base64": base64.b64encode(json.dumps(PLAIN).encode()).decode()},
    {"specversion": "1.0", "datacontenttype": "text/plain", "data": "A b"},
    {"type": "content-operation", "operation": "insert-story", "body": PLAIN},
    {"post": {"current": {}, "previous": PLAIN}},
    {"version": "https://jsonfeed.org/version/1.1", "items": [PLAIN]},
    {"response": {"results": [PLAIN]}},
]
_AVRO_FIELDS = {
    "id": ({"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}, b"\1"),
    "text": (["null", "string", "bytes"], "A b"),
    "pubstatus": ({"type": "enum", "name": "Status", "symbols": ["usable", "canceled"]}, "usable"),
    "embargo": (["null", "long", "double"], 5),
    "extra": ({"type": "map", "values": {"type": "array", "items": ["null", "float", "Story"]}}, {"a": [None, 1.0]}),
}
_PROTO = """syntax: "proto3" package: "news" dependency: ["google/protobuf/timestamp.proto",
        "google/protobuf/struct.proto", "google/protobuf/wrappers.proto"]
    message_type { name: "Story"
        field { name: "id" number: 1 type: TYPE_UINT64 }
        field { name: "text" number: 2 type_name: ".google.protobuf.StringValue" }
        field { name: "embargo" number: 3 type_name: ".google.protobuf.Timestamp" }
        field { name: "extra" number: 4 type_name: ".google.protobuf.Struct" }
        field { name: "desk" number: 5 label: LABEL_REPEATED type_name: ".news.Story" }
        field { name: "name" number: 6 label: LABEL_REPEATED type: TYPE_DOUBLE }
        field { name: "notes" number: 7 label: LABEL_REPEATED type_name: ".news.Story.NotesEntry" }
        nested_type { name: "NotesEntry" options { map_entry: true }
            field { name: "key" number: 1 type: TYPE_STRING } field { name: "value" number: 2 type: TYPE_BYTES } }
    }"""
_PROTO_ITEM = PLAIN | {"id": 1, "embargo": "2031-05-07T09:00:00Z", "extra": {"a": [1, None, "b"]}}
_PROTO_ITEM |= {"desk": [{"name": [1.5]}], "notes": {"a": "Yg=="}}
# One for all inputs, because click never lets go of a stream that it has written to.
_complaints = io.StringIO()


def publish(item: Article | Deletion) -> None:
    """All that the worker does with an item, but for tagging it."""
    if isinstance(item, Deletion):
        encode_deletion(item)
        return
    is_in_force(item.embargoed, 0)
    json.loads(encode(item, Result("en", []), "auto"))
    write_result(describe(item, Result("en", []), "auto"))


def read_json(data: bytes) -> None:
    publish(READER.read(data))


def read_framed(read: Callable[[bytes], Any], payload: bytes) -> None:
    check_depth(message := read(payload))
    publish(READER.read_decoded(message))


def read_file(name: str, data: bytes) -> None:
    inputs = Inputs([as_file(name, gzip.compress(data, 1) if name.endswith(".gz") else data)], READER, quiet=True)
    _complaints.truncate(_complaints.seek(0))
    with redirect_stderr(_complaints):
        for batch in inputs.batches():
            for item in batch:
                publish(item)
    if _complaints.getvalue():
        raise Rejected("not_json", _complaints.getvalue())


def _avro() -> Parser:
    fields = [{"name": name, "type": kind} for name, (kind, _) in _AVRO_FIELDS.items()]
    schema, seed = {"type": "record", "name": "Story", "fields": fields}, io.BytesIO()
    fastavro.schemaless_writer(seed, schema, {name: value for name, (_, value) in _AVRO_FIELDS.items()})
    return Parser(partial(read_framed, AvroReader([json.dumps(schema)])), [seed.getvalue()], Rejected)


def _protobuf() -> Parser:
    file = text_format.Parse(_PROTO, FileDescriptorProto())
    reader = ProtobufReader([("story.proto", base64.b64encode(file.SerializeToString()).decode())])
    # Only very long messages, or those of very wide types, are counted before they are parsed.
    reader._widest = 10_000
    story = message_factory.GetMessageClass(reader._pool.FindMessageTypeByName("news.Story"))()
    payload = json_format.ParseDict(_PROTO_ITEM, story, ignore_unknown_fields=True).SerializeToString()
    return Parser(partial(read_framed, reader), [b"\0" + payload, b"\2\0" + payload], Rejected)


def parsers() -> list[Parser]:
    messages = [json.dumps(message).encode() for message in (*ITEMS, *ENVELOPES, json.dumps(PLAIN))]
    paths = [*(path for group in FIELD_PATHS.values() for path in group), *WRAPPER_PATHS, *WITHDRAWING, *EMBARGO_FIELDS]
    names = [f'"{name}": '.encode() for name in sorted({step for path in paths for step in path.split(".")})]
    table = 'Our archive\nid;Headline;Body HTML;extra\n1;A b;"C\n""d""";2\n'
    files = {
        "news": [b"\n".join(messages[:2]), b"id,title\n1,A b\n", b"A b\nC d\n"],
        "news.json": [json.dumps(ITEMS[:2], indent=1).encode()],
        "news.csv.gz": [table.encode(), table.encode("utf-16"), table.encode("utf-32")],
    }
    return [
        Parser(read_json, [*messages, b"\0\0\0\0\1" + messages[0]], Rejected, names),
        _avro(),
        _protobuf(),
        *(Parser(partial(read_file, name), seeds, Rejected) for name, seeds in files.items()),
    ]
