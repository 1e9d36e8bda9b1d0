"""What a language declares about itself in tables/CODE.toml. docs/architecture.md explains each key."""

from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from keyx_stream.core import tokens
from keyx_stream.errors import FormatError

FOLDER = Path(__file__).parent / "tables"
# Listed, so that a table that is missing from an installation is an error and not a language without one.
WITH_TABLE = (
    *("ar", "az", "be", "bg", "bn", "ca", "cs", "da", "de", "el", "en", "es", "fa", "fi", "fr", "he"),
    *("hi", "hr", "hu", "id", "is", "it", "ja", "ko", "lb", "lt", "lv", "mk", "mr", "ms", "nl", "no", "pl"),
    *("pt", "ro", "ru", "sk", "sl", "sr", "sv", "sw", "ta", "th", "tl", "tr", "uk", "ur", "vi", "zh"),
)
_HABITS = {
    "apostrophe_endings": tokens.APOSTROPHE_ENDINGS,
    "capital_nouns": tokens.CAPITAL_NOUNS,
    "elides": tokens.ELIDES,
    "has_lexicon": tokens.HAS_LEXICON,
    "inflects": tokens.INFLECTS,
    "verbs_are_nouns": tokens.VERBS_ARE_NOUNS,
}


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    # Its parts.
    habits: frozenset[str] = frozenset()
    segmenter: Literal["chinese", "japanese", "thai"] | None = None
    lexicon: Literal["english"] | None = None
    frequencies: str | None = None  # wordfreq's name for its list
    lists_whole_words: bool = True  # as against their morphemes
    head_start: int = 0  # in a vote on which language some words are in
    vowel_points: bool = False
    dotless_i: bool = False
    # Has a table of forms: for keys alone, or also for labels, where this word of a phrase takes the ending.
    base_forms: Literal["keys", "first_noun", "last_word"] | None = None
    closes_compounds: bool = False  # Corona-Krise is Coronakrise
    stacks_endings: bool = False  # arkadaş-lar-ım-la: a word has more forms than any table holds
    hyphenated_pronouns: bool = True  # dit-il, trata-se

    # Its words, with spaces between them.
    own_stop: str = ""
    not_stop: str = ""
    stop: str = ""
    determiners: str = ""
    prepositions: str = ""
    elisions: str = ""
    connectors: str = ""
    titles: str = ""
    name_heads: str = ""
    abbreviations: str = ""
    months: str = ""
    verbs: str = ""
    verb_endings: str = ""
    suffixes: str = ""
    clitics: str = ""  # written onto the front of a word
    article: str = ""  # likewise
    particles: str = ""  # written onto its end

    # What stands around its stories.
    labels: str = ""
    bylines: str = ""
    boilerplate: tuple[str, ...] = ()
    giveaways: dict[str, str] = {}

    @property
    def habit_bits(self) -> int:
        return sum(_HABITS[habit] for habit in self.habits)


@cache
def read_table(code: str) -> Table:
    """Raises OSError or FormatError, naming the file, if the installation has lost or damaged it."""
    if code not in WITH_TABLE:
        return Table()
    path = FOLDER / f"{code}.toml"
    try:
        return msgspec.toml.decode(path.read_bytes(), type=Table)
    except msgspec.DecodeError as error:
        raise FormatError(f"{path}: {error}") from None
