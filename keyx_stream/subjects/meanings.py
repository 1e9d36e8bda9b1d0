"""What phrases and articles mean, as vectors. Subjects, the ranker and the types of names all read them."""

import numpy as np

from keyx_stream.core.kernels import Array, inlined, prefetch
from keyx_stream.core.phrases import Meanings
from keyx_stream.core.predicates import is_content
from keyx_stream.subjects.iptc import Iptc, shipped_iptc
from keyx_stream.subjects.pieces import MOST_PIECES, VALUE_BITS, WordPieces
from keyx_stream.subjects.pooling import MIDDLE, ROW_BYTES, SCALES, WIDTH, add_row, gather, pool
from keyx_stream.text.reader import Reader, Reading


class Interpreter:
    """For one reader, which must have read nothing yet."""

    def __init__(self, reader: Reader, iptc: Iptc | None = None) -> None:
        iptc = iptc or shipped_iptc()
        self.reader, self._vectors, self._pieces = reader, iptc.vectors, WordPieces(iptc.pieces)
        reader.keep(self._pieces)

    def meanings(self, reading: Reading) -> Meanings:
        pieces = reading.words.columns[self._pieces]
        bags = gather(reading.batch, pieces)
        return Meanings(pieces, self._vectors, pool(bags, self._vectors), bags.starts[1:] > bags.starts[:-1])

    def word_meanings(self, reading: Reading) -> Meanings:
        """Without the articles' own vectors, which depend on the sentences that the statistics fade."""
        pieces, count = reading.words.columns[self._pieces], len(reading.languages)
        return Meanings(pieces, self._vectors, np.zeros((count, WIDTH), np.float32), np.zeros(count, bool))


@inlined
def prefetch_meaning(meanings: Meanings, word: int) -> None:
    prefetch(meanings.vectors, ROW_BYTES * (meanings.pieces[word, 0] >> VALUE_BITS))


@inlined
def phrase_vector(meanings: Meanings, tokens: Array, start: int, end: int, vector: Array) -> float:
    """Fill `vector`, and return its length, which is greater the more the words tell of a subject."""
    total = np.float32(0)
    for j in range(WIDTH):
        vector[j] = 0
    for t in range(start, end):
        for k in range(MOST_PIECES if is_content(tokens[t]) else 0):
            piece = meanings.pieces[tokens[t].word, k]
            if not piece:
                break
            weight = SCALES[piece % len(SCALES)]
            add_row(vector, meanings.vectors[piece >> VALUE_BITS], weight)
            total += weight
    squares = np.float32(0)
    for j in range(WIDTH):
        vector[j] -= np.float32(MIDDLE) * total
        squares += vector[j] * vector[j]
    return float(np.sqrt(squares))
