"""The arrays that describe a batch of text, and the meaning of their bits."""

from typing import NamedTuple

import numpy as np

from keyx_stream.core.kernels import Array

# Marks that a word has wherever it stands. They take the lower 32 bits, which its row in the word table holds.
WORD = 1 << 0  # letters or digits, as against punctuation and addresses
CONTENT = 1 << 1  # a word that is no stop word, number or noise
CAPITAL = 1 << 2  # has a capital: Paris, iPhone, al-Qaeda, 5G
UPPER = 1 << 3  # two or more capitals and no small letter
LOWER = 1 << 4  # small letters only
DIGITS = 1 << 5
HYPHENATED = 1 << 6
UNSPACED = 1 << 7  # of a script that is written without spaces
CONNECTOR = 1 << 8  # a stop word that can stand inside a phrase: of, de
HONORIFIC = 1 << 9  # President, Dr
ABBREVIATION = 1 << 10  # a period after it need not end the sentence
CUE = 1 << 11  # may open a line of boilerplate
TERMINAL = 1 << 12  # punctuation that ends a sentence
MAYBE_VERB = 1 << 13  # can be a noun or a verb: strikes, cut
OPENING = 1 << 14  # a bracket
CLOSING = 1 << 15
QUOTE = 1 << 16
NAME_HEAD = 1 << 17  # ends the name of a body or place: Department, Street
AFTER_CUE = 1 << 20  # may come second in boilerplate: most sentences that open with "The" need no closer look
GIVEAWAY = 1 << 21  # may show, from anywhere in a sentence, that it is boilerplate
SIGN = 1 << 22  # a colon, # or $
# Marks that a token takes from its place, in bits 32 to 62. The network reads the first eight as one number.
SEEN_SMALL = 1 << 32  # has a capital, and the article also writes it without
SEEN_CAPITAL = 1 << 33  # has a capital, and has one somewhere that only a name would
OPENS = 1 << 34  # has a capital at the start of a sentence or a quotation, where any word would
SHOUTED = 1 << 35  # in capitals or Title Case, so its own case tells nothing
HEADLINE = 1 << 36
JOINED = 1 << 37  # may continue a phrase from the token before
POSSESSIVE = 1 << 38  # an ending such as 's follows, outside the token's span
SENTENCE_START = 1 << 39
LINE_START = 1 << 40
NAME = 1 << 41
BOUND = 1 << 42  # continues the name of the token before
NOISE = 1 << 43  # boilerplate, a dateline or a blocked phrase
AFTER_HONORIFIC = 1 << 44
MAYBE_CLAUSE = 1 << 45  # it was nearly taken for a verb
OWN_NUMBER = 1 << 46  # a number that follows the same word more than once: Euro 2028

MARK_NAMES = {mark: name.lower() for name, mark in dict(globals()).items() if name.isupper()}

# Parts of speech. Their order means nothing: ask `is_among` one of the sets below.
NOUN, PROPER, UNKNOWN, GERUND, ADJECTIVE, PARTICIPLE, VERB, ADVERB, TIME, NUMBER = range(10)
DETERMINER, PREPOSITION, FUNCTION, PUNCTUATION = range(10, 14)
PART_NAMES = (
    *("noun", "proper", "unknown", "gerund", "adjective", "participle", "verb", "adverb", "time", "number"),
    *("determiner", "preposition", "function", "punctuation"),
)
PARTS_OF_SPEECH, POS_BITS = len(PART_NAMES), 4


def parts_of_speech(*parts: int) -> int:
    return sum(1 << pos for pos in parts)


NOUNS = parts_of_speech(NOUN, PROPER, UNKNOWN)
HEADS = NOUNS | parts_of_speech(GERUND)  # can end a noun phrase
NOMINALS = HEADS | parts_of_speech(ADJECTIVE)
INFLECTING = NOMINALS | parts_of_speech(PARTICIPLE, VERB)
CONTENT_PARTS = INFLECTING | parts_of_speech(ADVERB, TIME)
NOUN_OPENERS = parts_of_speech(DETERMINER, PREPOSITION)  # a noun phrase tends to follow

# Habits of a language.
ELIDES = 1 << 0  # l'état is two words
APOSTROPHE_ENDINGS = 1 << 1  # Ankara'da is Ankara
CAPITAL_NOUNS = 1 << 2  # every noun has a capital
INFLECTS = 1 << 3  # nouns change by case
HAS_LEXICON = 1 << 4  # parts of speech come from a dictionary, not from endings
VERBS_ARE_NOUNS = 1 << 5  # any verb can name its action
ALL_HABITS = (1 << 6) - 1

TOKEN = np.dtype(
    [
        ("key", "u8"),  # hash of the language and the stem
        ("marks", "i8"),
        ("word", "i4"),  # row in the word table
        ("start", "i4"),
        ("end", "i4"),
        ("span", "i4"),  # the first of the counted spans that start at or after this token
        ("family", "u2"),  # hash of the first letters, which Israel and Israeli share
        ("pos", "u1"),
        ("zipf", "u1"),  # background frequency in tenths of log10(uses in a billion words); 0 when unlisted
    ],
    align=True,
)

WORD_ROW = np.dtype(
    [
        ("key", "u8"),
        ("form", "u8"),  # hash of the folded letters and digits, unstemmed and alike in all languages
        ("marks", "u4"),
        ("stem_start", "i4"),  # in Batch.stems
        ("ending", "u2"),  # hash of the language and the last letters
        ("family", "u2"),
        ("pos", "u1"),
        ("zipf", "u1"),
        ("stem_length", "u1"),
        ("form_length", "u1"),
    ],
    align=True,
)


class Batch(NamedTuple):
    """Documents as tokens, punctuation included. Document d is tokens[starts[d]:starts[d + 1]], title first."""

    chars: Array  # uint32 code points of every field, each followed by a line feed
    tokens: Array  # TOKEN, with two of punctuation after the last, so that a kernel may look ahead
    words: Array  # WORD_ROW
    stems: Array  # uint32 code points
    starts: Array  # int64[documents + 1]
    bodies: Array  # int64[documents]: the first token after the title
    habits: Array  # int64[documents]
