"""Measure the shipped subjects, and fail if they have got worse: part of `make quality`."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.labelled_news import Row, document_of, news_with_subjects, read_rows, training_news
from keyx_stream import Subject, Tagger
from keyx_stream.languages.language import Languages
from keyx_stream.pipeline import chunks
from keyx_stream.subjects.classifier import Classifier, SubjectSettings
from keyx_stream.subjects.iptc import FOLDER, Concept, Iptc, read_concepts
from keyx_stream.subjects.meanings import Interpreter
from keyx_stream.text.reader import Reader
from keyx_stream.training.filed import Filed, SubjectScore, score_subjects
from keyx_stream.training.sections import train_sections

DEV = "subjects/subjects.dev.jsonl"
# About a point under what was last measured, and two articles for a language.
FLOORS = {"desk": 90.7, "narrow": 70.0, "worst language": 81.5, "headlines": 76.0, "publishers' sections": 76.3}
FLOORS |= {"own sections": 84.8, "own sections from 20 each": 72.4}
# The last part of a publisher's section, where it plainly means one top-level concept.
PLAIN_SECTIONS = {
    "sport": "sport sports spor deportes esportes football fussball voetbal soccer baseball cricket bundesliga",
    "economy, business and finance": "business economy economia ekonomi financieel biznes wirtschaft",
    "politics": "politics politic politik politique politica polityka politika siyaset",
    "arts, culture, entertainment and media": "culture kultur cultura kultursanat film books music stage",
    "health": "health sante saglik salud",
    "environment": "environment environnement",
    "education": "education",
    "crime, law and justice": "crime court_law policiales",
}
SECTIONS, FEW, DRAWS = 10, 20, 5


@cache
def _concepts() -> list[Concept]:
    """Read alone, as a build prints figures before it has written the rest."""
    return read_concepts(FOLDER / "concepts.tsv")


def classify(rows: Sequence[Row], iptc: Iptc | None = None) -> list[list[Subject]]:
    reader = Reader(Languages())
    classifier, interpreter = Classifier(SubjectSettings(), iptc), Interpreter(reader, iptc)
    readings = map(reader.read, chunks(map(document_of, rows)))
    return [some for each in readings for some in classifier.subjects(each, interpreter.meanings(each))]


def _score(rows: Sequence[Row], given: Sequence[list[Subject]], lang: str | None = None) -> SubjectScore:
    right = [row["subjects"] if lang in (None, row["lang"]) else () for row in rows]
    score = score_subjects(right, given, _concepts())
    assert score
    return score


def print_figures(title: str, rows: Sequence[Row], given: Sequence[list[Subject]]) -> dict[str, SubjectScore]:
    scores = {lang: _score(rows, given, lang) for lang in sorted({row["lang"] for row in rows})}
    scores["all"] = _score(rows, given)
    print(f"\n| {title} | {' | '.join(scores)} |\n|---|{'--:|' * len(scores)}")
    for name in ("articles", "desk", "narrow"):
        print(f"| {name} | {' | '.join(str(getattr(score, name)) for score in scores.values())} |", flush=True)
    return scores


def _print_calibration(rows: Sequence[Row], given: Sequence[list[Subject]]) -> None:
    broader = {concept.id: concept.broader for concept in _concepts()}
    outcomes = np.array(
        [
            (subject.score, any(subject.id in (id, *broader[id]) for id in row["subjects"]))
            for row, subjects in zip(rows, given, strict=True)
            for subject in subjects
        ]
    )
    print("\n| Score | Subjects | Mean score | Share that is right |\n|---|--:|--:|--:|")
    for band in range(1, 5):
        within = outcomes[np.minimum(outcomes[:, 0] * 5, 4).astype(int) == band]
        print(
            f"| {band / 5} to {(band + 1) / 5} | {len(within)} | {' | '.join(map('{:.2f}'.format, within.mean(0)))} |"
        )


def _agreement(folder: Path) -> float:
    """With publishers' own sections, on articles that the model was not fitted to."""
    desks = {concept.label("en"): concept.id for concept in _concepts() if not concept.broader}
    meant = {section: label for label, sections in PLAIN_SECTIONS.items() for section in sections.split()}
    seen = {(row["file"], row["id"]) for row in news_with_subjects(folder)}
    rows = [
        {**row, "subjects": [desks[label]]}
        for row in training_news(folder)
        if (label := meant.get((row.get("section") or "").lower().split("/")[-1]))
        if (row["file"], row["id"]) not in seen
    ]
    given = classify(rows)
    print("\n| Publishers' section | Articles | Same desk |\n|---|--:|--:|")
    for label in (*PLAIN_SECTIONS, "all"):
        right = [row["subjects"] if label == "all" or row["subjects"] == [desks[label]] else () for row in rows]
        if score := score_subjects(right, given, _concepts()):
            print(f"| {label} | {score.articles} | {score.desk} |")
    return _score(rows, given).desk


def section_splits(folder: Path, few: bool) -> list[tuple[list[Row], list[Row]]]:
    """Articles of The Guardian's largest sections, to train on and to score."""
    rows, random = read_rows(folder / "news/en-guardian.jsonl.gz"), np.random.default_rng(0)
    largest = [name for name, _ in Counter(row["section"] for row in rows).most_common(SECTIONS)]
    splits = []
    for draw in range(DRAWS):
        groups = [[row for row in rows if row["section"] == name] for name in largest]
        places = [random.permutation(len(group)) if few else range(len(group)) for group in groups]
        marked = [
            (row, place < FEW if few else place % DRAWS != draw)
            for group, some in zip(groups, places, strict=True)
            for row, place in zip(group, some, strict=True)
        ]
        splits.append(([row for row, is_seen in marked if is_seen], [row for row, is_seen in marked if not is_seen]))
    return splits


def own_accuracy(seen: Sequence[Row], unseen: Sequence[Row]) -> float:
    with TemporaryDirectory() as folder:
        train_sections([Filed(document_of(row), [row["section"]]) for row in seen], Path(folder, "model"))
        results = Tagger("count", subjects=Path(folder, "model")).results(map(document_of, unseen))
    firsts = [result.subjects[0].id if result.subjects else None for result in results]
    return 100 * fmean(first == row["section"] for first, row in zip(firsts, unseen, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    dev = read_rows(folder / DEV)
    given = classify(dev)
    scores = print_figures("Whole articles", dev, given)
    _print_calibration(dev, given)
    headlines = [{**row, "text": ""} for row in dev if row.get("title")]
    given = classify(headlines)
    measured = {"headlines": print_figures("Headlines alone", headlines, given)["all"].desk}
    _print_calibration(headlines, given)
    measured |= {"desk": scores["all"].desk, "narrow": scores["all"].narrow or 0}
    measured["worst language"] = min(score.desk for score in scores.values())
    measured["publishers' sections"] = _agreement(folder)
    for name, few in (("own sections", False), ("own sections from 20 each", True)):
        measured[name] = fmean(own_accuracy(*split) for split in section_splits(folder, few))
        print(f"{name}: {measured[name]:.1f}")
    faults = [f"{name}: {measured[name]:.1f} is under {low}" for name, low in FLOORS.items() if measured[name] < low]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
