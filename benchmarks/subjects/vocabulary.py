"""Choose the pieces: the common words of each language, less their endings."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import wordfreq

from benchmarks.labelled_news import Row, document_of
from keyx_stream import Tagger
from keyx_stream.languages.language import Language, Languages
from keyx_stream.languages.lines import Lines
from keyx_stream.languages.table import WITH_TABLE, read_table

# How many pieces a language may choose. Those that another has chosen too cost nothing.
ENGLISH_PIECES, NEWS_LANGUAGE_PIECES, OTHER_PIECES = 40_000, 14_000, 7_000
SHORTEST_CUT, LONGEST_ENDING = 5, 3
FEWEST_USES_IN_NEWS = 3
_NOT_OF_A_WORD = re.compile(r"[\d\s!-@\[-`{-¿\u2000-\u206f]")


class Piece(NamedTuple):
    letters: str
    word: str  # the commonest word that starts with them, whose meaning the piece takes
    lang: str
    share: float  # of that language's words


def known_languages() -> list[str]:
    return sorted(code for code in WITH_TABLE if read_table(code).frequencies)


def choose_pieces(news: Sequence[Row]) -> list[Piece]:
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for (code, form), count in Tagger("count", subjects=False).words(map(document_of, news)).items():
        uses[code][form] = count
    spellings, languages = _usual_spellings(news), Languages()
    chosen: dict[str, Piece] = {}
    for code in known_languages():
        most = ENGLISH_PIECES if code == "en" else NEWS_LANGUAGE_PIECES if code in uses else OTHER_PIECES
        for piece in _pieces_of(languages[code], _shares(code, uses.get(code, Counter()), 6 * most))[:most]:
            rival = chosen.get(piece.letters)
            if not rival or _claim(piece) > _claim(rival):
                chosen[piece.letters] = piece._replace(word=spellings.get(piece.word, piece.word))
    return sorted(chosen.values())


def _claim(piece: Piece) -> float:
    """The encoders know English best, and other languages borrow from it most."""
    return piece.share * (10 if piece.lang == "en" else 1)


def _usual_spellings(news: Sequence[Row]) -> dict[str, str]:
    """The encoders tell Trump from trump."""
    counts = Counter(word for row in news for word in re.findall(r"(?<=[\w,] )\w+", row["text"][:2000]))
    return {word.casefold(): word for word, _ in reversed(counts.most_common())}


def _shares(code: str, uses: Counter[str], most: int) -> Counter[str]:
    """Each word's share of general text, plus half its share of the news."""
    bands = wordfreq.get_frequency_list(read_table(code).frequencies, "best" if code == "en" else "small")
    listed = [(word, 10 ** (-band / 100)) for band, words in enumerate(bands) for word in words]
    shares: Counter[str] = Counter(dict(listed[:most]))
    total = max(uses.total(), 200_000)
    shares.update({form: count / total / 2 for form, count in uses.items() if count >= FEWEST_USES_IN_NEWS})
    return shares


def _pieces_of(language: Language, shares: Counter[str]) -> list[Piece]:
    """Commonest first."""
    words = [word for word, _ in shares.most_common() if not _NOT_OF_A_WORD.search(word)]
    folded, stemmed, _, _ = language.describe(Lines("\n".join(words)))
    forms, stems = folded.words, stemmed.split("\n")
    pieces: dict[str, Piece] = {}
    for word, form, stem in zip(words, forms, stems, strict=True):
        # English stems run unlike words together, and a stem without its prefix does not tell where the ending starts.
        is_whole = language.code == "en" or form[:2] != stem[:2]
        letters = form if is_whole else form[: max(len(stem), len(form) - LONGEST_ENDING, SHORTEST_CUT)]
        piece = pieces.get(letters) or Piece(letters, word, language.code, 0)
        pieces[letters] = piece._replace(share=piece.share + shares[word])
    return sorted((piece for piece in pieces.values() if piece.letters), key=lambda piece: -piece.share)
