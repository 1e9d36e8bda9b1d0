"""Fit the types of names: softmax regression by AdaGrad, on each article's distinct names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import babel
import numpy as np

from benchmarks.words.answers import Answers, Mention
from benchmarks.words.sources import Annotated
from keyx_stream.core.kernels import Array, add_product, kernel, vector_kernel
from keyx_stream.core.lookup import build_table
from keyx_stream.core.phrases import Context, counted_phrases, key_of
from keyx_stream.labels.types import (
    CLUE,
    KINDS,
    MOST_CLUES,
    SENSES,
    SPELLING,
    TYPES,
    TypeModel,
    gather_clues,
    gather_senses,
)
from keyx_stream.subjects.meanings import Interpreter
from keyx_stream.text.reader import Reader

MOST_KEYS = 300_000
EPOCHS, RATE, SENSE_RATE = 8, 0.15, 0.02
STEP = 1 / 48
# How often an example hides which name it is, so that endings and neighbours learn to judge new ones.
DROPOUT = 0.3
TEACHER_WEIGHT, LABEL_WEIGHT, TREEBANK_WEIGHT = 0.3, 3.0, 0.4
# Their teachers learned names from Wikipedia's links, and call many a body a place.
WEAKLY_TAUGHT, WEAK_TEACHER_WEIGHT = ("de", "es", "fr", "it", "pt"), 0.09


class Examples(NamedTuple):
    clues: Array  # CLUE, example after example
    sizes: Array
    senses: Array
    types: Array
    weights: Array
    sources: Array
    keys: Array  # equal for one name in one language


def examples(sources: Sequence[Annotated], answers: Sequence[Answers | None], reader: Reader) -> Examples:
    parts, interpreter = [], Interpreter(reader)
    for number, (source, known) in enumerate(zip(sources, answers, strict=True)):
        if mentions := [mention for mention in (known.mentions if known else ()) if mention.type]:
            parts.append(_examples_in(_context(interpreter, source), mentions, _weights(source), number))
    parts += _places(interpreter, sorted({source.lang for source in sources}))
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _weights(source: Annotated) -> tuple[float, float]:
    """Of a teacher's name, and of a trusted one."""
    trusted = LABEL_WEIGHT if source.tags else TREEBANK_WEIGHT if source.source == "tokens" else 1.0
    return WEAK_TEACHER_WEIGHT if source.lang in WEAKLY_TAUGHT else TEACHER_WEIGHT, trusted


def _context(interpreter: Interpreter, source: Annotated) -> Context:
    reading = interpreter.reader.read([source.document()])
    batch = reading.batch
    return Context(
        batch,
        counted_phrases(batch),
        np.zeros((1, 2), np.float32),
        np.zeros(1, np.int64),
        interpreter.meanings(reading),
    )


def _examples_in(context: Context, mentions: list[Mention], by_trust: tuple[float, float], number: int) -> Examples:
    tokens = context.batch.tokens["key"]
    # Of a name's mentions, the most trusted and earliest gives its type.
    best = {
        tuple(tokens[m.first : m.end].tolist()): m for m in sorted(mentions, key=lambda m: (m.is_trusted, -m.first))
    }
    chosen = list(best.values())
    names = np.array([(m.first, m.end, 0) for m in chosen])
    clues, sizes, keys = (
        np.zeros((len(names), MOST_CLUES), CLUE),
        np.zeros(len(names), np.int64),
        np.zeros(len(names), np.uint64),
    )
    senses = np.zeros((len(names), SENSES), np.float32)
    _gather(context, names, clues, sizes, senses, keys)
    weights = np.array([by_trust[m.is_trusted] for m in chosen])
    types = np.array([TYPES.index(m.type) for m in chosen])
    return Examples(
        clues[np.arange(MOST_CLUES) < sizes[:, None]], sizes, senses, types, weights, np.full(len(names), number), keys
    )


