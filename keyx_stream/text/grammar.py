"""Give each token its part of speech and its place in a name, from left to right, by the network."""

import numpy as np

from keyx_stream.core.kernels import Array, add_product, inlined, kernel, local_floats, prefetch
from keyx_stream.core.predicates import (
    Token,
    has,
    has_all,
    has_without,
    is_content,
    is_in_headline,
    is_in_name,
    is_joined,
    is_noise,
    is_shouted,
    list_marked,
    starts_sentence,
)
from keyx_stream.core.tokens import (
    CAPITAL,
    CONTENT,
    DIGITS,
    HONORIFIC,
    JOINED,
    MAYBE_CLAUSE,
    MAYBE_VERB,
    NOUN,
    OWN_NUMBER,
    PARTS_OF_SPEECH,
    PROPER,
    PUNCTUATION,
    SEEN_CAPITAL,
    SEEN_SMALL,
    SENTENCE_START,
    TERMINAL,
    TIME,
    UNSPACED,
    VERB,
    Batch,
)
from keyx_stream.text.names import bind, close_name, may_continue_name, may_start_name, place_of
from keyx_stream.text.network import (
    AS_ITSELF,
    AS_NEXT,
    AS_PREVIOUS,
    FIRST,
    HIDDEN,
    INSIDE,
    OUTPUTS,
    OUTSIDE,
    PARTS,
    PLACES_AT,
    VECTOR,
    VECTOR_STEP,
    Network,
)

# The groups of rows in `Network.settings`, of which each token takes one: see `setting_rows`.
_SIZES = 256, 128, 3 * PARTS_OF_SPEECH, 9 * PARTS_OF_SPEECH, 64
OWN_AT, AHEAD_AT, PREVIOUS_AT, SECOND_AT, LANGUAGE_AT, SETTING_ROWS = np.cumsum([0, *_SIZES]).tolist()
VERB_OUTPUT = PARTS.tolist().index(VERB)
# A verb that loses by less than this, in log odds, may still be the truth. In a headline, before a name, it is.
CLOSE_CALL = 1.0
# What it gains when a lexicon knows the word only as a verb.
LEXICON_WORTH = 4.0
_AHEAD = 12  # words


@inlined
def is_open(tokens: Array, t: int) -> bool:
    """Whether there is anything to decide. A stop word in small letters matters only just after a name."""
    token = tokens[t]
    may_follow = is_in_name(tokens[t - 1]) & (not has(token, SENTENCE_START | TERMINAL))
    return (has(token, CONTENT | CAPITAL) | may_follow) & (not is_noise(token))


