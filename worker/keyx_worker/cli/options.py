"""Options that several commands share. Every option is also a KEYX_ variable, with one name in all commands."""

import os
from collections.abc import Callable
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Any, TypeAlias

import click

from keyx_stream.core.records import METHODS
from keyx_worker.messages.reader import MessageReader
from keyx_worker.service.tagging import TaggingSettings

Callback: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Callback], Callback]

TRAINABLE_METHODS = ("auto", "patterns")
KEYPHRASES = "keyphrases"
# A quarter of tagging or more is Python, which runs on one thread at a time.
_USEFUL_THREADS = 4
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def option(*declarations: str, **attributes: Any) -> Decorator:
    """`click.option`, also read from the variable named after its long form: --min-score is KEYX_MIN_SCORE."""
    name = next(name for name in declarations if name.startswith("--")).split("/")[0]
    attributes.setdefault("envvar", "KEYX_" + name[2:].upper().replace("-", "_"))
    attributes.setdefault("show_default", True)
    return click.option(*declarations, **attributes)


class PortOption(click.Option):
    def resolve_envvar_value(self, ctx: click.Context) -> str | None:
        # Kubernetes sets KEYX_METRICS_PORT=tcp://ADDRESS in every pod beside a Service named keyx-metrics.
        value = super().resolve_envvar_value(ctx)
        return None if value and "://" in value else value


def bundle(argument: str, build: Callback, *options: Decorator) -> Decorator:
    """Add `options` to a command, which gets them as one `argument`: `build` called with those that it names."""

    def decorate(command: Callback) -> Callback:
        @wraps(command)
        def with_bundle(*arguments: Any, **values: Any) -> Any:
            own = {name: values.pop(name) for name in signature(build).parameters if name in values}
            return command(*arguments, **values, **{argument: build(**own)})

        decorated: Callback = with_bundle
        for add_option in reversed(options):
            decorated = add_option(decorated)
        return decorated

    return decorate


def parse_pairs(_context: click.Context, _parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all(pair.find("=") > 0 for pair in pairs):
        raise click.BadParameter("write it as NAME=VALUE")
    return {name.strip(): value.strip() for name, _, value in (pair.partition("=") for pair in pairs)}


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _USEFUL_THREADS)


def threads_option(default: int | Callable[[], int], described: str) -> Decorator:
    """`tagging_options` takes it in."""
    purpose = f"Cores to tag on. The output is the same for any number.  [default: {described}]"
    return option(
        "--threads", type=click.IntRange(min=1), default=default, show_default=False, metavar="N", help=purpose
    )


json_option = option("--json", "as_json", is_flag=True, help="Print JSON.")
quiet_option = option("--quiet", "-q", is_flag=True, help="Show no progress.")
method_option = option("--method", type=click.Choice(METHODS), default="auto", help="How phrases are ranked.")
own_options = option(
    "--option",
    "options",
    multiple=True,
    metavar="NAME=VALUE",
    callback=parse_pairs,
    help="An option of the method or of Chinese segmenting. Repeatable.",
)
user_dictionary_option = option("--user-dictionary", type=EXISTING_FILE, help="More Chinese words, one a line.")
reference_option = option("--reference", default=KEYPHRASES, metavar="FIELD", help="The field with the right tags.")
model_option = option("--model", type=EXISTING_FILE, help="A model from `keyx train`, in place of the shipped one.")
sections_option = option("--sections", type=EXISTING_FILE, help="Your sections from `keyx train`, as the subjects.")
idf_option = option("--idf", type=EXISTING_FILE, help="A `word value` IDF file: the prior for its language.")
# Of all that a tagger is told, only how Chinese is cut into words changes what is read and counted.
word_options = bundle("tagging", TaggingSettings, own_options, user_dictionary_option)

tagging_options = bundle(
    "tagging",
    TaggingSettings,
    method_option,
    option("--top", type=click.IntRange(min=1), default=10, metavar="N", help="The most tags for an article."),
    option("--min-score", type=click.FloatRange(0, 1), metavar="SCORE", help="Drop tags that score less."),
    model_option,
    option("--vocabulary", type=EXISTING_FILE, help="House vocabulary: CSV, TSV, .xlsx or SKOS."),
    option("--vocabulary-only", is_flag=True, help="Give no tags from outside the vocabulary."),
    option("--block", type=EXISTING_FILE, help="Phrases never to publish, one a line."),
    option("--subjects/--no-subjects", default=True, help="Say what each article is about, in IPTC Media Topics."),
    option("--subject-lang", metavar="CODE", help="The language of subjects' labels.  [default: the article's]"),
    sections_option,
    option("--explain", is_flag=True, help="Add each tag's raw score and what went into it."),
    own_options,
    user_dictionary_option,
    idf_option,
)


def _field_option(name: str, purpose: str) -> Decorator:
    return option(f"--{name}-field", f"{name}_fields", multiple=True, metavar="PATH", help=f"{purpose} Repeatable.")


_article_options = (
    _field_option("id", "Where a message has its id, as a dotted path."),
    _field_option("title", "Where it has its title."),
    _field_option("text", "Where it has its text."),
    option("--plain-text", is_flag=True, help="Each message or line is an article's text, not JSON."),
)
# The other options change only the result, which is the worker's to make.
sending_options = bundle("reader", MessageReader, *_article_options)
message_options = bundle(
    "reader",
    MessageReader,
    *_article_options,
    _field_option("lang", "Where it has its language."),
    _field_option("copy", "A field to copy to the output."),
    option("--lang", metavar="CODE", help="The language of articles that declare none.  [default: detected]"),
)
