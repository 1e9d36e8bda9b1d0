"""The library's public face."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from keyx_stream import methods
from keyx_stream.core.kernels import announcing_compilation
from keyx_stream.core.records import Document, Result, Tag
from keyx_stream.crew import Crew, Turn
from keyx_stream.errors import SettingError
from keyx_stream.languages.language import Languages
from keyx_stream.pipeline import Pipeline, chunks, lessons, prepare
from keyx_stream.statistics import inspection
from keyx_stream.statistics.pending import Pending
from keyx_stream.statistics.state import Statistics
from keyx_stream.statistics.stories import Stories
from keyx_stream.subjects.classifier import SubjectSettings, label_language
from keyx_stream.subjects.iptc import Concept, shipped_iptc
from keyx_stream.subjects.sections import Sections
from keyx_stream.text.view import TokenView, view_tokens
from keyx_stream.vocabulary.entries import Vocabulary

MOST_TAGS, MOST_THREADS = 1000, 64
# It declares no language, so that the detector is compiled too, and it votes for an alias.
_WARM_UP = Document("Harbour fees frozen", "President Alma Verrick froze the fees on Monday. Verrick said why.")
_NO_STORIES = Stories.join([])

_Work: TypeAlias = Callable[[Sequence[Document], Turn], tuple[list[Result], Stories]]


class Tagger:
    """Finds keyphrases, and keeps the statistics that it finds them with. Threads may share it.

    Every call raises LimitError, before it changes anything, if a document is longer than MAX_CHARACTERS.
    """

    def __init__(
        self,
        method: str = "auto",
        top: int = 10,
        *,
        min_score: float | None = None,
        model: str | Path | None = None,
        statistics: Statistics | None = None,
        vocabulary: Vocabulary | None = None,
        explain: bool = False,
        options: Mapping[str, object] | None = None,
        user_dictionary: str | Path | None = None,
        idf: str | Path | None = None,
        subjects: bool | str | Path = True,
        subject_lang: str | None = None,
        threads: int = 1,
    ) -> None:
        if not 1 <= top <= MOST_TAGS:
            raise SettingError(f"top must be from 1 to {MOST_TAGS}, not {top}")
        if min_score is not None and not 0 <= min_score <= 1:
            raise SettingError(f"the minimum score must be from 0 to 1, not {min_score}")
        if not 1 <= threads <= MOST_THREADS:
            raise SettingError(f"threads must be from 1 to {MOST_THREADS}, not {threads}")
        method_options = dict(options or {})
        languages = languages_for(method_options, user_dictionary, idf)
        self.method = method
        self.statistics = statistics or Statistics()
        self.vocabulary = vocabulary
        model, subject_settings = _split_models(model, subjects, subject_lang)
        scorer = methods.create(method, method_options, model)
        self.model = scorer.models[0]
        floor = None if min_score is None else float(min_score)
        self._pipeline = Pipeline(languages, scorer, int(top), floor, explain, subject_settings)
        self._subjects, self._crew = subject_settings, Crew(int(threads))

    def tag(self, documents: Iterable[Document]) -> list[list[Tag]]:
        """The tags of each document, best first. Changes nothing."""
        parts = self._crew.run(self._work(learn=False), self._chunks(documents))
        return [result.tags for part, _ in parts for result in part]

    def results(self, documents: Iterable[Document]) -> list[Result]:
        """Each document's tags, subjects, language and story, as the worker gives them. Changes nothing."""
        return self.analyse(documents)[0]

    def learn(self, documents: Iterable[Document]) -> None:
        """Add the documents to the statistics."""

        def work(chunk: Sequence[Document], turn: Turn) -> None:
            stories = self._lessons(chunk, turn)
            with turn:
                self.statistics.add(stories)

        self._crew.run(work, self._chunks(documents))

    def stream(self, documents: Iterable[Document]) -> list[Result]:
        """Tag each document against all that came before it, then learn it."""
        parts = self._crew.run(self._work(learn=True), self._chunks(documents))
        return [result for part, _ in parts for result in part]

    def start_stream(self, documents: Iterable[Document]) -> Callable[[], list[Result]]:
        """`stream`, after all that was started before. Returns a function that waits for the results.

        With several threads, the caller can meanwhile read the next documents and start on those.
        """
        parts = self._crew.start(self._work(learn=True), chunks(documents))
        return lambda: [result for part, _ in parts() for result in part]

    def analyse(self, documents: Iterable[Document], after: Stories | None = None) -> tuple[list[Result], Stories]:
        """Tag the documents and return what they would teach, for a caller that shares statistics. Changes nothing.

        `after` holds the stories that came just before, and that the statistics have yet to add.
        """
        runs = self._chunks(documents)
        pending = self.statistics.pending(after, sum(map(len, runs)))
        parts = self._crew.run(self._work(learn=False, pending=pending), runs)
        return [result for part, _ in parts for result in part], Stories.join([part.trimmed() for _, part in parts])

    def stories(self, documents: Iterable[Document]) -> Stories:
        """What the documents would teach. Changes nothing."""
        return Stories.join(self._crew.run(self._lessons, self._chunks(documents)))

    def words(self, documents: Iterable[Document]) -> Counter[tuple[str, str]]:
        """How often the documents use each content word, by language and folded spelling."""
        found: Counter[tuple[str, str]] = Counter()
        for chunk in chunks(documents):
            found.update(inspection.content_words(self._pipeline.reader.read(chunk)))
        return found

    def tokens(self, document: Document) -> list[TokenView]:
        """A document as the method sees it, boilerplate silenced, for whoever debugs a tag. Changes nothing."""
        (chunk,) = chunks([document])
        return view_tokens(prepare(self._pipeline.interpreter, chunk, self.statistics, learn=False).reading.batch)

    def phrase_frequency(self, phrases: Sequence[str], lang: str) -> list[float]:
        """The faded number of stories that held each phrase, in any inflection."""
        return inspection.phrase_frequency(self._pipeline.reader, self.statistics, phrases, lang)

    def concepts(self) -> list[Concept]:
        """All that can be a subject, each with its `id`, `broader` and `label(lang)`."""
        return list(self._subjects.concepts(shipped_iptc())) if self._subjects else []

    def prepare(self, vocabulary: Vocabulary) -> None:
        """Index a vocabulary for the languages in use, before it takes the old one's place. Other threads tag on."""
        self._pipeline.matcher.prepare(vocabulary)

    def warm(self) -> None:
        """Compile or load every kernel that this tagger needs. The first time ever, that is slow, and logged."""
        with announcing_compilation(logging.getLogger("keyx_stream")):
            self.analyse([_WARM_UP])

    def _chunks(self, documents: Iterable[Document]) -> list[list[Document]]:
        return chunks(documents, self._crew.threads)

    def _lessons(self, chunk: Sequence[Document], _turn: Turn) -> Stories:
        return lessons(self._pipeline.interpreter, chunk).trimmed()

    def _work(self, *, learn: bool, pending: Pending | None = None) -> _Work:
        """For all the chunks of one call. Only a call that has `pending` stories gets its own back."""
        pipeline, statistics, vocabulary = self._pipeline, self.statistics, self.vocabulary

        def work(chunk: Sequence[Document], turn: Turn) -> tuple[list[Result], Stories]:
            prepared = prepare(pipeline.interpreter, chunk, statistics, learn=learn, pending=pending, turn=turn)
            return pipeline.results(chunk, prepared, vocabulary), prepared.stories if pending else _NO_STORIES

        return work


