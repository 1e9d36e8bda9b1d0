"""The README's comparison with YAKE, KeyBERT and spaCy: python -m benchmarks.compare DATA PEERS_ENVIRONMENT"""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from benchmarks.bench import KEYX, compile_kernels
from benchmarks.corpora import json_lines, read_corpus
from benchmarks.editor import Tags
from benchmarks.labelled_news import Row, document_of, read_rows
from benchmarks.programs import Program, time_pipe
from benchmarks.scoring import score_editor
from keyx_stream import Tagger

# Each peer, and the bytes of news that it is timed on: some seconds' worth.
PEERS = {"yake-rust, single words": 5_000_000, "KeyBERT": 200_000, "spaCy": 500_000}


def _tags_of(command: Sequence[str], articles: Sequence[Row], ours: Tags) -> Tags:
    """A peer's best phrases, as many for each article as we give, so that neither side gains by giving more."""
    with Program(command) as program:
        lines = program.exchange(json_lines(list(map(document_of, articles))), len(articles)).splitlines()
    return [
        [replace(tag, text=phrase, label=phrase) for tag, phrase in zip(own, json.loads(line)["tags"], strict=False)]
        for own, line in zip(ours, lines, strict=True)
    ]


def main(folder: Path, environment: Path) -> None:
    # Threads that spin would add to a peer's CPU time.
    os.environ["OMP_NUM_THREADS"] = "1"
    articles = [row for row in read_rows(folder / "editor/editor.dev.jsonl") if row["lang"] == "en"]
    ours = [result.tags for result in Tagger().stream(map(document_of, articles))]
    news = read_corpus(folder / "corpus-allsides.jsonl")
    compile_kernels("auto")
    our_rate = time_pipe((*KEYX, "tag", "--threads", "1"), news).rate

    def report(name: str, tags: Tags, rate: float) -> None:
        figures = score_editor(articles, tags)["all"]
        cells = (figures["publishable"], figures["needed"], sum(map(len, tags)) / len(tags), rate, our_rate / rate)
        print(f"| {name} | {' | '.join(f'{cell:,.1f}' for cell in cells)} |", flush=True)

    print(f"| {len(articles)} articles | publishable | needed | Tags each | Articles a CPU second | CPU, to ours |")
    print(f"|---|{'--:|' * 5}")
    report("keyx-stream", ours, our_rate)
    for name, size in PEERS.items():
        command = (str(environment.absolute() / "bin/python"), "-m", "benchmarks.peers", "pipe", name)
        report(name, _tags_of(command, articles, ours), time_pipe(command, news.sample(size)).rate)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
