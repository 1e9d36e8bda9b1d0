"""Keep one tag for each key, and fill the places that this frees."""

from collections.abc import Callable
from itertools import pairwise
from operator import attrgetter

import numpy as np

from keyx_stream.core.kernels import Array, sizes_of
from keyx_stream.core.phrases import Phrases
from keyx_stream.core.records import Tag
from keyx_stream.core.selection import Picks, Policy, select
from keyx_stream.core.tokens import Batch

_key_of = attrgetter("key")


def distinct_tags(
    batch: Batch, phrases: Phrases, scores: Array, policy: Policy, tags_of: Callable[[Picks], list[Tag]]
) -> list[list[Tag]]:
    """Each document's best tags. Those few that merging leaves short are chosen again, from twice as many."""
    found: list[list[Tag]] = [[]] * len(batch.bodies)
    top = policy.top
    while True:
        picks = select(batch, phrases, scores, policy)
        tags, is_short = tags_of(picks), [False] * len(found)
        for document, (start, end) in enumerate(pairwise(picks.starts.tolist())):
            own = tags[start:end]
            if len(set(map(_key_of, own))) < end - start:
                own = _merged(own)
                is_short[document] = end - start == policy.top and len(own) < top
            if own or policy.top == top:
                found[document] = own[:top]
        if not any(is_short):
            return found
        scores = scores * np.repeat(is_short, sizes_of(phrases.starts))
        policy = policy._replace(top=2 * policy.top)


def _merged(tags: list[Tag]) -> list[Tag]:
    """The best tag of each key keeps its place and score. Two entries of a vocabulary stay two."""
    kept: dict[object, Tag] = {}
    for tag in tags:
        best = kept.setdefault(tag.key, tag)
        if best.id and tag.id and best.id != tag.id:
            kept.setdefault((tag.key, tag.id), tag)
        elif not best.id and (tag.id or (tag.text == tag.label and best.text != best.label)):
            # It shows the thing better: as the house's entry, or spelled as its label.
            tag.score, tag.raw_score, tag.explanation = best.score, best.raw_score, best.explanation
            kept[tag.key] = tag
    return list(kept.values())
