"""Whether an article is a copy of an earlier one, another version of its story, or a stranger.

Text in common proves nothing by itself, since it may be boilerplate. The two must also open alike.
"""

from keyx_stream.core.kernels import count_bits, inlined
from keyx_stream.statistics.bitmaps import distance, shared, size
from keyx_stream.statistics.likeness import ADRIFT, FEWEST_TELLING_WORDS, FEWEST_WORDS, Article
from keyx_stream.statistics.stories import FINGERPRINTS

# A closer tie has a larger number.
STRANGER, VERSION, COPY = range(3)

# In words taken out or put in, so that a changed word is two.
FEW_EDITS, MOST_EDITS = 8, 48
EDITS_PER_WORD = 1 / 10
# Shares of a lead's words that the other lead has too.
TRACE, ALIKE, SAME = 0.2, 0.5, 0.7
HEADLINE_TRACE = 1 / 3


@inlined
def is_short(article: Article) -> bool:
    return bool(article.words < FEWEST_WORDS)


@inlined
def has_firm_fingerprint(article: Article, variant: int) -> bool:
    return bool(article.fingerprints[variant] != 0 and article.firm >> variant & 1)


@inlined
def _has_same_core(new: Article, old: Article) -> bool:
    """They differ only in their bylines or credits."""
    for one in range(FINGERPRINTS):
        for other in range(FINGERPRINTS):
            is_firm = has_firm_fingerprint(new, one) and has_firm_fingerprint(old, other)
            if is_firm and new.fingerprints[one] == old.fingerprints[other]:
                return True
    return False


@inlined
def _has_own_name(one: Article, other: Article, in_lead_too: bool) -> bool:
    """Whether one's headline, or its lead too, names something that the other's opening does not."""
    for i in range(len(one.names)):
        own = one.names[i] if in_lead_too else one.names[i] & one.headline[i]
        if own & ~(other.headline[i] | other.lead[i]):
            return True
    return False


@inlined
def _name_others(new: Article, old: Article, in_lead_too: bool) -> bool:
    """As do two notices from one template."""
    return _has_own_name(new, old, in_lead_too) and _has_own_name(old, new, in_lead_too)


@inlined
def _headline_fits(one: Article, other: Article) -> bool:
    found = 0
    for i in range(len(one.headline)):
        found += count_bits(one.headline[i] & (other.headline[i] | other.lead[i]))
    return bool(found >= HEADLINE_TRACE * size(one.headline))


@inlined
def _headlines_fit(new: Article, old: Article) -> bool:
    return _headline_fits(new, old) or _headline_fits(old, new)


@inlined
def _holds_text(outer: Article, inner: Article) -> bool:
    """Whether one is the other, with perhaps a line more at either end. The inner one could be a bare footer."""
    for variant in range(FINGERPRINTS if has_firm_fingerprint(inner, 0) else 0):
        if outer.fingerprints[variant] == inner.fingerprints[0]:
            return has_firm_fingerprint(outer, variant) or _headlines_fit(outer, inner)
    return False


@inlined
def _grew_from(new: Article, old: Article, share_sentence: bool) -> bool:
    if not old.words:
        is_telling = size(old.headline) >= FEWEST_TELLING_WORDS - 1
        return bool(new.words > 0 and is_telling and distance(new.headline, old.headline) == 0)
    keeps_sentences = shared(new.first_sentences, old.first_sentences) == size(old.first_sentences)
    # A flash may move down the story, but its few bits in the bitmap could be there by chance.
    keeps_lead = shared(new.lead, old.lead) >= SAME * size(old.lead) or (is_short(old) and share_sentence)
    return bool(new.words > old.words >= FEWEST_TELLING_WORDS and keeps_sentences and keeps_lead)


@inlined
def _is_rewritten(new: Article, old: Article, leads: float) -> bool:
    fewer = min(size(new.first_sentences), size(old.first_sentences))
    # A sentence has two bits, so one alone is chance.
    shares_half = shared(new.first_sentences, old.first_sentences) >= max(fewer / 2, min(fewer, 2))
    opens_alike = leads >= ALIKE and _headlines_fit(new, old) and not _name_others(new, old, True)
    is_telling = min(new.words, old.words) >= FEWEST_TELLING_WORDS
    return bool(is_telling and shares_half and opens_alike)


@inlined
def tie(new: Article, old: Article, share_sentence: bool) -> int:
    """STRANGER, VERSION or COPY. `share_sentence` says that one of their first sentences is known to be the same."""
    if new.firm & old.firm & ADRIFT and new.fingerprints[0] != old.fingerprints[0] and not _headlines_fit(new, old):
        return STRANGER
    if _holds_text(new, old) or _holds_text(old, new):
        return COPY
    edits, are_long = distance(new.parity, old.parity), not is_short(new) and not is_short(old)
    leads = shared(new.lead, old.lead) / max(size(new.lead), size(old.lead), 1)
    is_near = (edits <= FEW_EDITS and leads >= TRACE) or _has_same_core(new, old)
    if are_long and is_near and not _name_others(new, old, False):
        return COPY
    if _is_rewritten(new, old, leads):
        is_lightly_edited = leads >= SAME and edits <= min(EDITS_PER_WORD * new.words, MOST_EDITS)
        return COPY if are_long and is_lightly_edited else VERSION
    return VERSION if _grew_from(new, old, share_sentence) else STRANGER
