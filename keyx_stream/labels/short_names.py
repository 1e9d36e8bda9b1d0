"""Find each article's surnames and acronyms: what it asks the table of aliases, and the votes that it casts there.

Every hash here is part of the stored format.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keyx_stream.core.characters import CLASSES
from keyx_stream.core.kernels import Array, extend, inlined, kernel, mix, text_of, zero_starts
from keyx_stream.core.phrases import NONE, Context, Meanings, Phrases
from keyx_stream.core.predicates import (
    continues_name,
    has,
    has_all,
    has_without,
    is_in_headline,
    is_name,
    is_noise,
    is_shouted,
    letters,
    list_marked,
)
from keyx_stream.core.records import Document
from keyx_stream.core.tokens import (
    AFTER_HONORIFIC,
    BOUND,
    CAPITAL,
    HONORIFIC,
    INFLECTS,
    NAME,
    NAME_HEAD,
    NOISE,
    PREPOSITION,
    SHOUTED,
    UPPER,
    VERB,
    Batch,
)
from keyx_stream.labels.types import TYPES, name_types, shipped_types
from keyx_stream.statistics.aliases import QUESTION, TITLES, Questions
from keyx_stream.statistics.stories import ALIAS_BYTES, MOST_VOTES, VOTE
from keyx_stream.tags import write_text
from keyx_stream.text.reader import Reading
from keyx_stream.text.scan import LINE_FEED

_LONGEST_FULL_NAME, _LONGEST_ACRONYM = 4, 8  # in words, and in letters
_MOST_LONG_FORMS, _MENTIONS_READ = 256, 40
_TAB = ord("\t")
_NO_VOTES = np.empty(0, VOTE)
# Columns of the ballots. The first three are a name, as `name_types` takes it.
_START, _END, _DOCUMENT, _QUESTION, _SHORT = range(5)


class ShortNames(NamedTuple):
    questions: Questions
    asked: Array  # int32, beside the counted phrases: the question about each, or NONE


def short_names(
    documents: Sequence[Document], reading: Reading, counted: Phrases, meanings: Meanings, heads: Array
) -> tuple[Array, ShortNames]:
    """The stories' votes, which it counts in `heads`, and their questions. Call it before any sentence fades."""
    batch, count = reading.batch, len(documents)
    rows, starts = np.empty(len(counted.rows), QUESTION), zero_starts(count)
    asked, ballots = np.empty(len(rows), np.int32), np.empty((MOST_VOTES * count, 5), np.int64)
    asked.fill(NONE)
    may_vote = np.array([not document.embargoed for document in documents])
    scratch = np.empty(len(batch.tokens), np.int64), np.empty((_MOST_LONG_FORMS, 3), np.int64)
    votes = _NO_VOTES
    if cast := _survey(batch, counted, reading.numbers, may_vote, rows, starts, asked, *scratch, ballots):
        context = Context(batch, counted, np.empty((0, 2), np.float32), reading.numbers, meanings)
        votes, voters = _votes(context, rows, ballots[:cast])
        heads["votes"] = np.bincount(voters, minlength=count)
    rows = rows[: starts[-1]]
    return votes, ShortNames(Questions(rows, starts, np.zeros((len(rows), ALIAS_BYTES), np.uint8)), asked)


def _votes(context: Context, questions: Array, ballots: Array) -> tuple[Array, Array]:
    """A surname must be a person's, and an acronym anything else's. Returns the votes and their documents."""
    is_person = questions["title"][ballots[:, _QUESTION]] != 0
    is_person[~is_person] = name_types(shipped_types(), context, ballots[~is_person]) == TYPES.index("person")
    is_valid = is_person == (ballots[:, _SHORT] == ballots[:, _END] - 1)
    ballots, is_person = ballots[is_valid], is_person[is_valid]
    votes, out = np.zeros(len(ballots), VOTE), np.empty(len(ballots) * (ALIAS_BYTES + 1), np.uint32)
    length = _fill(context.batch, CLASSES, questions, ballots, votes, out)
    texts = np.array(text_of(out[:length]).encode(errors="replace").split(b"\n")[:-1], f"S{ALIAS_BYTES + 1}")
    spelled = texts.view(np.uint8).reshape(-1, ALIAS_BYTES + 1)
    votes["text"], votes["is_person"], fits = spelled[:, :-1], is_person, spelled[:, -1] == 0
    return votes.compress(fits), ballots[fits, _DOCUMENT]


