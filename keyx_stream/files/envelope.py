"""The envelope of every stored thing: magic, checksum, version, a MessagePack head, then a body.

Later versions keep the first three fields, so that damage is never taken for a newer release, nor the reverse.
A head may gain fields that have defaults without a new version.
"""

import io
import struct
from collections.abc import Iterable
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

import msgspec
from crc32c import crc32c

from keyx_stream.errors import FormatError, NewerFormatError

Head = TypeVar("Head")

# Of statistics, log records, snapshots and models alike.
VERSION = 2

_MAGIC = b"keyx"
_SEAL = struct.Struct("<4sI")
_LAYOUT = struct.Struct("<II")  # Version, length of the head.
_HEAD_START = _SEAL.size + _LAYOUT.size


class Contents(NamedTuple, Generic[Head]):
    head: Head
    body: memoryview
    version: int


def pack(head: msgspec.Struct, body: Iterable[bytes] = (), version: int = VERSION, label: bytes = b"") -> bytes:
    """`body` comes in parts, so that a large one is never held twice. `label` stands before the envelope."""
    encoded = msgspec.msgpack.encode(head)
    # The body may hold arrays that are read in place, so it starts on an 8-byte boundary.
    front = _LAYOUT.pack(version, len(encoded)) + encoded + bytes(-len(encoded) % 8)
    packed, checksum = io.BytesIO(), 0
    packed.write(label + bytes(_SEAL.size))
    for part in chain([front], body):
        packed.write(part)
        checksum = crc32c(part, checksum)
    packed.seek(len(label))
    packed.write(_SEAL.pack(_MAGIC, checksum))
    return packed.getvalue()


def unpack(data: bytes | memoryview | None, decoder: msgspec.msgpack.Decoder[Head]) -> Contents[Head]:
    """Raises FormatError, or NewerFormatError."""
    view = memoryview(data or b"")
    if len(view) < _HEAD_START or _SEAL.unpack_from(view) != (_MAGIC, crc32c(view[_SEAL.size :])):
        raise FormatError("it is damaged, or keyx did not write it")
    version, length = _LAYOUT.unpack_from(view, _SEAL.size)
    check_version(version)
    try:
        head = decoder.decode(view[_HEAD_START : _HEAD_START + length])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FormatError(f"its head is malformed: {error}") from None
    return Contents(head, view[_HEAD_START + length + -length % 8 :], version)


def check_version(version: int) -> None:
    if version > VERSION:
        raise NewerFormatError(f"it has format {version}, newer than this release reads ({VERSION}): upgrade keyx")
