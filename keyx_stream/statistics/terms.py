"""From a batch to its Stories: each article's id, likeness and term hashes.

A story's terms are its counted phrases, then the words that it writes as names, then the phrases that it dwells on,
then its sentences.
Every hash here is part of the stored format.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keyx_stream.core.kernels import Array, extend, inlined, kernel, mix, zero_starts
from keyx_stream.core.phrases import Phrases
from keyx_stream.core.predicates import is_heard_word, list_marked, starts_sentence
from keyx_stream.core.records import Document
from keyx_stream.core.tokens import NAME, NUMBER, Batch
from keyx_stream.statistics import likeness
from keyx_stream.statistics.stories import HEAD, SENTENCE_ANCHORS, TERM
from keyx_stream.text.reader import Reading

# A story dwells on a phrase that its title has, or that it uses this often.
DWELLING = 3
REPEAT_REACH = 256  # sentences
NAME_SALT, SENTENCE_SALT, DWELT_SALT = np.uint64(1), np.uint64(2), np.uint64(3)


class Terms(NamedTuple):
    """`sources` gives, beside each term: the phrase that is a name or is dwelt on, or the first token of a sentence."""

    sources: Array  # int32[terms]
    starts: Array  # int64[documents + 1]
    # int64[documents]: a term that every story of its language has since format 2, before those that it dwells on.
    dwelt: Array
    sentences: Array  # int64[documents]: the first of the terms that are sentences


def collect(documents: Sequence[Document], reading: Reading, counted: Phrases) -> tuple[Array, Array, Terms]:
    """The heads and terms of their Stories, which have yet to vote."""
    batch = reading.batch
    room = 2 * len(counted.rows) + 2 * len(batch.tokens) + len(documents)
    hashes = np.empty(room, TERM)
    count = len(documents)
    terms = Terms(np.empty(room, np.int32), zero_starts(count), np.empty(count, np.int64), np.empty(count, np.int64))
    heads, ids = np.zeros(count, HEAD), np.frombuffer(b"".join(map(_id_hash, documents)), "<u8")
    heads["id"], heads["language"] = ids, reading.numbers
    scratch = np.zeros(len(counted.rows), np.bool_), np.empty(len(batch.tokens), np.int64)
    total = _collect(batch, counted, reading.seeds, terms, hashes, heads, *scratch)
    likeness.describe(batch, hashes, heads)
    return heads, hashes[:total].copy(), terms


def _id_hash(document: Document) -> bytes:
    if document.id is None or document.id == "":
        return bytes(8)
    return hashlib.blake2b(f"{document.feed}\0{document.id}".encode(errors="surrogatepass"), digest_size=8).digest()


@inlined
def term_of(key: np.uint64) -> np.uint32:
    return np.uint32(mix(key) >> np.uint64(32))


@inlined
def _add_sentences(batch: Batch, document: int, terms: Terms, hashes: Array, anchors: Array, count: int) -> int:
    tokens, first = batch.tokens, count
    key, start = SENTENCE_SALT, batch.bodies[document]
    for t in range(start, batch.starts[document + 1]):
        # Without numbers, so that a footer is the same in every year.
        longer = extend(key, tokens[t].key)
        key = longer if (is_heard_word(tokens[t])) & (tokens[t].pos != NUMBER) else key
        if starts_sentence(tokens[t + 1]):
            if key != SENTENCE_SALT:
                hashes[count], terms.sources[count] = term_of(key), start
                if count - first < SENTENCE_ANCHORS:
                    # Other bits than the term's, so that the term can confirm what the anchor finds.
                    anchors[1 + count - first] = np.uint32(mix(key))
                count += 1
            key, start = SENTENCE_SALT, t + 1
    # A sentence's second use in a story is a term of its own, so that no story counts a term twice.
    for at in range(count - 1, first, -1):
        repeats = 0
        for earlier in range(max(first, at - REPEAT_REACH), at):
            repeats += hashes[earlier] == hashes[at]
        hashes[at] += repeats
    return count


@kernel
def _collect(
    batch: Batch,
    counted: Phrases,
    seeds: Array,
    terms: Terms,
    hashes: Array,
    heads: Array,
    is_named: Array,
    names: Array,
) -> int:
    count = 0
    for document in range(len(batch.bodies)):
        for p in range(counted.starts[document], counted.starts[document + 1]):
            hashes[count] = term_of(counted.spans[counted.rows[p].first].key)
            count += 1
        for n in range(list_marked(batch.tokens, batch.starts[document], batch.starts[document + 1], NAME, names)):
            token = batch.tokens[names[n]]
            phrase = counted.spans[token.span].phrase
            hashes[count], terms.sources[count] = term_of(token.key + NAME_SALT), phrase
            count += not is_named[phrase]
            is_named[phrase] = True
        terms.dwelt[document], hashes[count] = count, term_of(seeds[document] + DWELT_SALT)
        count += 1
        for p in range(counted.starts[document], counted.starts[document + 1]):
            first = counted.spans[counted.rows[p].first]
            hashes[count], terms.sources[count] = term_of(first.key + DWELT_SALT), p
            count += (counted.rows[p].count >= DWELLING) | (first.token < batch.bodies[document])
        terms.sentences[document] = count
        count = _add_sentences(batch, document, terms, hashes, heads[document].anchors, count)
        terms.starts[document + 1] = count
        heads[document].terms = count - terms.starts[document]
        heads[document].sentences = count - terms.sentences[document]
    return count
