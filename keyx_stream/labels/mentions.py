"""Gather what an article says of each tag into one line of text, from which its label follows.

A line is the tag's own mention and then those that bear on it, with tabs between. Each opens with its role.
"""

import numpy as np

from keyx_stream.core.characters import CLASSES
from keyx_stream.core.kernels import Array, extend, inlined, kernel, prefetch, text_of
from keyx_stream.core.phrases import LONGEST_NAME, NONE, Phrases
from keyx_stream.core.predicates import (
    continues_name,
    has,
    is_among,
    is_joined,
    is_name,
    is_shouted,
    is_word,
    letters,
    list_marked,
    starts_sentence,
)
from keyx_stream.core.selection import Picks
from keyx_stream.core.tokens import (
    BOUND,
    CAPITAL,
    CAPITAL_NOUNS,
    CLOSING,
    INFLECTS,
    NAME,
    NOISE,
    NOUNS,
    OPENING,
    PREPOSITION,
    UPPER,
    VERB,
    Batch,
)
from keyx_stream.languages.agreement import GOVERNED, PLAIN, SUBJECT
from keyx_stream.tags import OCCURRENCES_COMPARED, Shown, write_text
from keyx_stream.text.scan import LINE_FEED

# Beside the roles in a sentence, those of the words that may spell out an acronym.
WORDS_BEFORE, WORDS_AFTER = "b", "a"
_SUBJECT, _GOVERNED, _PLAIN, _WORDS_BEFORE, _WORDS_AFTER = map(
    ord, SUBJECT + GOVERNED + PLAIN + WORDS_BEFORE + WORDS_AFTER
)
# Stands before a word whose capitals may come from its place alone.
UNTOLD_CASE = "\v"
_UNTOLD_CASE, _TAB = ord(UNTOLD_CASE), ord("\t")

_MOST_NAMES, _MOST_MENTIONS, _LONGEST_LINE = 1000, 10, 400
_LONGEST_ACRONYM, _LONGEST_ENDING, _SHORTEST_ROOT = 8, 4, 3
# Columns of the table of mentions.
_START, _END, _ROLE, _HASH = range(4)


def mention_lines(batch: Batch, phrases: Phrases, picks: Picks, shown: Shown, clitics: Array) -> list[str]:
    """A line for each pick. `clitics` marks the documents whose words take some."""
    out = np.empty(2 * shown.room + (_LONGEST_LINE + 2) * len(picks.rows), np.uint32)
    names, found = np.empty((_MOST_NAMES, 2), np.int64), np.empty((_MOST_MENTIONS + 1, 4), np.int64)
    listed = np.empty(len(batch.tokens), np.int64)
    length = _write_lines(batch, CLASSES, phrases, picks, shown.rows, clitics, listed, names, found, out)
    return text_of(out[:length]).split("\n")[:-1]


@inlined
def _list_names(batch: Batch, document: int, listed: Array, names: Array) -> int:
    """Where names decline, every word with a capital is listed: the nominative often opens a sentence."""
    count, mark = 0, CAPITAL if batch.habits[document] & INFLECTS else NAME
    for start in listed[: list_marked(batch.tokens, batch.starts[document], batch.starts[document + 1], mark, listed)]:
        if not has(batch.tokens[start], BOUND | NOISE) and count < len(names):
            end = start + 1
            while continues_name(batch.tokens[end]):
                end += 1
            names[count, _START], names[count, _END] = start, end
            prefetch(batch.chars, batch.tokens[end - 1].start)
            count += end - start <= LONGEST_NAME
    return count


@inlined
def _role(tokens: Array, start: int, end: int, habits: int) -> int:
    if not habits & INFLECTS:
        return _PLAIN
    if is_joined(tokens[start]) and tokens[start - 1].pos == PREPOSITION:
        return _GOVERNED
    return _SUBJECT if starts_sentence(tokens[start]) or tokens[end].pos == VERB else _PLAIN


@inlined
def _add(tokens: Array, start: int, end: int, role: int, found: Array, count: int) -> int:
    """Add a mention, unless the same words are there in the same role."""
    spelling = np.uint64(role)
    for t in range(start, end):
        spelling = extend(spelling, np.uint64(tokens[t].word))
    found[count, _START], found[count, _END], found[count, _ROLE], found[count, _HASH] = start, end, role, spelling
    same = 0
    while found[same, _HASH] != found[count, _HASH]:
        same += 1
    return count + (same == count and count < _MOST_MENTIONS and start < end)


@inlined
def _differ_in_ending(batch: Batch, one: int, other: int) -> bool:
    """Whether two words are the same but for what could be a case ending."""
    a, b = batch.tokens[one], batch.tokens[other]
    shorter, same = min(letters(a), letters(b)), 0
    while same < shorter and batch.chars[a.start + same] == batch.chars[b.start + same]:
        same += 1
    has_root = same >= max(min(_SHORTEST_ROOT, letters(a)), shorter - 2)
    return bool(a.key == b.key or (has_root and max(letters(a), letters(b)) - same <= _LONGEST_ENDING))


@inlined
def _has_initials(batch: Batch, start: int, end: int, acronym: int) -> bool:
    at = batch.tokens[acronym].start
    for t in range(start, end):
        if batch.chars[batch.tokens[t].start] == batch.chars[at]:
            at += 1
        elif has(batch.tokens[t], CAPITAL):
            return False
    return bool(at == batch.tokens[acronym].end)


