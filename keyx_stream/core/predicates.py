"""Questions about a token, by name. Each is inlined into the kernel that asks it, and has no branch."""

from typing import Any, TypeAlias

import numpy as np

from keyx_stream.core import tokens as kinds
from keyx_stream.core.kernels import Array, inlined

# A row of Batch.tokens.
Token: TypeAlias = Any


@inlined
def has(token: Token, marks: int) -> bool:
    """Any of these marks."""
    return bool(token.marks & marks != 0)


@inlined
def has_all(token: Token, marks: int) -> bool:
    return bool(token.marks & marks == marks)


@inlined
def has_without(token: Token, marks: int, unwanted: int) -> bool:
    """All of `marks`, and none of `unwanted`."""
    return bool(token.marks & (marks | unwanted) == marks)


@inlined
def is_among(pos: int, parts: int) -> bool:
    """Whether a part of speech is in a set that `parts_of_speech` made."""
    return bool(parts >> pos & 1 != 0)


@inlined
def letters(token: Token) -> int:
    return int(token.end - token.start)


@inlined
def is_word(token: Token) -> bool:
    return has(token, kinds.WORD)


@inlined
def is_content(token: Token) -> bool:
    return has(token, kinds.CONTENT)


@inlined
def is_noise(token: Token) -> bool:
    return has(token, kinds.NOISE)


@inlined
def is_heard_word(token: Token) -> bool:
    """A word or number outside boilerplate."""
    return has_without(token, kinds.WORD, kinds.NOISE)


@inlined
def is_unspaced(token: Token) -> bool:
    return has(token, kinds.UNSPACED)


@inlined
def is_lone_character(token: Token) -> bool:
    """Of a script without spaces, where one character is seldom a word by itself."""
    return is_unspaced(token) & (letters(token) == 1)


@inlined
def is_name(token: Token) -> bool:
    return has(token, kinds.NAME)


@inlined
def starts_name(token: Token) -> bool:
    return has_without(token, kinds.NAME, kinds.BOUND)


@inlined
def continues_name(token: Token) -> bool:
    return has(token, kinds.BOUND)


@inlined
def is_in_name(token: Token) -> bool:
    """A name, or a word such as "of" inside one."""
    return has(token, kinds.NAME | kinds.BOUND)


@inlined
def cuts_name(first: Token, after: Token) -> bool:
    """Whether the span from `first` up to `after` starts or ends inside a name."""
    return continues_name(first) | continues_name(after)


@inlined
def is_joined(token: Token) -> bool:
    """Whether a phrase may run on to this token from the one before."""
    return has(token, kinds.JOINED)


@inlined
def is_joined_as(token: Token, parts: int) -> bool:
    """Whether a phrase may run on to this token, and it is one of these parts of speech."""
    return is_joined(token) & is_among(token.pos, parts)


@inlined
def starts_sentence(token: Token) -> bool:
    return has(token, kinds.SENTENCE_START)


@inlined
def starts_line(token: Token) -> bool:
    return has(token, kinds.LINE_START)


@inlined
def is_in_headline(token: Token) -> bool:
    return has(token, kinds.HEADLINE)


@inlined
def is_shouted(token: Token) -> bool:
    return has(token, kinds.SHOUTED)


@inlined
def marks_within(tokens: Array, start: int, end: int) -> int:
    """The marks that any of these tokens has. Ask `includes` about them."""
    marks = 0
    for t in range(start, end):
        marks |= tokens[t].marks
    return marks


@inlined
def list_marked(tokens: Array, start: int, end: int, marks: int, listed: Array) -> int:
    """List the tokens that have any of these marks, and count them. A branch for each token would mispredict."""
    count = 0
    for t in range(start, end):
        listed[np.uint64(count)] = t
        count += has(tokens[np.uint64(t)], marks)
    return count


@inlined
def includes(marks: int, wanted: int) -> bool:
    return marks & wanted != 0


def having(tokens: Array, marks: int) -> Array:
    """`has` for a whole array, from Python."""
    return np.asarray(tokens["marks"] & marks != 0)