@kernel
def _fill(batch: Batch, classes: Array, questions: Array, ballots: Array, votes: Array, out: Array) -> int:
    tokens, length = batch.tokens, 0
    for v in range(len(votes)):
        vote, question, short = votes[v], questions[ballots[v, _QUESTION]], tokens[ballots[v, _SHORT]]
        vote.short, vote.name, vote.ends, vote.title = question.short, question.name, question.ends, question.title
        vote.middle = question.middle
        length = write_text(batch.chars, classes, short.start, short.end, out, length)
        out[length] = _TAB
        start, end = tokens[ballots[v, _START]].start, tokens[ballots[v, _END] - 1].end
        length = write_text(batch.chars, classes, start, end, out, length + 1)
        out[length], length = LINE_FEED, length + 1
    return length


@inlined
def _ends_name(tokens: Array, t: int) -> bool:
    return is_name(tokens[t]) and not continues_name(tokens[t + 1])


@inlined
def _may_be_short(tokens: Array, t: int) -> bool:
    """Whether a word of a name may be a surname or an acronym."""
    is_last = has_without(tokens[t], CAPITAL, NAME_HEAD) & (not continues_name(tokens[t + 1]))
    return is_last & (not has_all(tokens[t], SHOUTED | UPPER))


@inlined
def _name_start(tokens: Array, last: int) -> int:
    """After any title."""
    first = last
    while continues_name(tokens[first]) and not has(tokens[first - 1], HONORIFIC):
        first -= 1
    return first


@inlined
def title_before(tokens: Array, first: int) -> int:
    """0 for no title. Two titles may share a hash, and then pass for each other."""
    if has(tokens[first], AFTER_HONORIFIC | BOUND) and has(tokens[first - 1], HONORIFIC):
        return int(np.int64(mix(tokens[first - 1].key) >> np.uint64(58))) + TITLES
    return 0


@inlined
def _name_hash(batch: Batch, start: int, end: int, step: int) -> np.uint64:
    hashed = np.uint64(0)
    for t in range(start, end, step):
        hashed = extend(hashed, batch.words[batch.tokens[t].word].form)
    return hashed


@inlined
def _read_surname(batch: Batch, counted: Phrases, phrase: int, questions: Array, q: int) -> tuple[int, int]:
    """Note the full name and title. Returns the name's tokens if the text opens with it and goes on by the surname."""
    tokens, question, s = batch.tokens, questions[q], counted.rows[phrase].first
    start = end = bare = 0
    for _ in range(_MENTIONS_READ):
        if s == NONE:
            break
        last, s = counted.spans[s].token, counted.spans[s].next
        if not _ends_name(tokens, last) or is_shouted(tokens[last]) or is_noise(tokens[last]):
            continue
        first = _name_start(tokens, last)
        if not question.title:
            question.title = title_before(tokens, first)
        if first == last:
            bare += not is_in_headline(tokens[last])
            continue
        ends = _name_hash(batch, first, last + 1, last - first)
        middle = batch.chars[tokens[first + 1].start] if last - first > 1 else question.middle
        if not question.name:
            question.name, question.ends = _name_hash(batch, first, last + 1, 1), ends
            start, end = first, first if bare else last + 1
        elif ends != question.ends or (question.middle and middle != question.middle):
            question.rival = _name_hash(batch, first, last + 1, 1)
        question.middle = middle
    return start, end if bare and not question.rival and end - start <= _LONGEST_FULL_NAME else start