@inlined
def _first_marks(token: Token, last: int) -> int:
    """Those from SEEN_SMALL to `last`, as a number."""
    return int((token.marks & (2 * last - SEEN_SMALL)) // SEEN_SMALL)


@inlined
def _steps_from_title(tokens: Array, t: int) -> int:
    """1 for "State" and 2 for "Alma" in "Secretary of State Alma Verrick", where a new name is likely to start."""
    is_near = is_joined(tokens[t]) & is_joined(tokens[t - 1])
    is_far = is_near & is_joined(tokens[t - 2])
    return 1 if is_near & has(tokens[t - 2], HONORIFIC) else 2 * (is_far and has(tokens[t - 3], HONORIFIC))


@inlined
def setting_rows(tokens: Array, t: int, language_row: int) -> tuple[int, int, int, int, int]:
    """The token's own place, what lies ahead, the two tokens before it, and its language."""
    token, after, far, before, second = tokens[t], tokens[t + 1], tokens[t + 2], tokens[t - 1], tokens[t - 2]
    own = _first_marks(token, SENTENCE_START)
    ahead = _first_marks(after, SEEN_CAPITAL) + 4 * is_joined(after) + 8 * starts_sentence(after)
    if not starts_sentence(after):
        ahead += 16 * has_without(far, CAPITAL, SENTENCE_START) + 32 * is_joined(far)
        ahead += 64 * has_without(far, CONTENT, SENTENCE_START)
    previous = earlier = PUNCTUATION
    if not starts_sentence(token):
        previous = before.pos + PARTS_OF_SPEECH * place_of(before)
        earlier = PUNCTUATION if starts_sentence(before) else second.pos + PARTS_OF_SPEECH * place_of(second)
        if has(second, HONORIFIC) | has(tokens[t - 3], HONORIFIC):
            earlier += 3 * PARTS_OF_SPEECH * _steps_from_title(tokens, t)
    return OWN_AT + own, AHEAD_AT + ahead, PREVIOUS_AT + previous, SECOND_AT + earlier, LANGUAGE_AT + language_row


@inlined
def neighbours(tokens: Array, t: int) -> tuple[int, int]:
    """The words before and after. Past the sentence's edge stands row 0, which is no word."""
    before = 0 if starts_sentence(tokens[t]) else tokens[t - 1].word
    return before, 0 if starts_sentence(tokens[t + 1]) else tokens[t + 1].word


@inlined
def _settle_part(tokens: Array, t: int, scores: Array) -> None:
    token, best = tokens[t], 0
    if token.pos == VERB and not has(token, MAYBE_VERB):
        scores[VERB_OUTPUT] += LEXICON_WORTH
    if (
        is_in_headline(token)
        and is_joined(token)
        and tokens[t - 1].pos != VERB
        and has_all(tokens[t + 1], JOINED | CAPITAL)
    ):
        scores[VERB_OUTPUT] += CLOSE_CALL * (not is_shouted(token))
    # Keeping the best score at hand spares each comparison the wait for a load.
    most = scores[best]
    for output in range(1, PLACES_AT):
        best, most = output if scores[output] > most else best, max(most, scores[output])
    # A segmenter's dictionary knows more of its words than the network does.
    if token.pos != TIME and not has(token, UNSPACED | DIGITS) and not (token.pos == PROPER and PARTS[best] == NOUN):
        token.pos = PARTS[best]
        token.marks |= MAYBE_CLAUSE * (best != VERB_OUTPUT and scores[VERB_OUTPUT] > most - CLOSE_CALL)


@inlined
def decide(tokens: Array, t: int, scores: Array, is_learned: bool) -> None:
    token = tokens[t]
    # In a language that the network has not learned, the table's part of speech stands.
    if is_content(token) & is_learned:
        _settle_part(tokens, t, scores)
    place = OUTSIDE
    is_outside = max(scores[PLACES_AT + FIRST], scores[PLACES_AT + INSIDE]) <= scores[PLACES_AT + OUTSIDE]
    if is_outside & (not has(token, OWN_NUMBER)):
        return
    if may_start_name(tokens, t) and scores[PLACES_AT + FIRST] > scores[PLACES_AT + place]:
        place = FIRST
    if may_continue_name(tokens, t):
        if scores[PLACES_AT + INSIDE] > scores[PLACES_AT + place] or has(token, OWN_NUMBER):
            place = INSIDE
    elif may_start_name(tokens, t) and scores[PLACES_AT + INSIDE] > scores[PLACES_AT + place]:
        place = FIRST
    bind(tokens, t, place)


@inlined
def _score(tokens: Array, t: int, network: Network, vectors: Array, language_row: int, scores: Array) -> None:
    hidden, settings = local_floats(HIDDEN), network.settings
    own, ahead, previous, second, language = setting_rows(tokens, t, language_row)
    word, (before, after) = tokens[t].word, neighbours(tokens, t)
    for unit in range(HIDDEN):
        words = np.int16(vectors[word, AS_ITSELF + unit]) + np.int16(vectors[before, AS_PREVIOUS + unit])
        total = np.float32(np.int16(words + vectors[after, AS_NEXT + unit])) * np.float32(VECTOR_STEP)
        total += settings[own, unit] + settings[ahead, unit] + settings[language, unit]
        hidden[unit] = max(total + (settings[previous, unit] + settings[second, unit]), np.float32(0))
    for output in range(OUTPUTS):
        scores[output] = network.outputs[HIDDEN, output]
    add_product(scores, hidden, network.outputs, HIDDEN, OUTPUTS)


def parse(batch: Batch, network: Network, vectors: Array, language_rows: Array) -> None:
    """`vectors` is beside the word table's rows. Needs `mark_capitals` first."""
    _parse(batch, network, vectors, language_rows, np.empty(len(batch.tokens), np.int64))


@kernel
def _parse(batch: Batch, network: Network, vectors: Array, language_rows: Array, listed: Array) -> None:
    tokens, scores = batch.tokens, local_floats(OUTPUTS)
    for document in range(len(batch.bodies)):
        end = batch.starts[document + 1]
        count = list_marked(tokens, batch.starts[document], end, CONTENT | CAPITAL, listed)
        listed[count] = end
        for i in range(count):
            coming = tokens[listed[min(i + _AHEAD, count)]].word * VECTOR
            prefetch(vectors, coming)
            prefetch(vectors, coming + VECTOR - 1)
            # A name may run on through the stop words and punctuation that are not listed.
            t = listed[i]
            while True:
                if is_open(tokens, t):
                    _score(tokens, t, network, vectors, language_rows[document], scores)
                    decide(tokens, t, scores, language_rows[document] != 0)
                close_name(tokens, t)
                if not is_in_name(tokens[t]) & (t + 1 < listed[i + 1]):
                    break
                t += 1
