"""The stages of tagging, in order: read, look up (and learn), fade, match, propose, score, select, spell out, label."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from math import ceil
from typing import Any, NamedTuple

from keyx_stream.core.kernels import Array
from keyx_stream.core.phrases import Context, Phrases, Spans, counted_phrases, group
from keyx_stream.core.records import MAX_CHARACTERS, Document, Result, Subject, Tag
from keyx_stream.core.selection import Picks, Policy
from keyx_stream.crew import AT_ONCE, Turn
from keyx_stream.errors import LimitError
from keyx_stream.labels.aliases import give_aliases
from keyx_stream.labels.entries import EntryLabeller
from keyx_stream.labels.labeller import Labeller
from keyx_stream.labels.merging import distinct_tags
from keyx_stream.labels.short_names import ShortNames, short_names
from keyx_stream.labels.types import give_types
from keyx_stream.languages.language import Languages
from keyx_stream.methods.base import Method, Scores
from keyx_stream.statistics import boilerplate, rates, terms
from keyx_stream.statistics.pending import Pending
from keyx_stream.statistics.state import Statistics
from keyx_stream.statistics.stories import Stories
from keyx_stream.statistics.terms import Terms
from keyx_stream.subjects.classifier import Classifier, SubjectSettings
from keyx_stream.subjects.meanings import Interpreter
from keyx_stream.tags import choose_occurrences, make_tags
from keyx_stream.text.reader import Reader, Reading
from keyx_stream.vocabulary.blocking import silence_blocked
from keyx_stream.vocabulary.entries import Vocabulary
from keyx_stream.vocabulary.matcher import Matcher
from keyx_stream.vocabulary.merging import with_entries

# Large enough to hide the cost of the calls, and small enough for a chunk's arrays to stay in the last cache.
_CHUNK_CHARACTERS = 200_000
_LEAST_SHARE = 40_000  # characters that are worth another thread
_CHARACTERS_PER_DOCUMENT = 600  # about what the arrays for its subjects and tags weigh


def chunks(documents: Iterable[Document], threads: int = 1) -> list[list[Document]]:
    """Check the documents, and split them into even runs that go through the kernels together: some for each thread."""
    documents = list(documents)
    sizes = [len(each.title or "") + len(each.text or "") + _CHARACTERS_PER_DOCUMENT for each in documents]
    total = sum(sizes)
    if total < 2 * _LEAST_SHARE:
        return [documents] if documents else []
    if (longest := max(sizes) - _CHARACTERS_PER_DOCUMENT) > MAX_CHARACTERS:
        raise LimitError(f"a document has {longest:,} characters; the limit is {MAX_CHARACTERS:,}")
    count = min(threads * ceil(total / (threads * _CHUNK_CHARACTERS)), total // _LEAST_SHARE)
    ends = list(accumulate(sizes))
    bounds = sorted({bisect_right(ends, total * part // count) for part in range(count + 1)})
    return [documents[start:end] for start, end in pairwise(bounds)]


class Prepared(NamedTuple):
    """Everything that comes before the method."""

    reading: Reading
    context: Context
    stories: Stories
    verdicts: Array
    names: ShortNames


def lessons(interpreter: Interpreter, chunk: Sequence[Document]) -> Stories:
    """What the documents would teach."""
    return _study(interpreter, chunk)[2]


def _study(interpreter: Interpreter, chunk: Sequence[Document]) -> tuple[Reading, Phrases, Stories, Terms, ShortNames]:
    """All that needs no statistics."""
    reading = interpreter.reader.read(chunk)
    counted = counted_phrases(reading.batch)
    heads, hashes, sources = terms.collect(chunk, reading, counted)
    votes, names = short_names(chunk, reading, counted, interpreter.word_meanings(reading), heads)
    return reading, counted, Stories(heads, hashes, votes), sources, names


def prepare(
    interpreter: Interpreter,
    chunk: Sequence[Document],
    statistics: Statistics,
    *,
    learn: bool,
    pending: Pending | None = None,
    turn: Turn = AT_ONCE,
) -> Prepared:
    reading, counted, stories, sources, names = _study(interpreter, chunk)
    with turn:
        found = statistics.frequencies(stories, learn=learn, pending=pending, questions=names.questions)
    rates.annotate(reading.batch, counted, sources, found)
    boilerplate.fade(reading.batch, counted, sources, found.terms)
    context = Context(reading.batch, counted, found.totals, reading.numbers, interpreter.meanings(reading))
    return Prepared(reading, context, stories, found.verdicts, names)


def tags_for(
    chunk: Sequence[Document],
    reading: Reading,
    context: Context,
    phrases: Phrases,
    scores: Array,
    picks: Picks,
    labeller: Labeller | None,
    names: ShortNames | None = None,
) -> list[Tag]:
    """One for each pick. Without a labeller they have no type, label or key."""
    shown = choose_occurrences(context.batch, phrases, picks)
    tags = make_tags(chunk, reading, phrases, scores, context.totals, picks, shown)
    if labeller:
        give_types(context, shown, tags)
        labeller.label(reading, phrases, picks, shown, tags)
    if names:
        give_aliases(reading, context.counted, names, phrases, picks, shown, tags)
    return tags


class Pipeline:
    """Threads may share it, and with it the words and labels that any of them has met."""

    def __init__(
        self,
        languages: Languages,
        scorer: Method,
        top: int,
        min_score: float | None,
        explain: bool,
        subjects: SubjectSettings | None,
    ) -> None:
        self.reader, self._labeller, self._entry_labeller = Reader(languages), Labeller(), EntryLabeller()
        self.matcher = Matcher(self.reader, subjects.ids_by_label if subjects else dict)
        self.scorer, self.interpreter = scorer, Interpreter(self.reader)
        self._top, self._min_score, self._explain = top, min_score, explain
        self._subjects, self._classifier = subjects, Classifier(subjects) if subjects else None

    def __reduce__(self) -> tuple[type["Pipeline"], tuple[Any, ...]]:
        return Pipeline, (self.reader.languages, self.scorer, self._top, self._min_score, self._explain, self._subjects)

    def results(self, chunk: Sequence[Document], prepared: Prepared, vocabulary: Vocabulary | None) -> list[Result]:
        reading, context, _, verdicts, names = prepared
        # Before the vocabulary silences blocked phrases: those are not to be tags, but still tell the subject.
        subjects = self._classifier.subjects(reading, context.meanings) if self._classifier else [None] * len(chunk)
        phrases, notes = self._candidates(reading, context, vocabulary, subjects)
        scores = self.scorer.score(context, phrases, notes, self._top, self._explain)

        def tags_of(picks: Picks) -> list[Tag]:
            tags = tags_for(chunk, reading, context, phrases, scores.scores, picks, self._labeller, names)
            if vocabulary:
                self._entry_labeller.label(vocabulary, reading, phrases, picks, tags)
            if self._explain:
                _add_explanations(tags, scores, picks)
            return tags

        found = distinct_tags(context.batch, phrases, scores.scores, self._policy(context), tags_of)
        models = [self.scorer.models[number] for number in self.scorer.models_for(context.languages).tolist()]
        each = zip(reading.languages, found, reading.warnings, verdicts.tolist(), subjects, models, strict=True)
        return [
            Result(language.code, tags, is_copy, warnings, f"{story:016x}", about, model)
            for language, tags, warnings, (story, is_copy, _), about, model in each
        ]

    def _policy(self, context: Context) -> Policy:
        policy = self.scorer.policy(self._top, context.languages)
        return (
            policy if self._min_score is None else policy._replace(min_score=self._min_score, floors=0 * policy.floors)
        )

    def _candidates(
        self,
        reading: Reading,
        context: Context,
        vocabulary: Vocabulary | None,
        subjects: Sequence[list[Subject] | None],
    ) -> tuple[Phrases, Any]:
        batch, counted = context.batch, context.counted
        if vocabulary:
            matches = self.matcher.find(vocabulary, reading, subjects)
            silence_blocked(batch.tokens, matches)
        spans, notes = self.scorer.propose(context)
        if vocabulary:
            phrases = with_entries(batch, spans or Spans(counted.spans, counted.span_starts), matches, vocabulary.only)
        elif spans:
            phrases = group(spans)
        else:
            return counted, notes
        rates.borrow(batch, counted, context.totals, phrases)
        return phrases, notes


def _add_explanations(tags: list[Tag], scores: Scores, picks: Picks) -> None:
    for tag, row in zip(tags, picks.rows.tolist(), strict=True):
        tag.raw_score = float(f"{scores.raw[row]:.6g}")
        tag.explanation = {name: float(f"{values[row]:.4g}") for name, values in scores.details.items()}
