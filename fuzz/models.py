"""Ranker, sections, pattern and IDF files, through to tagging with them."""

from functools import partial

import numpy as np

from fuzz.harness import Parser, as_file, check, news
from fuzz.stored import file_parsers
from keyx_stream import Statistics, Tagger
from keyx_stream.files.patterns import read_patterns, write_patterns
from keyx_stream.languages.numbers import language_number
from keyx_stream.languages.prior import Prior, write_prior
from keyx_stream.methods import patterns
from keyx_stream.ranker.model import SHIPPED, Model
from keyx_stream.subjects.pooling import WIDTH
from keyx_stream.subjects.sections import Sections

_STATISTICS = Statistics()


def tag_with(setting: str, data: bytes, **settings: object) -> None:
    tagger = Tagger(statistics=_STATISTICS, explain=True, **{setting: as_file("model", data)}, **settings)
    check(tagger.results(news()[1:2]))


def _ranker() -> bytes:
    """Without the clues, which are many, and with the parts that only a newsroom's model has."""
    model = Model.load(SHIPPED)
    model.clues[100:], model.any_word[0], model.serves[0] = 0, True, language_number("en")
    model.clues[0] = 1
    return model.to_bytes()


def _sections() -> bytes:
    names, slots = ["Business", "medtop:15000000"], np.arange(4, dtype=np.uint32)
    weights, rarities, word_weights = (np.ones(shape, np.float32) for shape in ((2, WIDTH + 1), 4, (4, 2)))
    return Sections(names, ["en"], weights, slots, rarities, word_weights).to_bytes()


def _patterns() -> bytes:
    write_patterns(path := as_file("seed", b""), read_patterns(patterns.SHIPPED)[:4])
    return path.read_bytes()


def _idf(code: str, words: str) -> bytes:
    values = {word: np.log(100 / count) for count, word in enumerate(words.split(), 1)}
    write_prior(path := as_file("seed", b""), Prior(code, values), "2")
    return path.read_bytes()


def parsers() -> list[Parser]:
    idf_files = [_idf("en", "Valdoria inflation rates bank of the"), _idf("zh", "地铁 线路 的")]
    return [
        *file_parsers("ranker", _ranker(), partial(tag_with, "model", subjects=False)),
        *file_parsers("sections", _sections(), partial(tag_with, "subjects", method="tfidf")),
        Parser(partial(tag_with, "model", method="patterns", options={"weight": "f"}, subjects=False), [_patterns()]),
        Parser(partial(tag_with, "idf", method="tfidf", subjects=False), idf_files),
    ]
