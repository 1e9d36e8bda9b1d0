"""Telling JSON Lines from a JSON document or a text, by a file's name and its first lines."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Literal, TypeAlias

from keyx_worker.messages.decoding import MAX_MESSAGE_BYTES
from keyx_worker.messages.rejection import Rejected

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TEXT_SUFFIXES = (".txt", ".md", ".html", ".htm")

# The second form is that of an object that was encoded twice.
_OBJECT_START = re.compile(rb'\s*(\{\s*"|"\{(\s|\\[nrt])*+\\")')
_WHOLE_OBJECT = re.compile(rb'\{\s*".*\}$')
_SPREAD_JSON_START = re.compile(rb"\s*(\{$|\[\s*(\{|\]?$))")

Blocks: TypeAlias = Iterator[list[bytes]]
Layout: TypeAlias = Literal["lines", "json", "text"]


def tell_layout(blocks: Blocks, suffix: str, plain_text: bool) -> tuple[Layout, Blocks]:
    """Read as little as will tell, and hand all the lines back."""
    seen: list[bytes] = []
    head: list[bytes] = []
    size = 0
    for lines in filter(None, blocks):
        if not seen:
            _refuse_other_formats(lines[0])
            lines[0] = lines[0].removeprefix(codecs.BOM_UTF8)
        seen += lines
        size += sum(map(len, lines))
        head += islice(filter(None, map(bytes.rstrip, lines)), 2 - len(head))
        layout = "lines" if plain_text else _layout_of(head, suffix)
        # Articles after a bad first line must not be taken for one long text.
        if layout is None and len(head) > 1 and suffix not in TEXT_SUFFIXES and any(map(_OBJECT_START.match, lines)):
            layout = "lines"
        if layout or size > MAX_MESSAGE_BYTES:
            return layout or "text", chain([seen], blocks)
    if not head:
        return "lines", iter([])
    return "json" if suffix == ".json" or _SPREAD_JSON_START.match(head[0]) else "text", iter([seen])


def _refuse_other_formats(first_line: bytes) -> None:
    if first_line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Rejected("not_utf8", "this is UTF-16; save it as UTF-8")
    if first_line.startswith((b"%PDF-", b"PK\x03\x04")):
        raise Rejected("not_json", "PDF and office files are not read; give JSON Lines, CSV, or one text a file")


def _layout_of(head: list[bytes], suffix: str) -> Layout | None:
    """Judge by the first lines that are not blank: one or, where a JSON document may be starting, two."""
    if not head:
        return None
    first = head[0].lstrip()
    if _SPREAD_JSON_START.match(first) or (suffix == ".json" and not first.endswith((b"}", b'}"'))):
        if len(head) == 1:
            return None
        return "lines" if first != b"[" and _WHOLE_OBJECT.match(head[1]) else "json"
    if suffix in TEXT_SUFFIXES:
        return "lines" if _OBJECT_START.match(first) else None
    return "lines" if suffix in JSON_SUFFIXES or first.startswith(b"{") or _OBJECT_START.match(first) else None
