"""The articles that are timed: read from JSON Lines, split in two, and recast as headlines, HTML and the like."""

import gzip
import html
import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import msgspec
from msgspec.structs import replace

from keyx_stream import Document
from keyx_stream.errors import FormatError
from keyx_worker.messages.reader import Article, MessageReader
from keyx_worker.messages.rejection import Rejected

_GOLDEN_RATIO = (5**0.5 - 1) / 2
_NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w+(?: [A-Z]\w+){0,2}")


@dataclass(frozen=True, eq=False)
class Corpus:
    """A program warms up on `warm`, and is timed on `timed`, which it has not seen."""

    warm: Sequence[Document]
    timed: Sequence[Document]

    def recast(self, change: Callable[[Document], Document]) -> "Corpus":
        return Corpus([change(doc) for doc in self.warm], [change(doc) for doc in self.timed])

    def sample(self, size: int) -> "Corpus":
        """For a slow program: about `size` bytes to time, after a fifth of that."""
        return Corpus(_prefix(self.warm, size // 5), _prefix(self.timed, size))


def read_documents(path: Path, most: int | None = None) -> list[Document]:
    reader, docs = MessageReader(), list[Document]()
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        for number, line in enumerate(lines, 1):
            if len(docs) == most:
                break
            try:
                message = reader.read(line) if line.strip() else None
            except Rejected as error:
                raise FormatError(f"{path}, line {number}: {error}") from None
            if isinstance(message, Article):
                docs.append(message.document)
    return docs


def read_corpus(path: Path, most: int | None = None) -> Corpus:
    docs = [replace(doc, id=str(number)) for number, doc in enumerate(read_documents(path, most))]
    if len(docs) < 2:
        raise FormatError(f"{path} needs at least two articles: one to warm up on and one to time")
    half = len(docs) // 2
    return Corpus(_spread(docs[:half]), _spread(docs[half:]))


def _spread(docs: Sequence[Document]) -> list[Document]:
    """An order in which every prefix has the whole's mix of lengths, so that a sample's rate compares with it."""
    by_length = enumerate(sorted(docs, key=lambda doc: len(doc.text)))
    return [doc for _, doc in sorted(by_length, key=lambda pair: (pair[0] * _GOLDEN_RATIO + 0.5) % 1)]


def _prefix(docs: Sequence[Document], size: int) -> Sequence[Document]:
    fitting = sum(total <= size for total in accumulate(len(message(doc)) for doc in docs))
    return docs[: max(1, fitting)]


def message(doc: Document) -> bytes:
    return msgspec.json.encode({"id": doc.id, "lang": doc.lang, "title": doc.title, "text": doc.text})


def json_lines(docs: Sequence[Document]) -> bytes:
    return b"".join(message(doc) + b"\n" for doc in docs)


def as_headline(doc: Document) -> Document:
    return replace(doc, text="", title=doc.title or doc.text[:80])


def tenfold(corpus: Corpus) -> Corpus:
    """Articles ten times as long, each made of ten."""

    def joined(docs: Sequence[Document]) -> list[Document]:
        tens = (docs[first : first + 10] for first in range(0, len(docs), 10))
        return [replace(ten[0], text="\n".join(doc.text for doc in ten)) for ten in tens]

    return Corpus(joined(corpus.warm), joined(corpus.timed))


def without_language(doc: Document) -> Document:
    return replace(doc, lang=None)


def as_html(doc: Document) -> Document:
    """Paragraphs with entities and a link in each, as a publishing system sends them, and no language."""
    paragraphs = []
    for line in filter(None, html.escape(doc.text).splitlines()):
        linked = _NAME.sub(r'<a href="/topics/related">\g<0></a>', line, count=1)
        paragraphs.append(f'<p class="story-text">{linked}</p>\n')
    return replace(doc, text=f"<article>\n{''.join(paragraphs)}</article>", lang=None)


def write_vocabulary(path: Path, docs: Sequence[Document], entries: int) -> None:
    """A tenth are the articles' commonest names, which match often. The rest, and the aliases, mix their words."""
    text = "\n".join(doc.text for doc in docs)
    words = sorted(set(re.findall(r"[^\W\d_]{3,}", text.lower())))
    chooser = random.Random(0)
    # A capital in a quotation or a heading does not make "The" or "News" a name.
    in_small_letters = Counter(re.findall(r"\b[a-z]+\b", text))
    names = Counter(_NAME.findall(text)).most_common()
    labels = [name for name, count in names if count > in_small_letters[name.lower()]][: entries // 10]
    labels += [" ".join(chooser.choices(words, k=2)) for _ in range(entries - len(labels))]
    rows = (f"{number}\t{label}\t{' '.join(chooser.choices(words, k=3))}\n" for number, label in enumerate(labels))
    path.write_text("id\tlabel\taliases\n" + "".join(rows), encoding="utf-8")
