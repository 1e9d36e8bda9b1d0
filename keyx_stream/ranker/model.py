"""The ranker's weights, their file, and the kernel that runs them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from keyx_stream.core.kernels import Array, add_product, aligned_zeros, local_floats, prefetch, vector_kernel
from keyx_stream.errors import FormatError, NewerFormatError
from keyx_stream.files import arrays
from keyx_stream.files.disk import naming, replace_file
from keyx_stream.ranker import version_1
from keyx_stream.ranker.feature_names import FEATURES
from keyx_stream.ranker.features import CLUE_SLOTS, CLUES, Features

SHIPPED = Path(__file__).with_name("news.model")
HIDDEN = 64
LANGUAGE_ROWS = 32
INPUTS = len(FEATURES)
# A tag raises the expected F1 if its chance is above half of that F1. The best few are given even if none is likely.
FLOORS_FOR_F1 = 0.13, 0.4
_KIND = "ranker"


class Model(NamedTuple):
    """One hidden layer. Each known language shifts the layer's biases; row 0 serves all others."""

    weights: Array  # float32[INPUTS, HIDDEN]
    biases: Array  # float32[LANGUAGE_ROWS, HIDDEN + 1]: the last column is the output's
    outputs: Array  # float32[HIDDEN]
    clues: Array  # float32[2 * CLUE_SLOTS]: those of the phrase, then those of its setting
    languages: Array  # int64[LANGUAGE_ROWS]: language numbers, 0 where a row is free
    any_word: Array  # bool[1]: its archive tags verbs and parts of names too, so no single word is ruled out
    floors: Array  # float32[2]: the score that a tag needs by default, or else this share of the best tag's
    serves: Array  # int64[LANGUAGE_ROWS]: the only languages that it is for; all zeros for every language

    @classmethod
    def blank(cls) -> "Model":
        shapes = (INPUTS, HIDDEN), (LANGUAGE_ROWS, HIDDEN + 1), (HIDDEN,), (2 * CLUE_SLOTS,)
        weights, biases, outputs, clues = (aligned_zeros(shape, np.float32) for shape in shapes)
        languages, serves = np.zeros((2, LANGUAGE_ROWS), np.int64)
        floors = np.array(FLOORS_FOR_F1, np.float32)
        return cls(weights, biases, outputs, clues, languages, np.zeros(1, np.bool_), floors, serves)

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        with naming(path):
            return cls.from_bytes(Path(path).read_bytes())

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        """The features and hidden units that the file lacks have no weight."""
        model, stored = cls.blank(), arrays.unpack(_KIND, data, version_1.DIRECTORY)
        names = stored.directory.legends.get("features", [])
        if unknown := set(names) - set(FEATURES):
            raise NewerFormatError(f"this release lacks the model's feature {min(unknown)[:40]!r}: upgrade keyx")
        units = min(stored.directory.arrays.get("outputs", 0) // 4, HIDDEN)
        shapes = (len(set(names)), units), (LANGUAGE_ROWS, units + 1), (units,)
        weights, biases, outputs = (np.zeros(shape, np.float32) for shape in shapes)
        read = model._replace(weights=weights, biases=biases, outputs=outputs)
        stored.fill(read.stored_arrays())
        if len(weights) != len(names) or not all((np.abs(part) < 1e6).all() for part in read):
            raise FormatError("damaged ranker: a weight is out of range, or a feature is named twice")
        model.weights[list(map(FEATURES.index, names)), :units], model.outputs[:units] = weights, outputs
        model.biases[:, :units], model.biases[:, HIDDEN] = biases[:, :units], biases[:, units]
        return model

    def stored_arrays(self) -> dict[str, Array]:
        return {**self._asdict(), "clues": self.clues[:CLUE_SLOTS], "setting_clues": self.clues[CLUE_SLOTS:]}

    def to_bytes(self) -> bytes:
        return arrays.pack(_KIND, self.stored_arrays(), {"features": FEATURES})

    def save(self, path: str | Path) -> None:
        replace_file(path, self.to_bytes())

    def __reduce__(self) -> tuple[Callable[[bytes], "Model"], tuple[bytes]]:
        return self.from_bytes, (self.to_bytes(),)

    def rows_of(self, languages: Array) -> Array:
        rows: Array = (languages[:, None] == self.languages).argmax(axis=1)
        return rows

    def log_odds(self, features: Features, rows: Array) -> Array:
        """For each candidate, given its language's row."""
        odds, parts = np.empty(len(rows), np.float32), (self.weights, self.biases, self.outputs, self.clues)
        _run(*parts, features.values, features.clues, rows, odds)
        return odds


@vector_kernel
def _run(
    weights: Array,
    biases: Array,
    outputs: Array,
    clue_weights: Array,
    values: Array,
    clues: Array,
    rows: Array,
    odds: Array,
) -> None:
    hidden = local_floats(HIDDEN)
    for i in range(len(rows)):
        for clue in range(CLUES):
            prefetch(clue_weights, clues[min(i + 3, len(rows) - 1), clue])
        for unit in range(HIDDEN):
            hidden[unit] = biases[rows[i], unit]
        add_product(hidden, values[i], weights, INPUTS, HIDDEN)
        total = biases[rows[i], HIDDEN]
        for unit in range(HIDDEN):
            total += outputs[unit] * max(hidden[unit], np.float32(0))
        for clue in range(CLUES):
            total += clue_weights[clues[i, clue]]
        odds[i] = total