@inlined
def _list_long_forms(batch: Batch, names: Array, long_forms: Array) -> int:
    """The names of several words, each with the hash of its initials."""
    tokens, count = batch.tokens, 0
    for start in names:
        if (not has(tokens[start], BOUND | NOISE | SHOUTED)) & continues_name(tokens[start + 1]):
            end, initials = start, np.uint64(0)
            while end == start or continues_name(tokens[end]):
                if has(tokens[end], CAPITAL):
                    initials = extend(initials, np.uint64(batch.chars[tokens[end].start]))
                end += 1
            long_forms[count, 0], long_forms[count, 1], long_forms[count, 2] = start, end, np.int64(initials)
            count += 1
            if count == len(long_forms):
                break
    return count


@inlined
def _read_acronym(batch: Batch, t: int, long_forms: Array, count: int, questions: Array, q: int) -> tuple[int, int]:
    """Note the first name that has these initials, and return its tokens."""
    initials = np.uint64(0)
    for at in range(batch.tokens[t].start, batch.tokens[t].end):
        initials = extend(initials, np.uint64(batch.chars[at]))
    for n in range(count):
        if long_forms[n, 2] == np.int64(initials):
            questions[q].name = questions[q].ends = _name_hash(batch, long_forms[n, 0], long_forms[n, 1], 1)
            return long_forms[n, 0], long_forms[n, 1]
    return 0, 0


@inlined
def _can_be_label(tokens: Array, start: int, end: int, short: int, habits: int) -> bool:
    """It must fit a vote. Where names decline it must be a subject, and so in the nominative."""
    fits = start < end and tokens[end - 1].end - tokens[start].start + letters(tokens[short]) < ALIAS_BYTES
    return bool(fits and not (habits & INFLECTS and (tokens[end].pos != VERB or tokens[start - 1].pos == PREPOSITION)))


@kernel
def _survey(
    batch: Batch,
    counted: Phrases,
    languages: Array,
    may_vote: Array,
    questions: Array,
    starts: Array,
    asked: Array,
    places: Array,
    long_forms: Array,
    ballots: Array,
) -> int:
    """Returns the number of ballots."""
    tokens, q, count = batch.tokens, 0, 0
    for document in range(len(batch.bodies)):
        listed, limit = NONE, count + MOST_VOTES * may_vote[document]
        names = places[: list_marked(tokens, batch.starts[document], batch.starts[document + 1], NAME, places)]
        for t in names:
            if not _may_be_short(tokens, t):
                continue
            token = tokens[t]
            phrase, is_acronym = counted.spans[token.span].phrase, has(token, UPPER)
            if asked[phrase] != NONE or (is_acronym and (continues_name(token) or letters(token) > _LONGEST_ACRONYM)):
                continue
            # Most names have two words and come once, and so neither ask nor tell anything.
            if counted.rows[phrase].count == 1 and continues_name(token) and not has(tokens[t - 1], BOUND | HONORIFIC):
                continue
            question, asked[phrase] = questions[q], q
            question.short = mix(extend(batch.words[token.word].form, np.uint64(2 * languages[document] + is_acronym)))
            question.name = question.ends = question.rival = question.usual_titles = question.middle = (
                question.title
            ) = 0
            if is_acronym:
                listed = _list_long_forms(batch, names, long_forms) if listed == NONE else listed
                start, end = _read_acronym(batch, t, long_forms, listed, questions, q)
            else:
                start, end = _read_surname(batch, counted, phrase, questions, q)
            short = t if is_acronym else end - 1
            if count < limit and _can_be_label(tokens, start, end, short, batch.habits[document]):
                ballots[count, _START], ballots[count, _END], ballots[count, _DOCUMENT] = start, end, document
                ballots[count, _QUESTION], ballots[count, _SHORT] = q, short
                count += batch.words[tokens[short].word].form == batch.words[token.word].form
            q += 1
        starts[document + 1] = q
    return count