@inlined
def _add_names(batch: Batch, habits: int, names: Array, name_count: int, found: Array, count: int) -> int:
    """The names that end as the tag's does, and for a single word those that it opens or abbreviates."""
    tokens, first, last = batch.tokens, found[0, _START], found[0, _END] - 1
    for n in range(name_count):
        start, end = names[n, _START], names[n, _END]
        role = 0
        if _differ_in_ending(batch, last, end - 1) or (first == last and tokens[first].key == tokens[start].key):
            role = _role(tokens, start, end, habits)
        elif first == last and has(tokens[first], UPPER) and _has_initials(batch, start, end, first):
            role = _WORDS_AFTER
        if role:
            count = _add(tokens, start, end, role, found, count)
    return count


@inlined
def _beside_brackets(tokens: Array, t: int, first: int) -> tuple[int, int, int]:
    """The words that may define the acronym at `t`: before it if it is in brackets, or in brackets after it."""
    reach = 2 * letters(tokens[t]) + 2
    if t > first and has(tokens[t - 1], OPENING):
        start = end = t - 1 - (t - 2 > first and not is_word(tokens[t - 2]))
        while start > first and end - start < reach and (start == end or not starts_sentence(tokens[start])):
            start -= 1
        return start, end, _WORDS_BEFORE
    start = end = t + 2
    if has(tokens[t + 1], OPENING):
        while is_word(tokens[end]) and end - start < reach:
            end += 1
    return start, end if has(tokens[end], CLOSING) else start, _WORDS_AFTER


@inlined
def _add_occurrences(batch: Batch, document: int, phrases: Phrases, row: int, found: Array, clitics: bool) -> int:
    tokens, habits, count = batch.tokens, batch.habits[document], 1
    word = tokens[found[0, _START]]
    is_acronym = found[0, _END] - found[0, _START] == 1 and has(word, CAPITAL) and letters(word) <= _LONGEST_ACRONYM
    s = phrases.rows[row].first if is_acronym or clitics or habits & INFLECTS else NONE
    for _ in range(OCCURRENCES_COMPARED):
        if s == NONE:
            break
        start, end = phrases.spans[s].token, phrases.spans[s].token + phrases.spans[s].length
        role = _role(tokens, start, end, habits)
        if is_acronym and (has(tokens[start - 1], OPENING) or has(tokens[end], OPENING)) and has(word, UPPER):
            start, end, role = _beside_brackets(tokens, start, batch.starts[document])
        elif not (clitics or habits & INFLECTS):
            end = start
        count, s = _add(tokens, start, end, role, found, count), phrases.spans[s].next
    return count


@inlined
def _add_hosts(batch: Batch, document: int, found: Array, count: int) -> int:
    """The words that are the tag's first but for the letters in front."""
    word = batch.tokens[found[0, _START]]
    for t in range(batch.starts[document], min(batch.starts[document + 1], batch.starts[document] + 5 * _MOST_NAMES)):
        other, same = batch.tokens[t], 0
        shorter = min(letters(word), letters(other))
        while same < shorter and batch.chars[word.end - 1 - same] == batch.chars[other.end - 1 - same]:
            same += 1
        if same >= max(_SHORTEST_ROOT, shorter - 2):
            count = _add(batch.tokens, t, t + 1, _PLAIN, found, count)
    return count


@inlined
def _has_untold_case(tokens: Array, t: int, habits: int) -> bool:
    token = tokens[t]
    if is_name(token) or (habits & CAPITAL_NOUNS and is_among(token.pos, NOUNS)):
        return is_shouted(token) and has(token, UPPER)
    return has(token, CAPITAL) and (is_shouted(token) or not (is_joined(token) or has(token, UPPER)))


@inlined
def _write_mention(batch: Batch, classes: Array, habits: int, mention: Array, end: int, out: Array, length: int) -> int:
    tokens, at = batch.tokens, batch.tokens[mention[_START]].start
    out[length], length = mention[_ROLE], length + 1
    for t in range(mention[_START], mention[_END]):
        length = write_text(batch.chars, classes, at, tokens[t].start, out, length)
        out[length] = _UNTOLD_CASE
        length += _has_untold_case(tokens, t, habits)
        at = tokens[t].start
    length = write_text(batch.chars, classes, at, end, out, length)
    out[length] = _TAB
    return length + 1


@kernel
def _write_lines(
    batch: Batch,
    classes: Array,
    phrases: Phrases,
    picks: Picks,
    shown: Array,
    clitics: Array,
    listed: Array,
    names: Array,
    found: Array,
    out: Array,
) -> int:
    tokens, length = batch.tokens, 0
    for document in range(len(batch.bodies)):
        habits, name_count = batch.habits[document], _list_names(batch, document, listed, names)
        for i in range(picks.starts[document], picks.starts[document + 1]):
            start = phrases.spans[shown[i, 0]].token
            end = start + phrases.spans[shown[i, 0]].length
            _add(tokens, start, end, _role(tokens, start, end, habits), found, 0)
            count = _add_occurrences(batch, document, phrases, picks.rows[i], found, clitics[document])
            if clitics[document]:
                count = _add_hosts(batch, document, found, count)
            if shown[i, 1] or (habits & INFLECTS and end - start == 1 and has(tokens[start], CAPITAL)):
                count = _add_names(batch, habits, names, name_count, found, count)
            limit = length + _LONGEST_LINE
            for m in range(count):
                last = tokens[found[m, _END] - 1].end if m else shown[i, 2]
                if m == 0 or length + 2 * (last - tokens[found[m, _START]].start) + 2 <= limit:
                    length = _write_mention(batch, classes, habits, found[m], last, out, length)
            out[length - 1] = LINE_FEED
    return length
