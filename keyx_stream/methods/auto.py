"""The default method: a small learned model gives each well-formed phrase its chance of being publishable."""

from pathlib import Path

import numpy as np

from keyx_stream.core.kernels import Array, kernel, sizes_of
from keyx_stream.core.phrases import Context, Phrases
from keyx_stream.core.selection import Policy
from keyx_stream.methods.base import Method, NoOptions, Scores, model_name
from keyx_stream.ranker.candidates import shortlist
from keyx_stream.ranker.features import describe
from keyx_stream.ranker.model import SHIPPED, Model
from keyx_stream.ranker.reasons import reasons

_SUREST = np.float32(9)  # in log odds


class Scorer(Method):
    """A newsroom's model serves the languages of its archive, and the shipped one all others."""

    def __init__(self, options: NoOptions, model: str | Path | None) -> None:
        first = Path(model or SHIPPED)
        self._models = [Model.load(first)]
        self.models = [model_name(first)]
        if self._models[0].serves.any():
            self._models.append(Model.load(SHIPPED))
            self.models.append(model_name(SHIPPED))
        self._floors = np.array([each.floors for each in self._models], np.float64)
        self._any_word = np.array([each.any_word[0] for each in self._models])

    def models_for(self, languages: Array) -> Array:
        if len(self._models) == 1:
            return super().models_for(languages)
        return (~np.isin(languages, self._models[0].serves)).astype(np.int64)

    def policy(self, top: int, languages: Array) -> Policy:
        which = self.models_for(languages)
        return Policy(top, 0.0, self._floors[which], ~self._any_word[which])

    def score(self, context: Context, phrases: Phrases, notes: None, top: int, explain: bool) -> Scores:
        which = self.models_for(context.languages)
        chosen = shortlist(context.batch, phrases, top, self._any_word[which])
        features, sizes = describe(context, phrases, chosen), sizes_of(chosen.starts)
        scores, raw = np.zeros(len(phrases.rows), np.float32), np.zeros(len(phrases.rows), np.float32)
        details: dict[str, Array] = {}
        for number, model in enumerate(self._models):
            own = slice(None) if len(self._models) == 1 else (which == number).repeat(sizes)
            rows, places = model.rows_of(context.languages).repeat(sizes), chosen.rows[own]
            _chances(model.log_odds(features, rows)[own], features.is_doubtful[own], places, scores, raw)
            for name, values in reasons(model, features, rows, chosen.starts).items() if explain else ():
                details.setdefault(name, np.zeros(len(raw)))[places] = values[own]
        return Scores(scores, raw, details)


@kernel
def _chances(odds: Array, is_doubtful: Array, places: Array, scores: Array, raw: Array) -> None:
    for i in range(len(places)):
        raw[places[i]] = odds[i]
        scores[places[i]] = (not is_doubtful[i]) / (1 + np.exp(-min(max(odds[i], -_SUREST), _SUREST)))
