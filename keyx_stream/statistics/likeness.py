"""From an article's tokens to the few hashes and bitmaps by which its copies and versions are known.

Each word of the text flips one bit of `parity`. So two texts differ there in about as many bits as they do in
words, however much they have in common: a long footer makes two notices no more alike.
Every hash here is part of the stored format.
"""

from typing import Any, TypeAlias

import numpy as np

from keyx_stream.core.kernels import LOOK_AHEAD, MULTIPLIER, Array, extend, inlined, kernel, mix, prefetch
from keyx_stream.core.predicates import has, is_content, is_heard_word, is_name, starts_line, starts_sentence
from keyx_stream.core.tokens import NUMBER, TERMINAL, Batch
from keyx_stream.statistics import bitmaps
from keyx_stream.statistics.stories import ANCHORS, FINGERPRINTS, RUN_ANCHORS

# A row of Stories.heads, or of the window's articles: both have the fields of LIKENESS.
Article: TypeAlias = Any

# A text with fewer words is short: a flash, or a feed's teaser.
FEWEST_WORDS = 30
# A title and text with fewer than this between them could be anyone's.
FEWEST_TELLING_WORDS = 4
# A text less its first or last line still stands for the story if it keeps this share of the words.
SMALLEST_CORE = 0.6
LONGEST_BYLINE, SHORTEST_LEAD = 12, 6  # words
LONGEST_LEAD = 20  # content words
OPENING_WORDS = 60
FIRST_SENTENCES = 24
WITHOUT_FIRST, WITHOUT_LAST = 1, 2
# In `firm`, above the fingerprints' bits: the text has less than this share of its headline, as a bare footer has.
ADRIFT, HEADLINE_ECHO = 1 << FINGERPRINTS, 0.25
_POWERS = np.cumprod(np.r_[np.uint64(1), np.full(255, MULTIPLIER)])


def describe(batch: Batch, terms: Array, heads: Array) -> None:
    """Complete `heads`, which have their ids, their numbers of terms and sentences, and the sentences' anchors."""
    _describe(batch, _POWERS, terms, heads)


@inlined
def _letters(batch: Batch, powers: Array, start: int, end: int) -> tuple[np.uint64, np.uint64, int]:
    """The hash of the folded letters and digits alone, the factor that shifts another hash past it, and the words."""
    hashed, shift, words = np.uint64(0), np.uint64(1), 0
    for t in range(start, end):
        prefetch(batch.words, batch.tokens[min(t + LOOK_AHEAD, end)].word)
        word = batch.words[batch.tokens[t].word]
        hashed = hashed * powers[word.form_length] + word.form
        shift *= powers[word.form_length]
        words += word.form_length > 0
    return hashed, shift, words


@inlined
def _says_nothing(tokens: Array, start: int, end: int) -> bool:
    """Whether a line is known furniture, or as short and unfinished as a byline."""
    words = 0
    for t in range(start, end):
        words += is_heard_word(tokens[t])
    return words == 0 or (words <= LONGEST_BYLINE and not has(tokens[end - 1], TERMINAL))


@inlined
def _fingerprint(batch: Batch, powers: Array, start: int, end: int, head: Article) -> None:
    tokens = batch.tokens
    second = min(start + 1, end)
    while second < end and not starts_line(tokens[second]):
        second += 1
    last = max(end - 1, second)
    while last > second and not starts_line(tokens[last]):
        last -= 1
    top, _, top_words = _letters(batch, powers, start, second)
    core, core_shift, core_words = _letters(batch, powers, second, last)
    tail, tail_shift, tail_words = _letters(batch, powers, last, end)
    fewest = max(FEWEST_WORDS, SMALLEST_CORE * (top_words + core_words + tail_words))
    spare = WITHOUT_FIRST * _says_nothing(tokens, start, second) | WITHOUT_LAST * _says_nothing(tokens, last, end)
    for variant in range(FINGERPRINTS):
        hashed, words = core, core_words
        if not variant & WITHOUT_FIRST:
            hashed, words = top * core_shift + hashed, words + top_words
        if not variant & WITHOUT_LAST:
            hashed, words = hashed * tail_shift + tail, words + tail_words
        head.fingerprints[variant] = mix(hashed) if words >= fewest else np.uint64(0)
        head.firm |= (variant & ~spare == 0) << variant


