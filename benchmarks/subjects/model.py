"""From labelled articles to the files of keyx_stream/subjects/data/."""

import csv
import io
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from benchmarks.labelled_news import Row, document_of
from benchmarks.subjects.encoding import encode
from benchmarks.subjects.fitting import Example, Fitted, Recipe, fit
from benchmarks.subjects.vocabulary import Piece, known_languages
from keyx_stream.core.kernels import Array
from keyx_stream.files.disk import replace_file
from keyx_stream.languages.background import WORDS_IN_STORY
from keyx_stream.languages.language import Languages
from keyx_stream.languages.word_map import hash_words, pack_words
from keyx_stream.pipeline import chunks
from keyx_stream.subjects.iptc import parents_of, read_concepts
from keyx_stream.subjects.pieces import VALUE_BITS, WordPieces
from keyx_stream.subjects.pooling import MIDDLE, ROW_BYTES, SCALES, gather
from keyx_stream.text.reader import Reader

LEVELS = 3
_DIRECTIONS = 768


def write_concepts(taxonomy: Path, path: Path) -> list[Row]:
    """Write the first levels without their definitions, and return them as examples: a label over a definition."""
    with taxonomy.open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    kept = [row for row in rows if not row["broader"]]
    # The list grows as it is walked, which puts siblings together, in the order of their parents.
    for parent in kept:
        kept += [row for row in rows if row["broader"] == parent["id"] and int(row["level"]) <= LEVELS]
    names = ["id", "broader", *(name for name in rows[0] if name.startswith("label@"))]
    table = [names, *([" ".join(row[name].split()) for name in names] for row in kept)]
    replace_file(path, "".join("\t".join(cells) + "\n" for cells in table).encode())
    return [
        {"id": row["id"], "lang": "en", "title": row["label@en"], "text": row["definition"], "subjects": [row["id"]]}
        for row in kept
    ]


class Builder:
    def __init__(self, pieces: Sequence[Piece], concepts: Path, cache: Path) -> None:
        # In the order of the index, without the few whose hash another has.
        firsts = np.unique(hash_words([piece.letters for piece in pieces]), return_index=True)[1]
        self._letters = [pieces[i].letters for i in firsts]
        self._features = _features(pieces, cache)[firsts]
        self._rarities = 0.5 - np.log(-np.expm1(-WORDS_IN_STORY * np.array([pieces[i].share for i in firsts])))
        self._concepts = read_concepts(concepts)
        self._parents = np.array(parents_of(self._concepts))

    def examples(self, rows: Sequence[Row]) -> list[Example]:
        reader, pieces = Reader(Languages()), WordPieces(pack_words(self._letters, np.ones(len(self._letters))))
        reader.keep(pieces)
        numbers = {concept.id: number for number, concept in enumerate(self._concepts)}
        lines = {concept.id: [numbers[id] for id in (concept.id, *concept.broader)] for concept in self._concepts}
        right = (sorted({number for id in row["subjects"] for number in lines[id]}) for row in rows)
        examples = []
        for chunk in chunks(map(document_of, rows)):
            reading = reader.read(chunk)
            bags = gather(reading.batch, reading.words.columns[pieces])
            for start, end in pairwise(bags.starts):
                places = (bags.pieces[start:end] >> VALUE_BITS).astype(np.int64)
                examples.append(Example(places, bags.weights[start:end].copy(), next(right)))
        return examples

    def fit(self, examples: Sequence[Example]) -> Fitted:
        return fit(examples, self._features, self._rarities, self._parents, Recipe())

    def outcomes(self, fitted: Fitted, examples: Sequence[Example]) -> list[Array]:
        """For the top level and for those below, rows of log odds and whether the concept did fit."""
        sums = np.array([example.weights @ fitted.vectors[example.pieces] for example in examples])
        odds = sums / np.sqrt(1 + np.square(sums).sum(axis=1, keepdims=True)) @ fitted.weights.T + fitted.biases
        right = np.zeros((len(examples), len(self._parents) + 1), np.bool_)
        for row, example in zip(right, examples, strict=True):
            row[[*example.concepts, -1]] = True
        asked, is_top = right[:, self._parents], self._parents < 0
        return [np.column_stack([odds[where], right[:, :-1][where]]) for where in (asked & is_top, asked & ~is_top)]

    def write(self, fitted: Fitted, calibration: Sequence[tuple[float, float]], folder: Path) -> None:
        """`calibration` is a slope and a shift of the log odds, for the top level and for those below."""
        slopes, shifts = np.array(calibration)[(self._parents >= 0).astype(int)].T
        weights = np.column_stack([fitted.weights * slopes[:, None], fitted.biases * slopes + shifts])
        values, vectors = _quantised(fitted.vectors)
        arrays = {"pieces": pack_words(self._letters, values), "vectors": vectors, "weights": weights.astype("f4")}
        for name, array in arrays.items():
            file = io.BytesIO()
            np.save(file, array)
            replace_file(folder / f"{name}.npy", file.getvalue())
        replace_file(folder / "languages.tsv", "\n".join(["lang", *known_languages(), ""]).encode())


def _features(pieces: Sequence[Piece], cache: Path) -> torch.Tensor:
    """The encodings, without what only tells their language, along their main directions and half whitened."""
    encodings = encode([piece.word for piece in pieces], cache).astype(np.float32)
    languages = np.array([piece.lang for piece in pieces])
    for code in np.unique(languages):
        encodings[languages == code] -= encodings[languages == code].mean(axis=0)
    sample = encodings[::5].copy()
    variances, directions = (part[..., -_DIRECTIONS:] for part in np.linalg.eigh(sample.T @ sample / len(sample)))
    directions = directions / variances**0.25 / np.sqrt(np.sqrt(variances).sum())
    return torch.from_numpy(encodings).bfloat16() @ torch.from_numpy(directions).bfloat16()


def _quantised(vectors: Array) -> tuple[Array, Array]:
    """Each vector's value in the index, and its bytes."""
    values = SCALES.searchsorted(abs(vectors).max(axis=1) / (MIDDLE + 0.5)).clip(1, len(SCALES) - 1)
    levels = np.rint(vectors / SCALES[values, None] + MIDDLE).clip(0, 15).astype(np.uint8)
    return values, levels[:, :ROW_BYTES] | levels[:, ROW_BYTES:] << 4
