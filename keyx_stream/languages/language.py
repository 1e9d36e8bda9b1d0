"""A language, put together from the parts that its table declares."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import Stemmer

from keyx_stream.core.kernels import Array
from keyx_stream.core.locking import one_at_a_time
from keyx_stream.languages.background import Background
from keyx_stream.languages.folding import Folding
from keyx_stream.languages.furniture import Furniture
from keyx_stream.languages.lines import Lines
from keyx_stream.languages.numbers import language_number
from keyx_stream.languages.prior import read_prior
from keyx_stream.languages.segmenters import Chinese, Japanese, MissingExtraError, Segmenter, Thai, read_user_words
from keyx_stream.languages.table import read_table
from keyx_stream.languages.word_classes import WordClasses

_INITIALS = re.compile(r"(?:\w\.){2,}|\w(?:\.\w)+")


class Language:
    def __init__(self, code: str, segmenter: Segmenter | None = None, warnings: tuple[str, ...] = ()) -> None:
        table = read_table(code)
        folding = Folding(table, segmenter)
        furniture = Furniture(table, folding)
        self.code = code
        self.number = language_number(code)
        self.seed = np.uint64((self.number << 40) | 1 << 63)
        self.habits, self.has_clitics = table.habit_bits, bool(table.clitics)
        self.segmenter = segmenter
        self.rewrite = segmenter.rewrite if segmenter else None
        self.fold, self.standard = folding.fold, folding.standard
        self.boilerplate, self.headline_label = furniture.boilerplate, furniture.headline_label
        self.background = Background.of_list(table.frequencies)
        self.giveaways = furniture.giveaways
        self.usual_zipf, self.lists_whole_words = self.background.usual_zipf(), table.lists_whole_words
        self.stem = _stemmer(code, folding.words(table.suffixes))
        self._classes = WordClasses(code, table, folding, furniture, segmenter)
        lacks = () if self._classes.has_stop_words else (f"no stop words for language {code}: tags may be poor",)
        self.warnings = warnings + lacks

    def describe(self, spellings: Lines) -> tuple[Lines, str, Array, Array]:
        """The words' forms, their stems a line each, their facts and their Zipf values."""
        forms = Lines(self.fold(spellings.text))
        bare = forms.words
        if "." in forms.text:
            bare = [form.replace(".", "") if "." in form and _INITIALS.fullmatch(form) else form for form in bare]
        stems = self.stem(bare)
        if not all(stems):
            stems = [stem or form for stem, form in zip(stems, forms.words, strict=True)]
        return forms, "\n".join(stems), self._classes.facts(spellings, forms), self.background.zipfs(bare)


def _stemmer(code: str, suffixes: set[str]) -> Callable[[list[str]], list[str]]:
    """Snowball's stemmer, or for a language that has none, the removal of the longest listed suffix."""
    with suppress(KeyError):
        return one_at_a_time(cast(Callable[[list[str]], list[str]], Stemmer.Stemmer(code, 0).stemWords))
    ending = re.compile(rf"(?<=\w\w)(?:{'|'.join(sorted(suffixes))})$", re.M)
    return (lambda forms: ending.sub("", "\n".join(forms)).split("\n")) if suffixes else list


class Languages(dict[str, Language]):
    """The languages of one tagger, each loaded on first use."""

    def __init__(
        self,
        *,
        user_dictionary: str | Path | None = None,
        full_mode: bool = False,
        chinese_keeps_latin: bool = True,
        idf: str | Path | None = None,
    ) -> None:
        # A user's dictionary is read now, so that a bad one is refused at the start.
        user_words = read_user_words(user_dictionary) if user_dictionary else []
        self._segmenters: dict[str, Callable[[], Segmenter]] = {
            "chinese": partial(Chinese, user_words, full_mode=full_mode, keeps_latin=chinese_keeps_latin),
            "japanese": Japanese,
            "thai": Thai,
        }
        self._prior = read_prior(idf) if idf else None

    def __reduce__(self) -> tuple[type["Languages"], tuple[()], dict[str, object]]:
        """The settings, without the languages that are loaded."""
        return Languages, (), vars(self)

    def __missing__(self, code: str) -> Language:
        name = read_table(code).segmenter
        try:
            segmenter, warnings = self._segmenters[name]() if name else None, tuple[str, ...]()
        except MissingExtraError as missing:
            segmenter, warnings = None, (f"words are not segmented: install the keyx-stream[{missing.extra}] extra",)
        language = Language(code, segmenter, warnings)
        if self._prior and self._prior.code == code:
            language.background = Background.from_idf(self._prior.idf, language.fold)
        # Another thread may have loaded it meanwhile.
        return self.setdefault(code, language)
