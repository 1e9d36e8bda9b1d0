"""Protobuf to what the same message would be in JSON, with its fields named as in the .proto file."""

import base64
import math
import pkgutil
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError

from keyx_worker.messages.decoding import MAX_DEPTH, too_deep
from keyx_worker.messages.rejection import Rejected
from keyx_worker.registry import MAX_VALUES, bytes_as_text, too_many_values

_OWN_FILES = {
    f"google/protobuf/{module.name.removesuffix('_pb2')}.proto": f"google.protobuf.{module.name}"
    for module in pkgutil.iter_modules(import_module("google.protobuf").__path__)
    if module.name.endswith("_pb2")
}
_WRAPPERS = "google/protobuf/wrappers.proto"
_WITH_JSON_FORM = tuple(f"google/protobuf/{name}.proto" for name in ("timestamp", "duration", "struct"))
_FIXED_BYTES = {1: 8, 5: 4}


class ProtobufReader:
    """`files` are the names and descriptors of a schema's references and then itself, each after its imports."""

    def __init__(self, files: Sequence[tuple[str, str]]) -> None:
        self._pool = DescriptorPool()
        self._added: dict[str, FileDescriptorProto] = {}
        self._widest = 1
        for name, text in files:
            try:
                file = FileDescriptorProto.FromString(base64.b64decode(text, validate=True))
            except (ValueError, DecodeError):
                raise ValueError("the registry does not give Protobuf schemas in format=serialized") from None
            file.name = name
            self._add(file)
        self._file = file

    def __call__(self, payload: bytes) -> Any:
        try:
            descriptor, start = self._message_type(payload)
            # The parser allots room for all of a message's fields, even when the message takes two bytes.
            if len(payload) * self._widest > 2 * MAX_VALUES:
                _count(payload, start, len(payload), descriptor, MAX_VALUES, 1)
            return _from_message(message_factory.GetMessageClass(descriptor).FromString(payload[start:]), 1)
        except (DecodeError, LookupError, ValueError, json_format.Error):
            raise Rejected("schema_mismatch", "not Protobuf of the schema that it names, or too deep") from None

    def _add(self, file: FileDescriptorProto) -> None:
        if file.name in self._added:
            return
        for name in file.dependency:
            if name in _OWN_FILES:
                self._add(FileDescriptorProto.FromString(import_module(_OWN_FILES[name]).DESCRIPTOR.serialized_pb))
        self._drop_absent_imports(file)
        self._pool.Add(file)
        self._added[file.name] = file
        self._widest = max([self._widest, *(len(message.field) for message in _messages(file.message_type))])

    def _drop_absent_imports(self, file: FileDescriptorProto) -> None:
        """A registry lists no reference for what it has built in, such as confluent/meta.proto and google/type/.

        Their options do not matter here, and a field of one of their types is passed over.
        """
        present = [name for name in file.dependency if name in self._added]
        if len(present) == len(file.dependency):
            return
        public = [file.dependency[index] for index in file.public_dependency]
        file.dependency[:] = present
        file.public_dependency[:] = [present.index(name) for name in public if name in present]
        for message in _messages(file.message_type):
            for field in message.field:
                if field.type_name.lstrip(".").startswith(("confluent.", "google.type.")):
                    field.type, field.type_name = field.TYPE_MESSAGE, ".google.protobuf.Empty"
        self._add(FileDescriptorProto.FromString(import_module("google.protobuf.empty_pb2").DESCRIPTOR.serialized_pb))
        if "google/protobuf/empty.proto" not in present:
            file.dependency.append("google/protobuf/empty.proto")

    def _message_type(self, payload: bytes) -> tuple[Any, int]:
        """The payload begins with the path to its type among those of the file, in zigzag varints."""
        count, at = _varint(payload, 0)
        names, messages = [self._file.package], self._file.message_type
        for _ in range(count >> 1 or 1):
            index, at = _varint(payload, at) if count else (0, at)
            names.append(messages[index >> 1].name)
            messages = messages[index >> 1].nested_type
        return self._pool.FindMessageTypeByName(".".join(filter(None, names))), at


def _messages(messages: Any) -> list[Any]:
    return [found for message in messages for found in (message, *_messages(message.nested_type))]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        value |= (data[at] & 127) << shift
        at += 1
        if data[at - 1] < 128:
            # A tenth byte can bring more than the 64 bits that a varint holds.
            return value % 2**64, at
    raise ValueError("a varint is too long")


def _count(data: bytes, at: int, end: int, descriptor: Any, left: int, depth: int) -> int:
    """Walk a message without building it. Returns how many more values are allowed."""
    if depth > MAX_DEPTH:
        raise too_deep()
    left -= len(descriptor.fields)
    while at < end and left >= 0:
        tag, at = _varint(data, at)
        size, wire = _FIXED_BYTES.get(tag & 7, 0), tag & 7
        field = descriptor.fields_by_number.get(tag >> 3)
        if wire == 0:
            _, at = _varint(data, at)
        elif wire == 2:
            size, at = _varint(data, at)
            if field and field.message_type:
                left = _count(data, at, min(at + size, end), field.message_type, left, depth + 1)
            elif field and field.type not in (field.TYPE_STRING, field.TYPE_BYTES):
                left -= size // 4  # Packed numbers.
        at, left = at + size, left - 1
    if left < 0:
        raise too_many_values()
    return left


def _from_message(message: Any, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise too_deep()
    descriptor = message.DESCRIPTOR
    if descriptor.file.name == _WRAPPERS:
        return _from_value(descriptor.fields[0], message.value, depth)
    if descriptor.file.name in _WITH_JSON_FORM:
        return json_format.MessageToDict(message)
    item = {}
    for field, value in message.ListFields():
        if not field.is_repeated:
            item[field.name] = _from_value(field, value, depth)
        elif field.message_type and field.message_type.GetOptions().map_entry:
            entry = field.message_type.fields_by_name["value"]
            item[field.name] = {str(key): _from_value(entry, value[key], depth) for key in sorted(value)}
        else:
            item[field.name] = [_from_value(field, one, depth) for one in value]
    return item


def _from_value(field: FieldDescriptor, value: Any, depth: int) -> Any:
    if type(value) is str:
        return value
    if field.message_type:
        return _from_message(value, depth + 1)
    if field.enum_type:
        return named.name if (named := field.enum_type.values_by_number.get(value)) else value
    if type(value) is bytes:
        return bytes_as_text(value)
    return value if math.isfinite(value) else None