def _split_models(
    model: str | Path | None, subjects: bool | str | Path, subject_lang: str | None
) -> tuple[str | Path | None, SubjectSettings | None]:
    """The method's model, and how to find subjects. `model` may be anything that `keyx train` wrote, sections too."""
    if model and Sections.is_in(model):
        if subjects is not True:
            raise SettingError(f"{model} is a model of sections, but subjects are turned off or have another model")
        subjects = model
        model = None
    if not subjects:
        return model, None
    return model, SubjectSettings(None if subjects is True else Sections.load(subjects), label_language(subject_lang))


def languages_for(
    options: dict[str, object], user_dictionary: str | Path | None = None, idf: str | Path | None = None
) -> Languages:
    """Takes the options of segmenting out of `options`, which leaves the method's own."""
    return Languages(
        user_dictionary=user_dictionary,
        full_mode=_take_choice(options, "segmentation", "precise", "full") == "full",
        chinese_keeps_latin=_take_choice(options, "latin", "keep", "drop") == "keep",
        idf=idf,
    )


def _take_choice(options: dict[str, object], name: str, *choices: str) -> object:
    value = options.pop(name, choices[0])
    if value not in choices:
        raise SettingError(f"option {name} must be {' or '.join(choices)}, not {value!r}")
    return value
