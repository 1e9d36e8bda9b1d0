"""`keyx tag`: the worker's pipeline, on files."""

import atexit
import gc
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import click

from keyx_stream.core.records import Result
from keyx_worker.cli.inputs import Inputs, Item, files_argument
from keyx_worker.cli.options import message_options, option, quiet_option, tagging_options, threads_option, usable_cores
from keyx_worker.cli.state_file import (
    OUTPUT_FILE,
    check_writable,
    half_life_option,
    load_or_start,
    locked,
    saved_on_exit,
)
from keyx_worker.cli.terminal import show_notices
from keyx_worker.messages.output import describe, encode, encode_deletion
from keyx_worker.messages.reader import Article, MessageReader
from keyx_worker.service.tagging import TaggingSettings

if TYPE_CHECKING:
    from keyx_stream import Tagger

Guard: TypeAlias = Callable[[], AbstractContextManager[None]]
# Takes a batch, and a result for each article in it.
Writer: TypeAlias = Callable[[list[Item], Iterator[Result]], None]


@click.command()
@files_argument
@threads_option(usable_cores, "the cores, up to 4")
@tagging_options
@option("--state", type=OUTPUT_FILE, help="Statistics to start from, saved again at the end. Made if missing.")
@half_life_option
@option("--json/--table", "as_json", default=None, help="How to print.  [default: a table on a terminal, else JSON]")
@option("--highlight", is_flag=True, help="Show each article's text with its tags marked.")
@quiet_option
@message_options
def command(
    files: tuple[Path, ...],
    tagging: TaggingSettings,
    reader: MessageReader,
    state: Path | None,
    half_life: int | None,
    as_json: bool | None,
    highlight: bool,
    quiet: bool,
) -> None:
    """Tag articles from files, folders or standard input.

    A file holds JSON Lines such as {"id": "a1", "title": "...", "text": "..."}, or the text of one article.
    Each article is tagged against those before it. A bad line is reported, the rest are tagged, and the exit
    status is 1.
    """
    if as_json is None:
        as_json = not (highlight or sys.stdout.isatty())
    if state:
        check_writable(state)
        click.get_current_context().with_resource(locked(state))
    _spare_the_collector()
    show_notices()
    tagger = tagging.build(load_or_start(state, half_life))
    write = _json_writer(tagging.method) if as_json else _table_writer(tagging, highlight)
    # Results on the terminal are progress enough.
    inputs = Inputs(files, reader, quiet=quiet or sys.stdout.isatty())
    with ExitStack() as stack:
        if state or tagging.threads > 1:
            # Compile now, while Ctrl-C still works.
            tagger.warm()
        whole: Guard = nullcontext
        if state:
            interrupts = stack.enter_context(saved_on_exit(tagger.statistics, state))
            stack.enter_context(interrupts.allowed())
            # Statistics are never saved with half a story in them.
            whole = partial(interrupts.allowed, False)
        _tag_all(tagger, tagging.threads, inputs, whole, write)
    inputs.exit_if_faulty()


def _tag_all(tagger: "Tagger", threads: int, inputs: Inputs, whole: Guard, write: Writer) -> None:
    """Reading runs ahead to keep the threads busy, but no result waits for more input."""
    started: deque[tuple[list[Item], Callable[[], list[Result]]]] = deque()
    for batch in chain(inputs.batches(pauses=True), [[]]):
        if batch:
            with whole():
                documents = [item.document for item in batch if isinstance(item, Article)]
                started.append((batch, tagger.start_stream(documents)))
        while len(started) > (threads - 1 if batch else 0):
            done, results = started.popleft()
            write(done, iter(results()))


def _spare_the_collector() -> None:
    """Loading numba makes many lasting objects. Walking them often, and again at exit, is a quarter of a short run."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _json_writer(method: str) -> Writer:
    def write(batch: list[Item], results: Iterator[Result]) -> None:
        lines = [
            encode(item, next(results), method) if isinstance(item, Article) else encode_deletion(item)
            for item in batch
        ]
        sys.stdout.buffer.write(b"\n".join([*lines, b""]))
        sys.stdout.buffer.flush()

    return write


def _table_writer(tagging: TaggingSettings, highlight: bool) -> Writer:
    from keyx_worker.cli.display import Printer

    printer = Printer(explain=tagging.explain, highlight=highlight)

    def write(batch: list[Item], results: Iterator[Result]) -> None:
        for item in batch:
            if isinstance(item, Article):
                printer.show(describe(item, next(results), tagging.method), item.document)
            else:
                printer.show_deletion(item.id)

    return write
