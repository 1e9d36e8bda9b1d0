"""What a group remembers of its topics: where its results go, and which topic each input's name stood for.

It rides in the key of a log record that has no stories, and in each snapshot. Of two with one version, the first in
the log holds, so replicas that start together agree.
"""

import msgspec

from keyx_stream.errors import FormatError

_KEY_PREFIX = b"charter "


class Input(msgspec.Struct, frozen=True):
    """`id` is the broker's. `lineage` keys the statistics' marks and made-up ids, and lasts as long as the offsets do.

    `retired` holds the ids of topics that had this name and were deleted.
    """

    id: str
    lineage: str
    retired: tuple[str, ...] = ()


class Charter(msgspec.Struct, frozen=True):
    version: int
    cluster: str
    output: str
    inputs: dict[str, Input]


def to_key(charter: Charter) -> bytes:
    return _KEY_PREFIX + msgspec.json.encode(charter)


def after(current: Charter | None, key: bytes | None) -> Charter | None:
    """The charter once a record with this key is read. Raises FormatError."""
    if not key or not key.startswith(_KEY_PREFIX):
        return current
    try:
        offered = msgspec.json.decode(key.removeprefix(_KEY_PREFIX), type=Charter)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FormatError(f"its key is malformed: {error}") from None
    return offered if current is None or offered.version > current.version else current
