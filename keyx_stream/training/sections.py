"""Fit a newsroom's own sections to its archive, by ridge regression on the shipped vectors and the archive's words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from keyx_stream.core.kernels import Array
from keyx_stream.errors import SettingError
from keyx_stream.languages.codes import UNDETERMINED
from keyx_stream.pipeline import chunks
from keyx_stream.subjects.iptc import shipped_iptc
from keyx_stream.subjects.pieces import WordPieces
from keyx_stream.subjects.pooling import gather, pool
from keyx_stream.subjects.sections import MOST_SECTIONS, MOST_WEIGHTS, Sections, columns_of, least_chance
from keyx_stream.subjects.word_counts import SLOTS, UNKNOWN, Rows, add_product, count_words, weigh
from keyx_stream.tagger import languages_for
from keyx_stream.text.reader import Reader
from keyx_stream.training.calibration import chance, fit_line
from keyx_stream.training.filed import Filed

FOLDS = 5
# Of a section, and of a language.
FEWEST_ARTICLES = 5
# Once so many articles have been held out, further folds would add little but time.
_ENOUGH_HELD_OUT = 1500
_MOST_WORDS = 60_000
# Sections that are subjects gain much from the vectors, and those that are places or genres little. Both are tried.
_VECTOR_WEIGHTS = (0.25, 1.0)
_STIFFNESS, _STEPS = 0.3, 40


@dataclass(frozen=True)
class SectionReport:
    """`accuracy` is the percentage of held-out articles whose best section is right. The saved model has seen all."""

    articles: int
    sections: int
    sections_left_out: int
    held_out: int
    accuracy: float
    commonest: float  # the accuracy of always giving the largest section


class _Archive(NamedTuple):
    counts: Rows  # by slot
    dense: Array  # float32[articles, WIDTH + 1]: the vector, then 1
    languages: list[str]


def train_sections(
    filed: Sequence[Filed], out: str | Path, options: Mapping[str, object] | None = None
) -> SectionReport:
    """Write a model for `Tagger(subjects=out)`. It knows the largest sections, and the languages of their articles."""
    sizes = Counter(name for article in filed for name in article.subjects)
    names = [name for name, size in sizes.most_common(MOST_SECTIONS) if size >= FEWEST_ARTICLES]
    if len(names) < 2:
        raise SettingError(
            f"training needs two sections of at least {FEWEST_ARTICLES} articles; there are {len(names)}"
        )
    # Articles of the sections that are left out stay, to show what belongs in none.
    filed = [article for article in filed if article.subjects]
    right = np.array([[name in article.subjects for name in names] for article in filed], np.float32)
    archive = _read(filed, Reader(languages_for(dict(options or {}))))
    folds = _folds(right)
    held_out = np.concatenate(folds)
    trials = {weight: _held_out_scores(archive, right, folds, names, weight) for weight in _VECTOR_WEIGHTS}
    weight, scores = min(trials.items(), key=lambda trial: _error(trial[1], right[held_out]))
    slope, shift = fit_line(scores.ravel(), right[held_out].ravel())
    sections = _fit(archive, right, np.ones(len(filed), np.bool_), names, weight)[0]
    sections.weights[:] *= slope
    sections.weights[:, -1] += shift
    sections.word_weights[:] *= slope
    sections.save(out)
    is_given = chance(slope * scores.max(axis=1) + shift) >= least_chance(len(names))
    hits = right[held_out, scores.argmax(axis=1)] * is_given
    accuracy, commonest = 100 * float(hits.mean()), 100 * float(right[held_out, 0].mean())
    return SectionReport(len(filed), len(names), len(sizes) - len(names), len(held_out), accuracy, commonest)


def _read(filed: Sequence[Filed], reader: Reader) -> _Archive:
    iptc, every_slot = shipped_iptc(), np.arange(SLOTS, dtype=np.int32)
    pieces = WordPieces(iptc.pieces)
    reader.keep(pieces)
    parts, vectors, languages = [], [], Counter[str]()
    for chunk in chunks(article.document for article in filed):
        reading = reader.read(chunk)
        counts = count_words(reading.batch, every_slot, SLOTS)
        parts.append((counts.columns.copy(), counts.values.copy(), np.diff(counts.starts)))
        vectors.append(pool(gather(reading.batch, reading.words.columns[pieces]), iptc.vectors))
        languages.update(language.code for language in reading.languages)
    columns, values, lengths = map(np.concatenate, zip(*parts, strict=True))
    dense = np.column_stack([np.vstack(vectors), np.ones(len(filed), np.float32)])
    known = sorted(code for code, count in languages.items() if count >= FEWEST_ARTICLES and code != UNDETERMINED)
    if not known:
        raise SettingError(f"no language has {FEWEST_ARTICLES} articles: give each article its `lang`")
    return _Archive(Rows(columns, values, np.append(0, lengths.cumsum())), dense, known)


def _folds(right: Array) -> list[Array]:
    """The articles to hold out in turn, evenly over the sections."""
    shuffled = np.random.default_rng(0).permutation(len(right))
    by_section = shuffled[right[shuffled].argmax(axis=1).argsort(kind="stable")]
    return [by_section[fold::FOLDS] for fold in range(min(FOLDS, 1 + FOLDS * _ENOUGH_HELD_OUT // len(right)))]


def _held_out_scores(archive: _Archive, right: Array, folds: list[Array], names: list[str], weight: float) -> Array:
    articles = np.arange(len(right))
    return np.vstack([_fit(archive, right, ~np.isin(articles, fold), names, weight)[1][fold] for fold in folds])


def _error(scores: Array, right: Array) -> float:
    slope, shift = fit_line(scores.ravel(), right.ravel())
    return float(np.square(chance(slope * scores + shift) - right).mean())


def _fit(
    archive: _Archive, right: Array, is_used: Array, names: list[str], vector_weight: float
) -> tuple[Sections, Array]:
    """The model, and its scores for all the articles."""
    counts = archive.counts
    holders = np.bincount(counts.columns[is_used.repeat(np.diff(counts.starts))], minlength=SLOTS)
    commonest = np.argsort(-holders, kind="stable")[: min(_MOST_WORDS, MOST_WEIGHTS // len(names) - 1)]
    slots = np.append(UNKNOWN, commonest[holders[commonest] > 1]).astype(np.uint32)
    rarities = (1 + np.log((is_used.sum() + 1) / (holders[slots] + 0.5))).astype(np.float32)
    columns = columns_of(slots)[counts.columns]
    is_known = columns != UNKNOWN
    words = Rows(columns[is_known], counts.values[is_known], np.append(0, is_known.cumsum())[counts.starts])
    weigh(words, rarities)
    scales = np.append(np.full(archive.dense.shape[1] - 1, vector_weight), 1).astype(np.float32)
    design = _Design(words, len(slots), archive.dense * scales)
    word_weights, weights = design.weights(_solve(design, right, is_used[:, None]))
    sections = Sections(names, archive.languages, (weights.T * scales).copy(), slots, rarities, word_weights)
    return sections, design.scores(word_weights, weights)


class _Design:
    """The matrix of articles by features, in a sparse and a dense part."""

    def __init__(self, words: Rows, width: int, dense: Array) -> None:
        order = words.columns.argsort(kind="stable")
        articles = np.arange(len(dense), dtype=np.int32).repeat(np.diff(words.starts))
        starts = np.append(0, np.bincount(words.columns, minlength=width).cumsum())
        self._words, self._transposed, self._dense = words, Rows(articles[order], words.values[order], starts), dense

    def weights(self, shares: Array) -> tuple[Array, Array]:
        """The weights that are the articles' sum, each taken `shares` times for each section."""
        word_weights = np.zeros((len(self._transposed.starts) - 1, shares.shape[1]), np.float32)
        add_product(self._transposed, shares, word_weights)
        return word_weights, self._dense.T @ shares

    def scores(self, word_weights: Array, weights: Array) -> Array:
        scores: Array = self._dense @ weights
        add_product(self._words, word_weights, scores)
        return scores


def _solve(design: _Design, right: Array, is_used: Array) -> Array:
    """The articles' shares in ridge regression's weights, by conjugate gradients for all the sections at once."""
    shares, residual = np.zeros_like(right), right * is_used
    direction, size = residual.copy(), np.square(residual).sum(axis=0)
    for _ in range(_STEPS):
        moved = design.scores(*design.weights(direction)) * is_used + _STIFFNESS * direction
        step = size / ((direction * moved).sum(axis=0) + 1e-20)
        shares += step * direction
        residual -= step * moved
        size, before = np.square(residual).sum(axis=0), size
        direction = residual + size / (before + 1e-20) * direction
    return shares
