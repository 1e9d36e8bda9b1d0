"""Spellings made comparable: without the differences of case, encoding and script."""

import re
import unicodedata

from keyx_stream.languages.segmenters import Segmenter
from keyx_stream.languages.table import Table

_SAME_LETTERS = (("’", "'"), ("ʼ", "'"), ("‐", "-"), ("ё", "е"), ("i̇", "i"), ("\u200c", ""), ("\u200d", ""))
_VOWEL_POINTS = re.compile("[\u0591-\u05bd\u0640\u064b-\u0652]")


class Folding:
    def __init__(self, table: Table, segmenter: Segmenter | None = None) -> None:
        self._table, self._segmenter = table, segmenter

    def standard(self, text: str) -> str:
        """The text in the language's standard script, character for character: Chinese is simplified."""
        return self._segmenter.standard(text) if self._segmenter else text

    def fold(self, text: str) -> str:
        """Line feeds are kept."""
        if text.isascii() and not self._table.dotless_i:
            return text.lower()
        text = self.standard(unicodedata.normalize("NFKC", text.replace("´", "'")))
        if self._table.dotless_i:
            text = text.replace("I", "ı").replace("İ", "i")
        text = text.casefold()
        if not text.isascii():
            text = unicodedata.normalize("NFC", text)
            if self._table.vowel_points:
                text = _VOWEL_POINTS.sub("", text)
            for variant, letter in _SAME_LETTERS:
                text = text.replace(variant, letter)
        return text

    def words(self, *lists: str) -> set[str]:
        """The folded words of a table's lists."""
        return set(self.fold(" ".join(lists)).split())
