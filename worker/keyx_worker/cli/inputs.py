"""Articles from files, folders and standard input: JSON Lines, JSON, tables, or one text a file."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import TypeAlias, cast

import click
import orjson
from msgspec import Struct
from msgspec.structs import replace

from keyx_stream.core.records import Document
from keyx_stream.errors import FormatError
from keyx_stream.files import table
from keyx_stream.files.archive import read_archive, starts_like_archive
from keyx_worker.cli.input_layout import JSON_SUFFIXES, Blocks, tell_layout
from keyx_worker.cli.lines import BLOCK_BYTES, has_more, read_lines, widen_pipe
from keyx_worker.cli.options import Decorator
from keyx_worker.cli.terminal import Progress, counted, say, show_status
from keyx_worker.messages.decoding import MAX_MESSAGE_BYTES
from keyx_worker.messages.reader import Article, Deletion, MessageReader
from keyx_worker.messages.rejection import Rejected

STANDARD_INPUT = Path("-")

_SPACE = re.compile(r"\s*")

Item: TypeAlias = Article | Deletion

files_argument: Decorator = click.argument(
    "files", nargs=-1, type=click.Path(exists=True, allow_dash=True, path_type=Path)
)


class Entry(Struct, gc=False):
    """An item, the message that it was read from, and where. An item without `own_id` is named by its place."""

    item: Item
    own_id: str | int | None
    value: bytes
    place: str


class Inputs:
    """Reads once, in constant memory. What cannot be read is reported on standard error, and passed over."""

    def __init__(self, paths: Sequence[Path], reader: MessageReader, *, feed: str = "", quiet: bool = False) -> None:
        self.articles = 0
        self._paths = paths or [STANDARD_INPUT]
        self._reader = reader
        self._feed = feed
        self._quiet = quiet
        self._faults = 0
        self._bytes_read = 0

    def entries(self, *, pauses: bool = False) -> Iterator[list[Entry]]:
        """Yield about a megabyte at a time, or whatever has come when reading from a pipe.

        With `pauses`, an empty batch comes before any wait for more.
        """
        total = _total_size(self._paths)
        batch: list[Entry] = []
        batch_start = 0
        progress = Progress()
        try:
            for path in _walk(self._paths):
                for items in self._read_file(path):
                    batch += items
                    self.articles += len(items)
                    if batch and (total is None or self._bytes_read - batch_start >= BLOCK_BYTES // 2):
                        yield batch
                        batch, batch_start = [], self._bytes_read
                        if not self._quiet:
                            progress.update(self.articles, self._bytes_read / total if total else None)
                    elif pauses and total is None:
                        yield []
            if batch:
                yield batch
        finally:
            show_status()

    def batches(self, *, pauses: bool = False) -> Iterator[list[Item]]:
        for entries in self.entries(pauses=pauses):
            yield [entry.item for entry in entries]

    def documents(self) -> Iterator[list[Document]]:
        for batch in self.batches():
            yield [item.document for item in batch if isinstance(item, Article)]

    def report(self, place: str, fault: str) -> None:
        self._complain(f"{place}: {fault}")

    def exit_if_faulty(self) -> None:
        if self._faults:
            raise click.ClickException(f"{counted(self._faults, 'input')} could not be read, as listed above")

    def _read_file(self, path: Path) -> Iterator[list[Entry]]:
        name = "stdin" if path == STANDARD_INPUT else str(path).encode(errors="replace").decode()
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        before = self.articles
        if path == STANDARD_INPUT or not path.is_file():
            yield []
        try:
            with ExitStack() as files:
                rest = self._open(path, files)
                start = next(rest, b"")
                chunks = chain(filter(None, [start]), rest)
                if self._is_table(suffix, start):
                    yield from self._read_table(name, filter(None, chunks))
                    return
                layout, blocks = tell_layout(read_lines(chunks, MAX_MESSAGE_BYTES), suffix, self._reader.plain_text)
                if layout == "lines":
                    yield from self._read_lines(name, blocks)
                elif layout == "json":
                    yield self._read_json(name, _join(blocks))
                else:
                    yield [self._read_text(name, _join(blocks), named=path != STANDARD_INPUT)]
        except FormatError as error:
            self._complain(f"{error}. Stopped reading it after {counted(self.articles - before, 'article')}")
        except (Rejected, OSError, EOFError, zlib.error) as error:
            self.report(name, getattr(error, "strerror", None) or str(error))

    def _open(self, path: Path, files: ExitStack) -> Iterator[bytes]:
        """An empty chunk comes before a read that may have to wait."""
        source = sys.stdin.buffer if path == STANDARD_INPUT else files.enter_context(path.open("rb"))
        stream = cast(io.BufferedIOBase, source)
        if stream.isatty():
            say("Type or paste a text or JSON Lines, then press Ctrl-D. Or name files: keyx tag FILE")
        may_wait, is_packed = stream.isatty() or not stream.seekable(), path.suffix.lower() == ".gz"
        if may_wait:
            widen_pipe(stream)
        if is_packed:
            stream = files.enter_context(gzip.GzipFile(fileobj=stream))
        while chunk := stream.read1(BLOCK_BYTES):
            self._bytes_read += len(chunk)
            yield chunk
            if may_wait and (is_packed or not has_more(stream)):
                yield b""

    def _is_table(self, suffix: str, start: bytes) -> bool:
        if self._reader.plain_text or suffix in JSON_SUFFIXES:
            return False
        return suffix in table.SUFFIXES or starts_like_archive(start)

    def _read_table(self, name: str, chunks: Iterator[bytes]) -> Iterator[list[Entry]]:
        entries: list[Entry] = []
        size = 0
        try:
            for line, fields, fault in read_archive(chunks, name, self._reader.article_names, self._reader.given_names):
                if fault:
                    self.report(f"{name}, line {line}", fault)
                elif entry := self._read_message(orjson.dumps(fields), name, "line", line):
                    entries.append(entry)
                    size += len(entry.value)
                if size >= BLOCK_BYTES // 2:
                    yield entries
                    entries, size = [], 0
        except (FormatError, OSError, EOFError, zlib.error):
            yield entries
            raise
        yield entries

    def _read_lines(self, name: str, blocks: Blocks) -> Iterator[list[Entry]]:
        number = 0
        for lines in blocks:
            entries = []
            for line in lines:
                number += 1
                if not line.isspace() and (entry := self._read_message(line, name, "line", number)):
                    entries.append(entry)
            yield entries

    def _read_json(self, name: str, data: bytes) -> list[Entry]:
        messages = _json_messages(data)
        entries = (self._read_message(message, name, "item", number) for number, message in enumerate(messages, 1))
        return [entry for entry in entries if entry]

    def _read_text(self, name: str, data: bytes, named: bool) -> Entry:
        document = self._reader.read_text(data, self._feed).document
        fields = {"id": name, "text": document.text} if named else {"text": document.text}
        return Entry(Article(document, name), fields.get("id"), orjson.dumps(fields), name)

    def _read_message(self, value: bytes, name: str, unit: str, number: int) -> Entry | None:
        place = f"{name}, {unit} {number}"
        try:
            item = self._reader.read(value, self._feed)
        except Rejected as error:
            self.report(place, str(error))
            return None
        # A place names the output but not the story: tomorrow's line 1 is no correction of today's.
        return Entry(item if item.id is not None else replace(item, id=f"{name}:{number}"), item.id, value, place)

    def _complain(self, complaint: str) -> None:
        self._faults += 1
        say(complaint)


def _walk(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            visible = (child for child in path.iterdir() if not child.name.startswith("."))
            yield from _walk(sorted(child for child in visible if not (child.is_symlink() and child.is_dir())))
        else:
            yield path


def _total_size(paths: Sequence[Path]) -> int | None:
    """The bytes to read, or None when that cannot be known ahead."""
    total = 0
    for path in _walk(paths):
        if path == STANDARD_INPUT or path.suffix.lower() == ".gz" or not path.is_file():
            return None
        total += path.stat().st_size
    return total


def _join(blocks: Blocks) -> bytes:
    data = bytearray()
    for lines in blocks:
        data += b"".join(lines)
        if len(data) > MAX_MESSAGE_BYTES:
            raise Rejected(
                "too_large",
                f"one text or JSON document may have {MAX_MESSAGE_BYTES:,} bytes; give JSON Lines, one article a line",
            )
    return bytes(data)


def _json_messages(data: bytes) -> Iterator[bytes]:
    """The items of an array, or objects one after another as jq prints them."""
    decoder, position = json.JSONDecoder(), 0
    try:
        text = data.decode("utf-8-sig").strip()
        while position < len(text):
            value, position = decoder.raw_decode(text, position)
            for item in value if isinstance(value, list) else [value]:
                yield json.dumps(item).encode()
            position = cast(re.Match[str], _SPACE.match(text, position)).end()
    except (ValueError, RecursionError) as error:
        raise Rejected("not_json", f"not JSON: {error}") from None
