"""Damage inside a stored file, under a sound checksum and compression, which the fuzzer could not get past itself."""

import struct
from collections.abc import Callable, Mapping, Sequence

import msgspec
import numpy as np

from fuzz.harness import Parser
from keyx_stream import Stories
from keyx_stream.core.kernels import Array
from keyx_stream.files import arrays, envelope
from keyx_stream.statistics.stories import _HEAD_1

# Which array; whether to count only its words that are in use; which word; and what to write from there on.
_EDIT = struct.Struct("<B?I8s")
# Larger arrays are left out, and so read as zeros, unless an edit falls in them.
_QUICK_BYTES = 7 << 20


def sealed(head: bytes, body: bytes = b"", version: int = envelope.VERSION, label: bytes = b"") -> bytes:
    return envelope.pack(msgspec.Raw(head), [body], version, label)


def in_format_1(stories: Stories) -> bytes:
    heads = np.array(stories.heads[list(_HEAD_1.names)], _HEAD_1)
    return len(stories).to_bytes(8, "little") + heads.tobytes() + stories.terms.tobytes()


def file_parsers(kind: str, data: bytes, use: Callable[[bytes], object]) -> list[Parser]:
    """For a valid file of arrays: one parser that changes its directory, and one that edits the arrays."""
    stored = arrays.unpack(kind, data, arrays.Directory({}))
    label, legends = data[: data.index(b"keyx")], stored.directory.legends
    content = {name: np.zeros(size, np.uint8) for name, size in stored.directory.arrays.items()}
    stored.fill(content)
    in_use = {name: np.unique(np.flatnonzero(array) // 4) for name, array in content.items()}

    def with_directory(head: bytes) -> None:
        use(sealed(head, bytes(stored.frame), label=label))

    def with_edits(edits: bytes) -> None:
        use(arrays.pack(kind, _edited(content, in_use, edits), legends))

    # Each writes what is there already.
    idle = [
        _EDIT.pack(number, True, 0, content[name][4 * in_use[name][0] :][:8].tobytes())
        for number, name in enumerate(content)
    ]
    return [Parser(with_directory, [msgspec.msgpack.encode(stored.directory)]), Parser(with_edits, idle)]


def _edited(content: Mapping[str, Array], in_use: Mapping[str, Sequence[int]], edits: bytes) -> dict[str, Array]:
    edited: dict[str, Array] = {}
    for number, is_in_use, word, value in _EDIT.iter_unpack(edits[: len(edits) - len(edits) % _EDIT.size]):
        name = list(content)[number % len(content)]
        if name not in edited:
            edited[name] = content[name].copy()
        start = 4 * (in_use[name][word % len(in_use[name])] if is_in_use else word) % len(content[name])
        place = edited[name][start : start + len(value)]
        place[:] = list(value[: len(place)])
    return {name: array for name, array in content.items() if array.nbytes <= _QUICK_BYTES} | edited
