"""Reading a topic once, up to where it ends now, from outside any group."""

from collections.abc import Iterator, Mapping
from contextlib import closing

from keyx_worker.messages.records import Message
from keyx_worker.topics import Topic, Topics

_WAIT_SECONDS = 0.1


def sweep(
    topics: Topics, topic: Topic, backlog: int | None = None, starts: Mapping[int, int] | None = None
) -> Iterator[list[Message]]:
    """Yield its committed messages, or those of its last `backlog` offsets, shared between the partitions.

    With `starts`, only its partitions are read, each from its offset.
    """
    with closing(topics.reader(topic, topic.partitions)) as reader:
        ends = {}
        for partition in range(topic.partitions):
            start, ends[partition] = reader.bounds(partition)
            if backlog is not None:
                start = max(start, ends[partition] - backlog // topic.partitions)
            if starts is not None:
                start = min(max(start, starts.get(partition, ends[partition])), ends[partition])
            reader.seek(start, partition)
        while any(reader.position(partition) < end for partition, end in ends.items()):
            yield [message for message in reader.read(_WAIT_SECONDS) if message.offset < ends[message.partition]]
