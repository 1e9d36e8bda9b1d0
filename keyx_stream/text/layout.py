"""One pass over each document for the noise that its layout shows, in any language."""

import numpy as np

from keyx_stream.core.kernels import Array, inlined, kernel
from keyx_stream.core.predicates import has, is_noise, list_marked, starts_line
from keyx_stream.core.tokens import DIGITS, LINE_START, OPENING, SIGN, Batch
from keyx_stream.text import lines, symbols
from keyx_stream.text.scan import SHARP
from keyx_stream.text.sentences import silence
from keyx_stream.text.transcripts import silence_transcript

_SIGNS = LINE_START | OPENING | SIGN | DIGITS  # the few tokens that matter here
_DOLLAR = ord("$")
_LINES_REMEMBERED = 24
_MOST_LINES_ABOVE = 6
# A byline has a story of at least this many tokens under it.
_SHORTEST_STORY = 20


def silence_layout(batch: Batch) -> list[int]:
    """Returns the character at which each story starts, under its bylines."""
    stories, size = np.empty(len(batch.bodies), np.int64), len(batch.tokens)
    recent = np.empty((_LINES_REMEMBERED, 3), np.int64)
    _silence_layout(batch, np.empty(size, np.int64), np.empty((size, 3), np.int64), recent, stories)
    return list(stories.tolist())


@inlined
def _keep_line_starts(tokens: Array, signs: Array) -> int:
    """Move them to the front, and return how many they are."""
    count = 0
    for t in signs:
        signs[count] = t
        count += starts_line(tokens[t])
    return count


@inlined
def _read_symbols(chars: Array, tokens: Array, signs: Array) -> None:
    for t in signs:
        token = tokens[t]
        if starts_line(token):
            lines.detach_scoreline(tokens, t)
        if has(token, DIGITS):
            symbols.detach_score(chars, token)
        elif has(token, OPENING):
            symbols.silence_ticker(chars, tokens, t)
        elif chars[token.start] == SHARP:
            symbols.silence_hashtag(chars, tokens, t)
        elif chars[token.start] == _DOLLAR:
            symbols.silence_cashtag(tokens, t)


@inlined
def _read_lines(batch: Batch, document: int, line_starts: Array, recent: Array) -> int:
    """Returns the story's first token."""
    tokens, story, end = batch.tokens, batch.bodies[document], batch.starts[document + 1]
    has_title = story > batch.starts[document]
    buttons = above = heads_start = heads_end = 0
    for i in range(len(line_starts)):
        start = line_starts[i]
        if lines.is_paragraph(tokens, start, line_starts[i + 1] if i + 1 < len(line_starts) else end):
            continue
        line = lines.read_line(batch.chars, tokens, start)
        if not line.end:
            continue
        is_above = start == story and above < _MOST_LINES_ABOVE and end - line.end >= _SHORTEST_STORY
        is_known = is_noise(tokens[start]) and is_noise(tokens[line.end - 1])
        if is_above and (is_known or lines.is_byline(tokens, start, line, has_title)):
            silence(tokens, start, line.end)
            story, above = line.end, above + 1
        elif lines.is_row(line) or lines.says_nothing(tokens, start, line):
            silence(tokens, heads_start if start == heads_end and lines.is_row(line) else start, line.end)
        elif lines.is_column_heads(tokens, start, line):
            heads_start, heads_end = start, line.end
        if lines.may_be_button(tokens, line):
            lines.silence_if_repeated(tokens, start, line, recent, buttons)
            buttons += 1
    return int(story)


@kernel
def _silence_layout(batch: Batch, scratch: Array, turns: Array, recent: Array, stories: Array) -> None:
    tokens = batch.tokens
    for document in range(len(batch.bodies)):
        body, end = batch.bodies[document], batch.starts[document + 1]
        in_title = list_marked(tokens, batch.starts[document], body, _SIGNS, scratch)
        count = in_title + list_marked(tokens, body, end, _SIGNS, scratch[in_title:])
        _read_symbols(batch.chars, tokens, scratch[:count])
        silence_transcript(batch.chars, tokens, scratch[in_title:count], turns)
        count = in_title + _keep_line_starts(tokens, scratch[in_title:count])
        story = _read_lines(batch, document, scratch[in_title:count], recent)
        stories[document] = tokens[story].start if story > body else 0
