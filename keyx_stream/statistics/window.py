"""The recent articles, which tell corrections, wire copies and later versions from news.

An article finds its relatives by its id, fingerprints and anchors, and `kinship.py` then judges each. An anchor that
turns up in two stories is boilerplate, and leads to no one from then on.
"""

from typing import NamedTuple

import numpy as np

from keyx_stream.core.kernels import Array, inlined, kernel, mix, prefetch
from keyx_stream.statistics import version_1
from keyx_stream.statistics.bitmaps import holds_sentence
from keyx_stream.statistics.kinship import COPY, STRANGER, VERSION, has_firm_fingerprint, is_short, tie
from keyx_stream.statistics.likeness import FEWEST_WORDS, WITHOUT_FIRST, Article
from keyx_stream.statistics.stories import ANCHORS, FINGERPRINTS, LIKENESS, MOST_TERMS, SENTENCE_ANCHORS

# Two generations take turns: each is filled by this many articles, then kept while the other fills.
GENERATION = 50_000
KEYS = FINGERPRINTS + ANCHORS
# A version counts once more when it has this many times the words that its story was counted with.
GROWTH = 3

ARTICLE = np.dtype([*LIKENESS, ("story", "<u8"), ("counted_words", "<u4"), ("is_copy", "<u4")])
VERDICT = np.dtype([("story", "<u8"), ("is_copy", "?"), ("is_counted", "?")], align=True)
NOBODY, COMMON = -1, -2
# An address is a row and an age: pending, the newer generation, or the older.
AGES = 3


class Window(NamedTuple):
    """The first axis of each array is the generation. A slot holds a row of `articles` plus one, and 0 when free."""

    articles: Array  # ARTICLE
    by_id: Array  # uint32
    # uint32. Above its row a slot has some bits of the key. Two keys may share them, which only loses an anchor.
    by_key: Array


class Place(NamedTuple):
    """Where `judge` looks, and whether it writes to `pending` or to the window's newer generation."""

    window: Window
    newer: int
    pending: Window  # one generation
    old: Array  # the window of format 1
    is_pending: bool


def new_window(generations: int, articles: int) -> Window:
    rows = 1 << (articles + 1).bit_length()
    shapes = (articles, ARTICLE), (2 * rows, np.uint32), (16 * rows, np.uint32)
    return Window(*(np.zeros((generations, size), dtype) for size, dtype in shapes))


def is_sound(window: Window) -> bool:
    """Whether no slot points past the articles, and each table has the free slot that ends a search."""
    articles, mask = window.articles.shape[1], window.by_id.shape[1] // 2 - 1
    parts = (part & mask for table in window.by_key for part in np.array_split(table, 16))
    keys_fit = all(((rows <= articles) | (rows == mask)).all() for rows in parts)
    has_room = all(
        np.count_nonzero(ids) <= articles and np.count_nonzero(keys) <= KEYS * articles
        for ids, keys in zip(window.by_id, window.by_key, strict=True)
    )
    return keys_fit and has_room and bool(window.by_id.max() <= articles)


@inlined
def _copy_likeness(head: Article, article: Article) -> None:
    article.id, article.words, article.firm = head.id, head.words, head.firm
    for i in range(len(head.parity)):
        article.fingerprints[i], article.parity[i] = head.fingerprints[i], head.parity[i]
        article.first_sentences[i] = head.first_sentences[i]
    for i in range(len(head.lead)):
        article.lead[i], article.headline[i], article.names[i] = head.lead[i], head.headline[i], head.names[i]


