"""`make bench`: prints every speed and memory figure as Markdown tables."""

import os
import platform
import re
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from benchmarks import agreement, local, on_kafka, plot
from benchmarks.bench import Bench, Table, Unavailable
from deploy.kafka.jars import KafkaUnavailable
from keyx_stream.errors import KeyxError

SECTIONS = {
    "tag": local.tag,
    "threads": local.threads,
    "library": local.library,
    "methods": local.methods,
    "vocabulary": local.vocabulary,
    "agreement": agreement.agreement,
    "start": local.start,
    "plot": plot.plot,
    "worker": on_kafka.worker,
    "following": on_kafka.following,
    "delay": on_kafka.delay,
}
# What --data looks for.
CORPORA = {
    "news": "corpus-allsides.jsonl",
    "papers": "semeval2010.train.jsonl",
    "german": "news/de-trends.jsonl.gz",
    "french": "news/fr-orange.jsonl.gz",
    "russian": "ng-ru.dev.jsonl",
    "chinese": "corpus-chinanews-zh.jsonl",
}
LABELLED = "duc2001.dev.jsonl"

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_COUNT = click.IntRange(min=1)


@click.command(context_settings={"show_default": True, "max_content_width": 110})
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--only", default="", metavar="REGEX", help="Run only the rows whose names match.")
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), help="The folder of corpora.")
@click.option("--news", type=_FILE, help="Any JSON Lines of articles.")
@click.option("--papers", type=_FILE, help="Long documents.")
@click.option("--german", type=_FILE, help="German articles.")
@click.option("--french", type=_FILE, help="French articles.")
@click.option("--russian", type=_FILE, help="Russian articles.")
@click.option("--chinese", type=_FILE, help="Chinese articles.")
@click.option("--labelled", type=_FILE, multiple=True, help="For the plot's F1, which is their mean. Repeatable.")
@click.option("--articles", type=click.IntRange(min=4), help="Read only so many of each corpus.")
@click.option("--peer-bytes", type=_COUNT, default=1_500_000, help="How much text a peer is timed on.")
@click.option("--repeat", type=_COUNT, default=1, help="Take the best of so many runs.")
@click.option("--peers", type=Path, default=".venv-peers", help="The peers' virtual environment.")
@click.option("--plot", type=Path, default="docs/quality-and-speed.png", help="Where the plot is written.")
def main(sections: tuple[str, ...], only: str, data: Path | None, labelled: tuple[Path, ...], **given: Any) -> None:
    """Time keyx-stream beside its peers, in the SECTIONS named or in all. docs/speed.md gives the method."""
    if sys.platform != "linux":
        raise click.ClickException("the benchmarks read other processes' clocks and memory, which needs Linux")
    found = {name: data / file for name, file in CORPORA.items() if data and (data / file).exists()}
    files = found | {name: path for name in CORPORA if (path := given.pop(name))}
    if not files:
        raise click.UsageError("give articles to time: `make bench NEWS=articles.jsonl`, or DATA=folder")
    if not labelled and data and (data / LABELLED).exists():
        labelled = (data / LABELLED,)
    # As the `keyx` command does. The library's children inherit it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # An installed package has its bytecode, and start-up is twice as slow without.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    began = time.monotonic()
    click.echo(f"Measured on {_processor()}, {os.cpu_count()} cores, Python {platform.python_version()}.")
    with ExitStack() as resources:
        scratch = Path(resources.enter_context(tempfile.TemporaryDirectory()))
        bench = Bench(files, labelled, scratch=scratch, resources=resources, **given)
        try:
            for section in sections or SECTIONS:
                _print(SECTIONS[section](bench), only)
                click.echo(f"({section} done at {time.monotonic() - began:.0f} s)", err=True)
        except KeyxError as error:
            raise click.ClickException(str(error)) from None


def _print(table: Table, only: str) -> None:
    rows = {name: measure for name, measure in table.rows.items() if re.search(only, name)}
    if rows:
        click.echo(f"\n### {table.title}\n\n| {' | '.join(table.columns)} |\n|{'---|' * len(table.columns)}")
    for name, measure in rows.items():
        try:
            cells = list(measure())
        except (Unavailable, KafkaUnavailable) as reason:
            cells = [f"not run: {reason}", *[""] * (len(table.columns) - 2)]
        click.echo(f"| {' | '.join([name, *cells])} |")


def _processor() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return str(names[0]) if names else platform.machine()


if __name__ == "__main__":
    main()