@inlined
def _fingerprint_short(batch: Batch, powers: Array, document: int, head: Article) -> None:
    """Many items of a feed share a short text, so its title counts too."""
    hashed, _, words = _letters(batch, powers, batch.starts[document], batch.starts[document + 1])
    head.fingerprints[0], head.firm = mix(hashed), words >= FEWEST_TELLING_WORDS


@inlined
def _note_words(tokens: Array, start: int, end: int, words: Array, names: Array) -> np.uint64:
    """Add the telling words of a headline or lead to the bitmaps, and return their hash."""
    key, noted = np.uint64(0), 0
    for t in range(start, end):
        token = tokens[t]
        if noted < LONGEST_LEAD and (is_content(token) or (is_heard_word(token) and token.pos == NUMBER)):
            bitmaps.add(words, token.key)
            if is_name(token):
                bitmaps.add(names, token.key)
            key, noted = extend(key, token.key), noted + 1
    return key


@inlined
def _lead(tokens: Array, start: int, end: int) -> tuple[int, int]:
    """The first sentence that is more than a byline or a caption; or else the whole text."""
    first, words = start, 0
    for t in range(start, end):
        words += is_heard_word(tokens[t])
        if starts_sentence(tokens[t + 1]):
            if words >= SHORTEST_LEAD:
                return first, t + 1
            first, words = t + 1, 0
    return start, end


@inlined
def _anchor_runs(tokens: Array, start: int, end: int, anchors: Array) -> None:
    """The least hashes of the opening's runs of four words. An edit elsewhere leaves each as it is."""
    run, words = np.uint64(0), 0
    for t in range(start, end):
        if words == OPENING_WORDS:
            break
        if is_heard_word(tokens[t]):
            run, words = run << np.uint64(16) | tokens[t].key >> np.uint64(48), words + 1
            hashed = mix(run)
            at, anchor = ANCHORS - 1 - np.int64(hashed % np.uint64(RUN_ANCHORS)), np.uint32(hashed >> np.uint64(32))
            if words >= 4 and (not anchors[at] or anchor < anchors[at]):
                anchors[at] = anchor


@inlined
def is_adrift(batch: Batch, document: int) -> bool:
    """Whether a telling headline stands over a text that has next to nothing of it."""
    tokens, body, words, echoed = batch.tokens, batch.bodies[document], 0, 0
    for t in range(batch.starts[document], body):
        words += is_content(tokens[t])
    for t in range(batch.starts[document], min(body, batch.starts[document] + OPENING_WORDS)):
        at, end = body, batch.starts[document + 1] if is_content(tokens[t]) else body
        while at < end and tokens[at].key != tokens[t].key:
            at += 1
        echoed += at < end
        if echoed >= HEADLINE_ECHO * words:
            return False
    return words >= FEWEST_TELLING_WORDS


@kernel
def _describe(batch: Batch, powers: Array, terms: Array, heads: Array) -> None:
    tokens, terms_end = batch.tokens, 0
    for document in range(len(heads)):
        head, start, end = heads[document], batch.bodies[document], batch.starts[document + 1]
        _fingerprint(batch, powers, start, end, head)
        if not head.fingerprints[0]:
            _fingerprint_short(batch, powers, document, head)
        head.firm |= ADRIFT * is_adrift(batch, document)
        words, parity = 0, head.parity
        for t in range(start, end):
            if is_heard_word(tokens[t]):
                bitmaps.toggle(parity, tokens[t].key)
                words += 1
        head.words = words
        head.anchors[0] = _note_words(tokens, batch.starts[document], start, head.headline, head.names) >> np.uint64(32)
        lead_start, lead_end = _lead(tokens, start, end)
        _note_words(tokens, lead_start, lead_end, head.lead, head.names)
        _anchor_runs(tokens, start, end, head.anchors)
        terms_end += head.terms
        for number in range(min(head.sentences, FIRST_SENTENCES)):
            bitmaps.add_sentence(head.first_sentences, terms[terms_end - head.sentences + number])