@inlined
def _row_mask(window: Window) -> int:
    """All ones in these bits marks a key as COMMON."""
    return int(window.by_id.shape[1] // 2 - 1)


@inlined
def _key(head: Article, number: int) -> np.uint64:
    """0 where the article has no such fingerprint or anchor."""
    return mix(head.fingerprints[number] if number < FINGERPRINTS else np.uint64(head.anchors[number - FINGERPRINTS]))


@inlined
def _home(table: Array, key: np.uint64) -> int:
    return int(np.int64(key >> np.uint64(32))) & (len(table) - 1)


@inlined
def _key_slot(window: Window, generation: int, key: np.uint64) -> int:
    table = window.by_key[generation]
    slot = _home(table, key)
    while table[slot] and table[slot] ^ np.uint32(key) > _row_mask(window):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inlined
def _id_slot(window: Window, generation: int, article_id: np.uint64) -> int:
    table = window.by_id[generation]
    slot = _home(table, article_id)
    while table[slot] and window.articles[generation, table[slot] - 1].id != article_id:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inlined
def _row_in(window: Window, generation: int, key: np.uint64, is_id: bool) -> int:
    if is_id:
        return int(window.by_id[generation, _id_slot(window, generation, key)]) - 1
    held = int(window.by_key[generation, _key_slot(window, generation, key)]) & _row_mask(window)
    return COMMON if held == _row_mask(window) else held - 1


@inlined
def _generation(place: Place, age: int) -> tuple[Window, int]:
    return (place.pending, 0) if age == 0 else (place.window, (place.newer + age - 1) % 2)


@inlined
def _find(place: Place, key: np.uint64, is_id: bool) -> int:
    """The address of the latest article with this id or key; or NOBODY, or COMMON."""
    for age in range(AGES if key else 0):
        window, generation = _generation(place, age)
        row = _row_in(window, generation, key, is_id)
        if row != NOBODY:
            return COMMON if row == COMMON else row * AGES + age
    return NOBODY


@inlined
def _article(place: Place, address: int) -> Article:
    window, generation = _generation(place, address % AGES)
    return window.articles[generation, address // AGES]


@inlined
def _judge_by_old_window(old: Array, head: Article, new: Article) -> bool:
    """Give `new` the story and mark that format 1 knows for it, if any. Its stories are named by their first ids."""
    found = version_1.find(old, head.id)
    for variant in range(FINGERPRINTS):
        match = version_1.find(old, head.fingerprints[variant])
        # Format 1 also kept what a notice has left without its first line, which is just its footer.
        if match and head.firm >> (variant & WITHOUT_FIRST) & 1:
            found, new.is_copy = match, not version_1.is_own(match, head)
            if not new.is_copy:
                break
    if found:
        new.story, new.counted_words = mix(found & version_1.OWNER or found), max(head.words, FEWEST_WORDS)
    return bool(found != 0)


@inlined
def _closest_relative(place: Place, head: Article) -> tuple[int, int]:
    """The tie to it and its address, among the articles under other ids."""
    closest, relative = STRANGER, NOBODY
    for number in range(KEYS):
        address = _find(place, _key(head, number), False)
        if address >= 0 and address != relative and (not head.id or _article(place, address).id != head.id):
            found = tie(head, _article(place, address), 0 < number - FINGERPRINTS <= SENTENCE_ANCHORS)
            if found > closest:
                closest, relative = found, address
    return closest, relative


@inlined
def _judge(place: Place, head: Article, new: Article) -> tuple[bool, int]:
    """Settle the story of `new`. Returns whether it counts, and the address of its earlier version or NOBODY."""
    closest, relative = _closest_relative(place, head)
    own = _find(place, head.id, True)
    if own == NOBODY and relative == NOBODY:
        return not _judge_by_old_window(place.old, head, new), NOBODY
    earlier = _article(place, relative if own == NOBODY else own)
    new.story, new.counted_words = earlier.story, earlier.counted_words
    if own == NOBODY:
        new.is_copy = closest == COPY
        return closest == VERSION and (is_short(head) or head.words >= GROWTH * earlier.counted_words), relative
    # The first to tell a story is no copy of those who took it up.
    new.is_copy = closest == COPY and (earlier.is_copy != 0 or earlier.story != _article(place, relative).story)
    return closest != COPY and earlier.counted_words < FEWEST_WORDS and not is_short(head), own


@inlined
def _keep(place: Place, window: Window, generation: int, row: int, head: Article) -> None:
    new, mask = window.articles[generation, row], _row_mask(window)
    if head.id:
        window.by_id[generation, _id_slot(window, generation, head.id)] = row + 1
    # A copy would stand in its original's way.
    for number in range(0 if new.is_copy else KEYS):
        key = _key(head, number)
        if key:
            found = _find(place, key, False)
            is_common = number > 0 and (found == COMMON or (found >= 0 and _article(place, found).story != new.story))
            held = np.uint32(key) & ~mask | (mask if is_common else row + 1)
            window.by_key[generation, _key_slot(window, generation, key)] = held


@kernel
def judge(heads: Array, terms: Array, place: Place, first_row: int, verdicts: Array, is_held: Array) -> None:
    """Give each article its verdict, in order, and note it in the rows from `first_row` on.

    `is_held` is beside the terms, and is set for the sentences that an earlier version of the story has counted.
    """
    window, generation = (place.pending, 0) if place.is_pending else (place.window, place.newer)
    end = 0
    for i in range(len(heads)):
        head, verdict, start, end = heads[i], verdicts[i], end, end + heads[i].terms
        if head.version == 1:
            verdict.is_counted = not place.is_pending and version_1.admit(place.old, place.old[generation], head)
            continue
        for number in range(2 * KEYS):
            table = place.window.by_key[number % 2]
            prefetch(table, _home(table, _key(heads[min(i + 1, len(heads) - 1)], number // 2)))
        new = window.articles[generation, first_row + i]
        _copy_likeness(head, new)
        # From the text, so that copies which reach two replicas at once agree on it.
        new.story = mix(head.fingerprints[0] + (np.uint64(1) if has_firm_fingerprint(head, 0) else head.id))
        is_counted, earlier = _judge(place, head, new)
        if is_counted and earlier != NOBODY:
            for t in range(end - head.sentences, min(end, start + MOST_TERMS)):
                is_held[t] = holds_sentence(_article(place, earlier).first_sentences, terms[t])
        if is_counted:
            new.counted_words = head.words
        _keep(place, window, generation, first_row + i, head)
        verdict.story, verdict.is_copy, verdict.is_counted = new.story, new.is_copy, is_counted
