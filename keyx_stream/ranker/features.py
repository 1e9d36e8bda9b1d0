"""Work out each candidate's features. `x` is its row, with the fields of `feature_names.py`."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from keyx_stream.core.kernels import Array, extend, inlined, kernel, mix, prefetch
from keyx_stream.core.phrases import NONE, Context, Phrases, counted_phrase, is_heard
from keyx_stream.core.predicates import (
    cuts_name,
    has,
    includes,
    is_content,
    is_in_headline,
    is_in_name,
    is_joined,
    is_name,
    is_shouted,
    marks_within,
    starts_line,
    starts_name,
    starts_sentence,
)
from keyx_stream.core.tokens import (
    ADJECTIVE,
    AFTER_HONORIFIC,
    BOUND,
    CONNECTOR,
    DETERMINER,
    DIGITS,
    GERUND,
    HONORIFIC,
    HYPHENATED,
    INFLECTS,
    MAYBE_CLAUSE,
    NAME,
    NOUN,
    NUMBER,
    PARTICIPLE,
    POSSESSIVE,
    PREPOSITION,
    PROPER,
    QUOTE,
    UNSPACED,
    UPPER,
    VERB,
    Batch,
)
from keyx_stream.ranker.candidates import ANY, FIRST, INNER, LAST, Shortlist, is_well_formed
from keyx_stream.ranker.feature_names import FEATURES, MAGNITUDES, ROW, SETTING
from keyx_stream.ranker.senses import add_senses
from keyx_stream.statistics.counts import LONG, RECENT
from keyx_stream.statistics.rates import UNKNOWN_DWELLING, USUAL_DWELLING, trend

Row: TypeAlias = Any

# Each candidate also has a few hashed clues, with a learned weight each: see `_clues`.
CLUES, CLUE_SLOTS = 8, 1 << 19
MOSTLY = 0.8
OCCURRENCES_READ, NEIGHBOURS_READ = 12, 3
SHORTEST_LEAD, EARLY_TOKENS, SHORT_ARTICLE = 10, 120, 200  # tokens
# The background lists stop at 30, and this stands for all below.
UNLISTED_ZIPF = 25
# Past this the statistics are as good as warm, so a model need not have seen more.
WARM_STORIES = 50.0
# A word family's slot holds twice its count, plus one if the title has it.
FAMILY_SLOTS = 1 << 12
LOGGED, AVERAGED_FROM, AVERAGED_TO = len(MAGNITUDES), FEATURES.index(SETTING[0]), FEATURES.index(SETTING[-1]) + 1
EXPONENT_STEP = 1 << 23
ONE_BITS = 127 * EXPONENT_STEP
NO_WORD = -1
SPANS_IN_CACHE_LINE = 2
DWELLING_PRIOR, DWELLING_SCALE = 2.0, 4.0  # stories; and to bring the share near the other features' spread


class Features(NamedTuple):
    values: Array  # float32[candidates, features]
    clues: Array  # uint32[candidates, CLUES]
    is_doubtful: Array  # bool[candidates]: a fragment of a better phrase, or perhaps no phrase at all


def describe(context: Context, phrases: Phrases, chosen: Shortlist) -> Features:
    size = len(chosen.rows)
    features = Features(
        np.zeros((size, len(FEATURES)), np.float32), np.empty((size, CLUES), np.uint32), np.empty(size, np.bool_)
    )
    rows, extents = np.frombuffer(features.values, ROW), np.empty((size, 2), np.int64)
    _describe(context, phrases, chosen, features, rows, extents, np.empty(FAMILY_SLOTS, np.int32))
    add_senses(context.meanings, context.batch.tokens, extents, chosen.starts, rows)
    return features


@inlined
def _rough_log(value: float) -> float:
    """Within 0.09 of log2(1 + value): a float's bits are its exponent, then a fraction."""
    return float(np.float32(np.float32(1 + value).view(np.int32) - ONE_BITS) * np.float32(1 / EXPONENT_STEP))


def magnitudes(logs: Array) -> Array:
    """Undo `_rough_log`."""
    return (np.rint(logs * EXPONENT_STEP).astype(np.int32) + ONE_BITS).view(np.float32) - 1  # type: ignore[no-any-return]


