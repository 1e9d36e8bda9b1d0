"""The keys of names, which no language changes."""

import re
import unicodedata

_DROPPED = re.compile(r"(?<=[a-z])[\u0300-\u036f]+|(?<=\b\w)\.(?=\w\b|$)|['’ʼ´\"“”„«»\u0591-\u05bd\u0640\u064b-\u0655]")
_BLANKS = re.compile(r"(?:[\s,‐–·•・‧-]|\.(?= |$))+")
# Words that the rest would leave as they are.
_PLAIN = re.compile("(?:[a-z0-9а-яіїєґ\u4e00-\u9fff]++(?: (?!$)|$))++")
_SAME_LETTERS = str.maketrans("ıłøёى", "iloеي", "\u200c\u200d")


def name_key(name: str) -> str:
    """Without capitals, Latin accents, hyphens, apostrophes and the dots of initials."""
    folded = name.casefold()
    if _PLAIN.fullmatch(folded):
        return folded
    letters = unicodedata.normalize("NFKD", folded.replace("´", "").translate(_SAME_LETTERS))
    return unicodedata.normalize("NFC", _BLANKS.sub(" ", _DROPPED.sub("", letters)).strip()) or name
