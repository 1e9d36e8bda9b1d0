"""Turn scanned spans into tokens with their words' marks, grouped in sentences."""

from keyx_stream.core.kernels import LOOK_AHEAD, Array, inlined, kernel, prefetch
from keyx_stream.core.predicates import (
    Token,
    has,
    has_all,
    has_without,
    is_among,
    is_joined,
    is_unspaced,
    is_word,
    starts_line,
    starts_sentence,
)
from keyx_stream.core.tokens import (
    ABBREVIATION,
    AFTER_CUE,
    CAPITAL,
    CLOSING,
    CONTENT,
    CUE,
    DETERMINER,
    FUNCTION,
    GIVEAWAY,
    HEADLINE,
    HONORIFIC,
    JOINED,
    LINE_START,
    LOWER,
    NOISE,
    NOUN_OPENERS,
    OPENING,
    POSSESSIVE,
    PUNCTUATION,
    QUOTE,
    SENTENCE_START,
    TERMINAL,
)
from keyx_stream.text.scan import PERIOD

# How far apart two mentions of a dotted name may be, in characters.
_DOTTED_REACH = 1000
_DOTTED_LETTERS = 4  # that are compared after the dot, since the ending may change


@inlined
def _takes_period(chars: Array, tokens: Array, last: int, period: int) -> bool:
    """Whether the token `period` belongs to the word before it, as in "Dr." and "John F. Kennedy"."""
    word = tokens[last]
    if chars[tokens[period].start] != PERIOD or word.end != tokens[period].start:
        return False
    if word.end - word.start == 1 and has(word, CAPITAL):
        return bool(not is_joined(word) or not has_all(tokens[last - 1], LOWER | CONTENT))
    return bool(has(word, ABBREVIATION))


@inlined
def _recurs(chars: Array, start: int, end: int, document: tuple[int, int]) -> bool:
    for other in range(max(document[0], start - _DOTTED_REACH), min(document[1] - (end - start), end + _DOTTED_REACH)):
        same = 0
        while start + same < end and chars[other + same] == chars[start + same]:
            same += 1
        if start + same == end and other != start:
            return True
    return False


@inlined
def _is_dotted_name(chars: Array, before: Token, after: Token, word: Token, document: tuple[int, int]) -> bool:
    """Яндекс.Такси recurs, and two sentences that lack a space between them do not. `word` is the row of `after`."""
    if after.start != before.end + 1 or chars[before.end] != PERIOD:
        return False
    are_capitalised = has_all(before, CAPITAL | CONTENT) and has_all(word, CAPITAL | CONTENT)
    return are_capitalised and _recurs(chars, before.start, min(after.end, after.start + _DOTTED_LETTERS), document)


@inlined
def _starts_sentence(chars: Array, tokens: Array, t: int, after_terminal: bool) -> bool:
    before, token = tokens[t - 1], tokens[t]
    if starts_line(token):
        # Hard-wrapped text breaks its lines inside sentences.
        runs_on = has(token, LOWER) or (has(before, LOWER) and is_among(before.pos, NOUN_OPENERS))
        return bool(after_terminal or not runs_on or token.start - before.end > 2)
    if after_terminal:
        trails = has(token, TERMINAL | CLOSING | QUOTE) and token.start == before.end
        return bool(not trails and not has(token, LOWER))
    # After "U.S." or "Inc." only a capitalised stop word shows that the sentence has ended.
    is_opener = has_without(token, CAPITAL, CONTENT)
    return bool(is_opener and chars[before.end - 1] == PERIOD and not has(before, HONORIFIC))


@inlined
def _may_join(before: Token, token: Token) -> bool:
    spaced_apart = is_unspaced(before) & is_unspaced(token) & (token.start > before.end)
    return is_word(before) & is_word(token) & (not has(before, POSSESSIVE) | spaced_apart)


@inlined
def _note_cue(cue: Array, field: int, token: int, start: int, giveaway_end: int) -> None:
    cue[0], cue[1], cue[2], cue[3] = field, token, start, giveaway_end


@kernel
def mark_sentences(
    chars: Array, tokens: Array, words: Array, fields: Array, bounds: Array, cues: Array
) -> tuple[int, int]:
    """Complete the tokens in place, closing up periods that join a word. Returns how many tokens and `cues` there are.

    A cue is the field, token and character at which a sentence or bracket opens as some boilerplate does, and 0.
    For a sentence that holds a giveaway, the last is where that word ends.
    """
    count = found = first = sentence = 0
    last = bounds[-1] - 1
    for field in range(len(bounds) - 1):
        after_terminal, field_start = False, count
        document = fields[field - field % 2], fields[field - field % 2 + 2]
        for scanned in range(first, bounds[field + 1]):
            prefetch(words, tokens[min(scanned + LOOK_AHEAD, last)].word)
            source, token = tokens[scanned], tokens[count]
            word = words[source.word]
            after = tokens[min(scanned + 1, last)]
            if has(word, TERMINAL) and count > field_start:
                is_inner = _is_dotted_name(chars, tokens[count - 1], after, words[after.word], document)
                if is_inner or _takes_period(chars, tokens, count - 1, scanned):
                    tokens[count - 1].end += 1
                    continue
            marks = source.marks | word.marks | HEADLINE * (field % 2 == 0)
            token.word, token.start, token.end, token.marks = source.word, source.start, source.end, marks
            token.key, token.family, token.pos, token.zipf = word.key, word.family, word.pos, word.zipf
            if count == field_start or _starts_sentence(chars, tokens, count, after_terminal):
                token.marks |= SENTENCE_START
                sentence = count
            else:
                token.marks |= JOINED * _may_join(tokens[count - 1], token)
            if has(token, CUE) and (starts_sentence(token) or has(tokens[count - 1], OPENING)):
                is_common = word.pos == DETERMINER or word.pos == FUNCTION
                _note_cue(cues[found], field, count, token.start, 0)
                found += not is_common or has(token, AFTER_CUE) or has(words[after.word], AFTER_CUE)
            elif has(token, GIVEAWAY):
                _note_cue(cues[found], field, sentence, tokens[sentence].start, token.end)
                found += 1
            is_trailing = has(token, CLOSING | QUOTE) & (not starts_sentence(token))
            after_terminal = has(token, TERMINAL) | (after_terminal & is_trailing)
            count += 1
        first, bounds[field + 1] = bounds[field + 1], count
    for t in range(count, count + 2):
        token = tokens[t]
        token.key = token.word = token.span = token.family = token.zipf = 0
        token.start = token.end = len(chars) - 1
        token.marks, token.pos = SENTENCE_START | LINE_START, PUNCTUATION
    return count, found


@inlined
def sentence_end(tokens: Array, start: int) -> int:
    end = start + 1
    while not starts_sentence(tokens[end]):
        end += 1
    return end


@inlined
def silence(tokens: Array, start: int, end: int) -> None:
    """Make tokens noise, which no phrase may hold."""
    for t in range(start, end):
        tokens[t].marks = tokens[t].marks & ~(CONTENT | JOINED) | NOISE
    tokens[end].marks &= ~JOINED