@inlined
def _add_setting(tokens: Array, roles: Array, start: int, end: int, x: Row) -> bool:
    """Count what stands around one occurrence. Returns whether it stands free of other nouns and modifiers."""
    before, first, last, after = tokens[start - 1], tokens[start], tokens[end - 1], tokens[end]
    left = np.int64(before.pos) if is_joined(first) else NO_WORD
    right = np.int64(after.pos) if is_joined(after) else NO_WORD
    after_modifier = is_joined(first) & (roles[start - 1] & FIRST != 0)
    before_noun = is_joined(after) & (roles[end] & LAST != 0)
    x.after_determiner += left == DETERMINER
    x.after_preposition += left == PREPOSITION
    x.after_modifier += after_modifier
    x.after_verb += left == VERB
    x.after_honorific += has(first, AFTER_HONORIFIC)
    x.after_number += left == NUMBER
    x.opens_sentence += starts_sentence(first)
    x.before_noun += before_noun
    x.before_verb += (right == VERB) | (right == PARTICIPLE)
    x.before_preposition += right == PREPOSITION
    x.before_break += right == NO_WORD
    x.quoted += has(before, QUOTE) & has(after, QUOTE) & (not starts_line(first))
    x.possessive += has(last, POSSESSIVE)
    x.inside_name += cuts_name(first, after)
    return not after_modifier | before_noun


@inlined
def _longer_count(batch: Batch, counted: Phrases, roles: Array, start: int, length: int) -> int:
    """The count of the commonest well-formed phrase that is this occurrence with a word or two more."""
    most = 0
    for side in range(2):
        at = start - 1 if side else start + length
        if is_joined(batch.tokens[at + side]) and roles[at] & ANY:
            more = 2 if roles[at] & ANY == INNER else 1
            first = start - more * side
            row = counted_phrase(batch, counted, max(first, 0), length + more)
            # A name stays a thing of its own in "the mayor of Lyon".
            if side and more == 2 and is_name(batch.tokens[start]) and not is_name(batch.tokens[max(first, 0)]):
                continue
            if row != NONE and first >= 0 and is_well_formed(roles, first, length + more):
                most = max(most, counted.rows[row].count)
    return most


@inlined
def _use(context: Context, phrases: Phrases, roles: Array, row: int, body: int, x: Row, values: Array) -> int:
    """How the article uses the phrase. Returns the span that stands for it. `values` is `x` as an array."""
    tokens, phrase = context.batch.tokens, phrases.rows[row]
    s: int = phrase.first
    shown = s
    read = sound = free = early = longer = best = 0
    while s != NONE and read < OCCURRENCES_READ:
        span = phrases.spans[s]
        if is_heard(tokens, span):
            stands_free = _add_setting(tokens, roles, span.token, span.token + span.length, x)
            is_sound = is_well_formed(roles, span.token, span.length)
            read, sound, free = read + 1, sound + is_sound, free + (is_sound & stands_free)
            early += span.token - body < EARLY_TOKENS
            if read <= NEIGHBOURS_READ and phrase.count > 1:
                longer = max(longer, _longer_count(context.batch, context.counted, roles, span.token, span.length))
            fitness = is_sound * (1 + int(span.token >= body))
            shown, best = s if fitness > best else shown, max(best, fitness)
        s = span.next
    share = 1 / max(read, 1)
    for f in range(AVERAGED_FROM, AVERAGED_TO):
        values[f] *= np.float32(share)
    x.well_formed, x.free_standing = sound * share * phrase.count, free * share * phrase.count
    x.early_count, x.in_longer, x.longer_share = early, longer, min(longer / max(phrase.count, 1), 1.0)
    return shown


@inlined
def _shape(tokens: Array, start: int, end: int, x: Row) -> None:
    first, head, marks = tokens[start], tokens[end - 1], marks_within(tokens, start, end)
    lead = np.int64(first.pos) if end - start > 1 else NO_WORD
    x.letters = head.end - first.start
    x.one_word, x.two_words, x.three_words = end - start == 1, end - start == 2, end - start == 3
    x.name, x.any_name, x.head_name = is_name(first) & is_in_name(head), includes(marks, NAME), is_name(head)
    x.acronym, x.hyphen, x.digits = includes(marks, UPPER), includes(marks, HYPHENATED), includes(marks, DIGITS)
    x.connector, x.honorific = includes(marks, CONNECTOR), includes(marks, HONORIFIC)
    x.unspaced, x.maybe_clause, x.unknown_head = (
        includes(marks, UNSPACED),
        includes(marks, MAYBE_CLAUSE),
        head.zipf == 0,
    )
    x.head_noun, x.head_proper, x.head_gerund = head.pos == NOUN, head.pos == PROPER, head.pos == GERUND
    x.head_adjective, x.head_verb = (head.pos == ADJECTIVE) | (head.pos == PARTICIPLE), head.pos == VERB
    x.lead_adjective, x.lead_proper = lead == ADJECTIVE, lead == PROPER
    x.lead_participle = (lead == PARTICIPLE) | (lead == GERUND)