def _places(interpreter: Interpreter, codes: Sequence[str]) -> Iterator[Examples]:
    """CLDR's countries and the cities of its time zones. Their source is -1."""
    for code in codes:
        locale = babel.Locale.parse(code)
        cities = (zone.get("city") for zone in locale.time_zones.values())
        names = [
            name
            for key, name in locale.territories.items()
            if len(key) == 2 and key not in ("EU", "UN", "EZ", "ZZ", "XA", "XB")
        ]
        for name in filter(None, [*names, *cities]):
            context = _context(interpreter, Annotated(code, f"\n{name}", ""))
            found = _examples_in(context, [Mention(0, int(context.batch.starts[-1]), "place", True)], (0, 0.7), -1)
            found.clues["weight"] *= found.clues["kind"] < SPELLING
            found.senses[:, SENSES // 2 :] = 0
            yield found


@kernel
def _gather(context: Context, names: Array, clues: Array, sizes: Array, senses: Array, keys: Array) -> None:
    for i in range(len(names)):
        sizes[i] = gather_clues(context.batch, context.counted, names[i, 0], names[i, 1], clues[i])
        gather_senses(context, names[i], senses[i])
        keys[i] = key_of(context.batch.tokens, names[i, 0], names[i, 1])


def fit(found: Examples, is_used: Array) -> TypeModel:
    """`is_used` is beside the examples."""
    random = np.random.default_rng(0)
    uses = Counter(found.keys[is_used].tolist())
    # A name that every article has would teach little but itself.
    weights = found.weights * is_used / np.array([max(uses[key], 1) for key in found.keys.tolist()]) ** 0.35
    keys, rows = np.unique(found.clues["key"], return_inverse=True)
    starts, is_kept = np.r_[0, found.sizes.cumsum()], keys != 0
    for final in (False, True):
        values = found.clues["weight"] * is_kept[rows]
        table, squares = np.zeros((len(keys), len(TYPES)), np.float32), np.full(len(keys), 0.3, np.float32)
        dense = np.zeros((SENSES, len(TYPES)), np.float32)
        for _ in range(EPOCHS if final else 3):
            order = random.permutation(np.flatnonzero(is_used))
            hides = random.random(len(order)) < DROPOUT
            _epoch(
                order,
                hides,
                starts,
                rows,
                values,
                found.clues["kind"],
                found.types,
                weights,
                table,
                squares,
                found.senses,
                dense,
                np.empty(len(TYPES), np.float32),
            )
        # A first, short fit shows which clues are worth their room.
        worth = np.ptp(table, axis=1) * np.bincount(rows, values * weights.repeat(found.sizes), len(keys)) ** 0.5
        chosen = np.argsort(-worth, kind="stable")[: min(MOST_KEYS, np.count_nonzero(worth))]
        is_kept = np.isin(np.arange(len(keys)), chosen)
    return TypeModel(
        *build_table(keys[chosen], np.rint(table[chosen] / STEP).clip(-127, 127).astype(np.int8)),
        dense / np.float32(STEP),
    )


@vector_kernel
def _epoch(
    order: Array,
    hides: Array,
    starts: Array,
    rows: Array,
    values: Array,
    kinds: Array,
    types: Array,
    weights: Array,
    table: Array,
    squares: Array,
    senses: Array,
    dense: Array,
    errors: Array,
) -> None:
    for n in range(len(order)):
        i, errors[:] = order[n], 0
        for c in range(starts[i], starts[i + 1]):
            for kind in range(len(errors) if not hides[n] or kinds[c] >= SPELLING else 0):
                errors[kind] += values[c] * table[rows[c], kind]
        add_product(errors, senses[i], dense, SENSES, KINDS)
        most, total, square = max(errors[0], errors[1], errors[2], errors[3]), 0.0, 0.0
        for kind in range(len(errors)):
            errors[kind] = np.exp(errors[kind] - most)
            total += errors[kind]
        for kind in range(len(errors)):
            errors[kind] = weights[i] * (errors[kind] / total - (kind == types[i]))
            square += errors[kind] ** 2
        for j in range(SENSES):
            for kind in range(KINDS):
                dense[j, kind] -= SENSE_RATE * senses[i, j] * errors[kind]
        for c in range(starts[i], starts[i + 1]):
            if not hides[n] or kinds[c] >= SPELLING:
                squares[rows[c]] += square * values[c] ** 2
                for kind in range(len(errors)):
                    table[rows[c], kind] -= RATE * values[c] * errors[kind] / np.sqrt(squares[rows[c]])
