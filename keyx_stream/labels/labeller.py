"""The label stage. Each distinct line of mentions is judged once."""

from itertools import pairwise

import numpy as np

from keyx_stream.core.memo import Budget, Memo
from keyx_stream.core.phrases import NONE, Phrases
from keyx_stream.core.records import Tag
from keyx_stream.core.selection import Picks
from keyx_stream.labels.mentions import mention_lines
from keyx_stream.labels.pages import Page, Pages, Question
from keyx_stream.languages.language import Language
from keyx_stream.tags import Shown
from keyx_stream.text.reader import Reading

REMEMBERED = 40_000  # lines, phrases and words, in all languages together


class Labeller:
    def __init__(self) -> None:
        self._pages: dict[Language, Memo[Question, Page]] = {}
        self._budget = Budget(REMEMBERED)

    def label(self, reading: Reading, phrases: Phrases, picks: Picks, shown: Shown, tags: list[Tag]) -> None:
        """Set each tag's `label`, `key` and `country`, and take clitics and particles off its `text`.

        The tags of a vocabulary's entries are left to `EntryLabeller`.
        """
        if len(own := (phrases.rows["entry"][picks.rows] == NONE).nonzero()[0]) < len(tags):
            picks, shown = Picks(picks.rows[own], own.searchsorted(picks.starts)), shown._replace(rows=shown.rows[own])
            tags = [tags[i] for i in own.tolist()]
        for language in set(reading.languages) - self._pages.keys():
            self._pages[language] = Memo(Pages(language, self._budget).page, self._budget)
        clitics = np.array([language.has_clitics for language in reading.languages])
        lines = mention_lines(reading.batch, phrases, picks, shown, clitics)
        for language, (start, end) in zip(reading.languages, pairwise(picks.starts.tolist()), strict=True):
            pages = self._pages[language]
            for i in range(start, end):
                tag = tags[i]
                page = pages[lines[i], tag.kind, tag.type]
                tag.label, tag.key, tag.country = page.label, page.key, page.country
                if page.bare:
                    _narrow(tag, page.bare)


def _narrow(tag: Tag, bare: str) -> None:
    """Show only this part of the tag's text, where the offsets can follow."""
    at = tag.text.find(bare)
    if at < 0:
        return
    if tag.start is not None and tag.end is not None:
        if tag.end - tag.start != len(tag.text):
            return
        tag.start, tag.end = tag.start + at, tag.start + at + len(bare)
    tag.text = bare