@inlined
def _clues(batch: Batch, start: int, end: int, key: np.uint64, clues: Array) -> None:
    """The phrase, its last word, and the endings of its first and last words; then its first word and neighbours."""
    tokens = batch.tokens
    head, is_long = tokens[end - 1], end - start > 1
    clues[0] = mix(key) % np.uint64(CLUE_SLOTS)
    clues[1] = head.key % np.uint64(CLUE_SLOTS)
    clues[2] = 4 * batch.words[head.word].ending + is_long
    clues[3] = 4 * batch.words[tokens[start].word].ending + 2 + is_long
    form = batch.words[head.word].form
    before = np.uint64(0) if starts_sentence(tokens[start]) else tokens[start - 1].key
    after = np.uint64(0) if starts_sentence(tokens[end]) else tokens[end].key
    for i, value in enumerate((tokens[start].key, before, after, form)):
        clues[4 + i] = CLUE_SLOTS + np.int64(mix(extend(value, np.uint64(i))) % np.uint64(CLUE_SLOTS))


@inlined
def _words(context: Context, document: int, start: int, end: int, count: int, families: Array, x: Row) -> None:
    """What is known of the phrase's content words, each by itself."""
    tokens, counted = context.batch.tokens, context.counted
    least = least_family = least_zipf = 1 << 20
    most = most_family = most_zipf = head = words = titled = family_titled = places = 0
    rate = rates = as_name = 0.0
    for t in range(start, end):
        token = tokens[t]
        if is_content(token):
            word = counted.rows[counted.spans[token.span].phrase]
            first = counted.spans[word.first].token
            family = families[token.family % FAMILY_SLOTS]
            head, rate, words = word.count, word.rate, words + 1
            least, most, rates = min(least, head), max(most, head), rates + rate
            least_family, most_family = min(least_family, family >> 1), max(most_family, family >> 1)
            least_zipf, most_zipf = min(least_zipf, token.zipf), max(most_zipf, token.zipf)
            titled, family_titled = titled + is_in_headline(tokens[first]), family_titled + (family & 1)
            places += first - context.batch.starts[document]
            as_name += (word.as_name + is_name(token)) / (word.stories + 1)
    if not words:
        # A vocabulary entry of stop words alone.
        least = most = head = least_family = most_family = count
        least_zipf, words, rate, rates = 0, 1, 0.01, 0.01
    x.least_word_count, x.most_word_count, x.head_count = least, most, head
    x.least_family_count, x.most_family_count = least_family, most_family
    x.word_rarity, x.head_rarity, x.word_place = words / rates, 1 / rate, places / words
    x.words_in_title, x.family_in_title, x.as_name = titled / words, family_titled / words, as_name / words
    x.cohesion = min(count / max(least, 1), 1.0)
    x.least_zipf, x.most_zipf = max(least_zipf, UNLISTED_ZIPF) / 10, max(most_zipf, UNLISTED_ZIPF) / 10
    x.head_zipf = max(tokens[end - 1].zipf, UNLISTED_ZIPF) / 10


@inlined
def _place(batch: Batch, document: int, phrases: Phrases, row: int, x: Row) -> None:
    opening, body, end = batch.starts[document], batch.bodies[document], batch.starts[document + 1]
    first, last = phrases.spans[phrases.rows[row].first].token, phrases.spans[phrases.rows[row].last].token
    x.article_length, x.title_length, x.first_place = end - opening, body - opening, first - opening
    x.first_share, x.last_share = (first - opening) / (end - opening), (last - opening) / (end - opening)
    x.in_title, x.only_in_title = first < body, last < body


@inlined
def _stream(totals: Array, phrase: Row, x: Row) -> None:
    x.rarity, x.stories_seen, x.recent_stories = 1.0 / phrase.rate, min(totals[LONG], WARM_STORIES), phrase.recent
    x.stories, x.dwelt = phrase.stories, max(phrase.dwelt, 0)
    if phrase.dwelt != UNKNOWN_DWELLING:
        x.dwelt_share = (
            DWELLING_SCALE * (phrase.dwelt - USUAL_DWELLING * phrase.stories) / (phrase.stories + DWELLING_PRIOR)
        )
    x.trend = 4 * trend(phrase.stories, phrase.recent, totals[LONG], totals[RECENT])


@inlined
def _is_stray(context: Context, start: int, end: int, size: int) -> bool:
    """Whether a phrase used once may be a clause, or is a short article's main name with a word after it."""
    tokens = context.batch.tokens
    rest = marks_within(tokens, start + 1, end)
    if end - start > 1 and size < SHORT_ARTICLE and is_name(tokens[start]) and not includes(rest, NAME | BOUND):
        return bool(context.counted.rows[context.counted.spans[tokens[start].span].phrase].count >= 3)
    return includes(rest, MAYBE_CLAUSE) and not includes(rest, BOUND)


