"""What the statistics learn from a batch of articles: hashes and a few names, small enough to share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from keyx_stream.core.kernels import Array, indices_of_runs
from keyx_stream.errors import FormatError
from keyx_stream.files.envelope import VERSION

LANGUAGE_NUMBERS = 1 << 15
FINGERPRINTS = 4
SENTENCE_ANCHORS, RUN_ANCHORS = 3, 4
ANCHORS = 1 + SENTENCE_ANCHORS + RUN_ANCHORS
# Of a story's terms only this many count, so that no one article floods the table or outgrows a Kafka record.
MOST_TERMS = 50_000
MOST_VOTES, ALIAS_BYTES = 8, 80

# What is kept of an article to compare it with later ones. The sets are bitmaps, as `likeness.py` describes.
LIKENESS = [
    ("id", "<u8"),  # hash of the feed and id; 0 without an id
    ("fingerprints", "<u8", (FINGERPRINTS,)),  # of the text whole, and less its first line, its last, and both
    ("parity", "<u8", (4,)),  # the words that the text uses an odd number of times
    ("first_sentences", "<u8", (4,)),
    ("lead", "<u8", (2,)),  # the words of its first real sentence
    ("headline", "<u8", (2,)),
    ("names", "<u8", (2,)),  # those of the last two that are names
    ("words", "<u4"),  # how many the text has, outside its furniture
    ("firm", "<u4"),  # a bit for each fingerprint that leaves out no more than a byline or a credit; and ADRIFT
]
HEAD = np.dtype(
    [
        *LIKENESS,
        ("anchors", "<u4", (ANCHORS,)),  # hashes of the headline and of parts of the opening, to find relatives by
        ("language", "<u4"),
        ("terms", "<u4"),  # how many
        ("sentences", "<u4"),  # how many of the terms, at their end, are sentences
        ("version", "<u2"),  # of the record that it came in, whose rules judge it; 0 for the present one
        ("votes", "<u2"),  # how many
    ]
)
_HEAD_1 = np.dtype([(name, HEAD[name]) for name in ("id", "fingerprints", "language", "terms")])
TERM = np.dtype("<u4")
# A story's word that a surname or an acronym stands for a full name.
VOTE = np.dtype(
    [
        ("short", "<u8"),  # hash of the language and the short name
        ("name", "<u8"),  # hash of the full name
        ("ends", "<u8"),  # the same, without any middle names
        ("middle", "<u4"),  # the first letter of those, or 0
        ("title", "<u2"),  # hash of the first title that the story gives the person, or 0
        ("is_person", "<u2"),
        ("text", "u1", (ALIAS_BYTES,)),  # both names in UTF-8, with a tab between them and zeros after
    ]
)
_COUNT_BYTES = 8


@dataclass(frozen=True, eq=False)
class Stories:
    heads: Array  # HEAD
    terms: Array  # TERM, story after story
    votes: Array = field(default_factory=lambda: np.empty(0, VOTE))  # story after story

    def __post_init__(self) -> None:
        # Stories read from bytes are read-only, and numba would compile a second kernel for any that are not.
        for array in (self.heads, self.terms, self.votes):
            array.setflags(write=False)

    def __len__(self) -> int:
        return len(self.heads)

    def starts(self) -> Array:
        """Story i has terms[starts[i]:starts[i + 1]]."""
        starts = np.zeros(len(self) + 1, np.int64)
        starts[1:] = self.heads["terms"].cumsum()
        return starts

    def sizes(self) -> Array:
        """The bytes that each story adds to `to_bytes`."""
        terms, votes = self.heads["terms"].astype(np.int64), self.heads["votes"].astype(np.int64)
        return HEAD.itemsize + TERM.itemsize * terms + VOTE.itemsize * votes

    def take(self, indices: Sequence[int] | Array) -> "Stories":
        """These stories, each with the terms that count."""
        chosen, starts = np.asarray(indices, np.int64), self.starts().tolist()
        heads = self.heads[chosen]
        kept = np.minimum(heads["terms"], MOST_TERMS)
        heads["sentences"] -= np.minimum(heads["sentences"], heads["terms"] - kept)
        heads["terms"] = kept
        terms = [self.terms[starts[i] : starts[i + 1]][:MOST_TERMS] for i in chosen.tolist()]
        cast = heads["votes"].astype(np.int64)
        votes = self.votes[indices_of_runs(self.heads["votes"].cumsum(dtype=np.int64)[chosen] - cast, cast)]
        return Stories(heads, np.concatenate([self.terms[:0], *terms]), votes)

    def trimmed(self) -> "Stories":
        """Without the terms that would not count."""
        is_over = len(self.terms) > MOST_TERMS and (self.heads["terms"] > MOST_TERMS).any()
        return self.take(range(len(self))) if is_over else self

    @classmethod
    def join(cls, parts: Sequence["Stories"]) -> "Stories":
        if len(parts) == 1:
            return parts[0]
        # As bytes: numpy would compare the many fields of each part's type, which takes longer than the copy.
        heads = np.concatenate([np.empty(0, np.uint8), *(part.heads.view(np.uint8) for part in parts)])
        votes = np.concatenate([np.empty(0, np.uint8), *(part.votes.view(np.uint8) for part in parts)])
        terms = np.concatenate([np.empty(0, TERM), *(part.terms for part in parts)])
        return cls(heads.view(HEAD), terms, votes.view(VOTE))

    def to_bytes(self) -> bytes:
        count = len(self).to_bytes(_COUNT_BYTES, "little")
        return b"".join([count, self.heads.tobytes(), self.votes.tobytes(), self.terms.data])

    @classmethod
    def from_bytes(cls, data: bytes | memoryview, version: int = VERSION) -> "Stories":
        """A view of `data`, checked so that no kernel can be led out of bounds. Raises FormatError."""
        count, layout = int.from_bytes(data[:_COUNT_BYTES], "little"), _HEAD_1 if version == 1 else HEAD
        votes_at = _COUNT_BYTES + count * layout.itemsize
        if len(data) >= votes_at:
            heads = np.frombuffer(data, layout, count, _COUNT_BYTES)
            heads = _migrated(heads) if version == 1 else heads
            terms, votes = int(heads["terms"].sum()), int(heads["votes"].sum())
            terms_at = votes_at + votes * VOTE.itemsize
            is_sound = (heads["language"] < LANGUAGE_NUMBERS) & (heads["sentences"] <= heads["terms"])
            if len(data) == terms_at + terms * TERM.itemsize and is_sound.all():
                return cls(
                    heads, np.frombuffer(data, TERM, terms, terms_at), np.frombuffer(data, VOTE, votes, votes_at)
                )
        raise FormatError("damaged stories: their sizes or languages are wrong")


def _migrated(old: Array) -> Array:
    heads = np.zeros(len(old), HEAD)
    heads[list(_HEAD_1.names or ())], heads["version"] = old, 1
    return heads
