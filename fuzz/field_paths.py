"""A field path, and after a line feed the message to look it up in."""

import json
from contextlib import suppress

from fuzz.harness import Parser
from keyx_stream.errors import SettingError
from keyx_worker.messages.decoding import decode_object
from keyx_worker.messages.field_paths import FieldPath, escape
from keyx_worker.messages.rejection import Rejected

MESSAGE = {"story": {"head": "A", "a.b": 1}, "parts": [{"role": "main", "html": "B"}, {"html": ["C", None]}]}
PATHS = ("story.head", r"story.a\.b", "parts[0].html", "parts.1.html.0", "parts[role=main].html", "parts[*].html[]")


def look_up(data: bytes) -> None:
    path, _, message = data.partition(b"\n")
    # As an argument of a command is decoded.
    text, found = path.decode(errors="surrogateescape"), MESSAGE
    with suppress(Rejected):
        found = decode_object(message)
    if text:
        assert FieldPath(escape(text)).find({text: "found"}) == "found"
    FieldPath(text).find(found)


def parsers() -> list[Parser]:
    return [Parser(look_up, [f"{path}\n{json.dumps(MESSAGE)}".encode() for path in PATHS], SettingError)]