@inlined
def _is_doubtful(context: Context, document: int, start: int, end: int, x: Row) -> bool:
    size = int(x.article_length)
    is_inside = x.in_longer >= max(MOSTLY * x.count, 2 if size < SHORT_ARTICLE else 3)
    # Where names inflect, the press tags people by surname.
    is_surname = x.short_form > 0 and not context.batch.habits[document] & INFLECTS
    return bool(is_inside or is_surname or (x.count == 1 and _is_stray(context, start, end, size)))


class Style(NamedTuple):
    """Of a whole article. The first two are in tokens, and the next three for each hundred."""

    sentence_length: float
    paragraph_length: float
    names: float
    figures: float
    quotes: float
    lead_end: int


@inlined
def _survey(batch: Batch, document: int, families: Array) -> Style:
    """Also counts the families of words."""
    for slot in range(FAMILY_SLOTS):
        families[slot] = 0
    start, body, end = batch.starts[document], batch.bodies[document], batch.starts[document + 1]
    sentences = lines = names = figures = quotes = 0
    for t in range(start, end):
        token = batch.tokens[t]
        slot, counts = token.family % FAMILY_SLOTS, is_content(token)
        families[slot] = (families[slot] + 2 * counts) | (counts & (t < body))
        sentences, lines, names = (
            sentences + starts_sentence(token),
            lines + starts_line(token),
            names + starts_name(token),
        )
        figures, quotes = figures + has(token, DIGITS), quotes + has(token, QUOTE)
    lead_end = min(body + SHORTEST_LEAD, end)
    while not starts_sentence(batch.tokens[lead_end]):
        lead_end += 1
    size, scale = end - start, 100 / max(end - start, 1)
    return Style(
        size / max(sentences, 1), size / max(lines, 1), names * scale, figures * scale, quotes * scale, lead_end
    )


@inlined
def _style(batch: Batch, document: int, style: Style, first: int, x: Row) -> None:
    x.sentence_length, x.paragraph_length = style.sentence_length, style.paragraph_length
    x.names_in_article, x.figures_in_article, x.quotes_in_article = style.names, style.figures, style.quotes
    x.title_shouted, x.in_lead = is_shouted(batch.tokens[batch.starts[document]]), first < style.lead_end


@inlined
def _fetch_phrases(batch: Batch, phrases: Phrases, document: int, chosen: Shortlist) -> None:
    """Candidates come in the order of their promise, so the processor cannot guess what they will read."""
    for s in range(phrases.span_starts[document], phrases.span_starts[document + 1], SPANS_IN_CACHE_LINE):
        prefetch(phrases.spans, s)
    for i in range(chosen.starts[document], chosen.starts[document + 1]):
        span = phrases.spans[phrases.rows[chosen.rows[i]].first]
        prefetch(batch.words, batch.tokens[span.token].word)
        prefetch(batch.words, batch.tokens[span.token + span.length - 1].word)


@kernel
def _describe(
    context: Context,
    phrases: Phrases,
    chosen: Shortlist,
    features: Features,
    rows: Array,
    extents: Array,
    families: Array,
) -> None:
    batch = context.batch
    for document in range(len(context.totals)):
        style = _survey(batch, document, families)
        _fetch_phrases(batch, phrases, document, chosen)
        commonest = 1
        for i in range(chosen.starts[document], chosen.starts[document + 1]):
            commonest = max(commonest, phrases.rows[chosen.rows[i]].count)
        for i in range(chosen.starts[document], chosen.starts[document + 1]):
            x, values, row = rows[i], features.values[i], chosen.rows[i]
            phrase = phrases.rows[row]
            x.count, x.commonest_count, x.count_share = phrase.count, commonest, phrase.count / commonest
            x.mentions, x.short_form = chosen.mentions[row], chosen.is_short_form[row]
            x.rank = i - chosen.starts[document]
            shown = phrases.spans[_use(context, phrases, chosen.roles, row, batch.bodies[document], x, values)]
            start, end = shown.token, shown.token + shown.length
            extents[i, 0], extents[i, 1] = start, end
            _words(context, document, start, end, phrase.count, families, x)
            _shape(batch.tokens, start, end, x)
            _place(batch, document, phrases, row, x)
            _style(batch, document, style, phrases.spans[phrase.first].token, x)
            _stream(context.totals[document], phrase, x)
            _clues(batch, start, end, shown.key, features.clues[i])
            features.is_doubtful[i] = (
                phrase.entry == NONE
                and not chosen.any_word[document]
                and _is_doubtful(context, document, start, end, x)
            )
            for f in range(LOGGED):
                values[f] = _rough_log(values[f])
