"""From settings to a tagger, and keeping its vocabulary in step with the files."""

from __future__ import annotations

import gc
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from keyx_stream.errors import SettingError

if TYPE_CHECKING:
    from keyx_stream import Statistics, Tagger, Vocabulary

log = logging.getLogger(__name__)

CHECK_SECONDS = 1.0
_SWITCH_SECONDS = 0.0001
_ONE_RELOAD = threading.Lock()


@dataclass(frozen=True)
class TaggingSettings:
    method: str = "auto"
    top: int = 10
    min_score: float | None = None
    model: Path | None = None
    vocabulary: Path | None = None
    vocabulary_only: bool = False
    block: Path | None = None
    explain: bool = False
    options: Mapping[str, str] = field(default_factory=dict)
    user_dictionary: Path | None = None
    idf: Path | None = None
    subjects: bool = True
    subject_lang: str | None = None
    sections: Path | None = None
    threads: int = 1

    def __post_init__(self) -> None:
        if self.vocabulary_only and self.vocabulary is None:
            raise SettingError("--vocabulary-only needs --vocabulary")
        if self.sections and not self.subjects:
            raise SettingError("--sections gives subjects, so it cannot go with --no-subjects")

    def build(self, statistics: Statistics | None = None) -> Tagger:
        from keyx_stream import Tagger

        return Tagger(
            self.method,
            self.top,
            min_score=self.min_score,
            model=self.model,
            statistics=statistics,
            vocabulary=self.read_vocabulary(),
            explain=self.explain,
            options=self.options,
            user_dictionary=self.user_dictionary,
            idf=self.idf,
            subjects=self.sections or self.subjects,
            subject_lang=self.subject_lang,
            threads=self.threads,
        )

    def read_vocabulary(self) -> Vocabulary | None:
        if self.vocabulary is None and self.block is None:
            return None
        from keyx_stream.vocabulary_file import read_vocabulary

        return read_vocabulary(self.vocabulary, block=self.block, only=self.vocabulary_only)


class VocabularyWatcher:
    """Follows the vocabulary and block files. Make it before the tagger, so that no change falls between the two."""

    def __init__(self, settings: TaggingSettings, clock: Callable[[], float] = time.monotonic) -> None:
        self.failing = False  # The files on disk are bad, and an older version is in use.
        self._settings = settings
        self._clock = clock
        self._next_check = clock()
        self._seen = self._tried = self._versions()
        self._loading: Future[Vocabulary | None] | None = None

    def refresh(self, tagger: Tagger) -> bool:
        """Give `tagger` changed files once another thread has them ready, and say whether it did. Never waits."""
        if self._loading is None:
            if self._has_changed():
                self._loading = Future()
                # A daemon, so that stopping does not wait for it.
                threading.Thread(
                    target=self._load, args=(tagger, self._loading), name="vocabulary", daemon=True
                ).start()
            return False
        if not self._loading.done():
            return False
        loaded, self._loading = self._loading, None
        self.failing = loaded.exception() is not None
        if self.failing:
            log.error("Keeping the old vocabulary and block list: %s", loaded.exception())
        else:
            tagger.vocabulary = loaded.result()
            log.info("Reloaded the vocabulary and block list")
        return not self.failing

    def _load(self, tagger: Tagger, loading: Future[Vocabulary | None]) -> None:
        try:
            with _giving_way():
                if vocabulary := self._settings.read_vocabulary():
                    tagger.prepare(vocabulary)
            loading.set_result(vocabulary)
        except Exception as error:
            loading.set_exception(error)

    def _has_changed(self) -> bool:
        now = self._clock()
        if now < self._next_check:
            return False
        self._next_check = now + CHECK_SECONDS
        before, self._seen = self._seen, self._versions()
        # A file that is still being written differs from one check to the next.
        if self._seen != before or self._seen == self._tried:
            return False
        self._tried = self._seen
        return True

    def _versions(self) -> list[tuple[int, ...] | None]:
        return [_version(path) for path in (self._settings.vocabulary, self._settings.block) if path]


@contextmanager
def _giving_way() -> Iterator[None]:
    """Keep a busy thread from holding up the one that tags.

    That one needs the interpreter back after every kernel, and would wait 5 ms for it each time. And a collection
    that walks a large file's rows stops all threads for some tenths of a second.
    """
    with _ONE_RELOAD:
        interval, collects = sys.getswitchinterval(), gc.isenabled()
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.disable()
        try:
            yield
        finally:
            sys.setswitchinterval(interval)
            if collects:
                gc.enable()


def _version(path: Path) -> tuple[int, ...] | None:
    try:
        # This follows symbolic links, which is how Kubernetes swaps in a new ConfigMap.
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
