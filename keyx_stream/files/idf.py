"""IDF files: `word value` a line, as jieba and others write them."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

from keyx_stream.errors import FormatError, SettingError
from keyx_stream.files.disk import replace_file
from keyx_stream.files.text import read_text

BASES = {"2": 2.0, "e": math.e, "10": 10.0}
LANGUAGE_LINE = "# language: "

# Far above any logarithm of a count, and far below what would overflow in a sum.
_LARGEST_VALUE = 1e12
_RAREST_VALUES = 8
_LARGEST_COUNT = 2000
_TOLERANCE = 3e-3


def read_idf(path: str | Path, base: str | None = None) -> dict[str, float]:
    """Return each word's IDF in natural logs. Without `base`, it is told from the values, or else taken to be e."""
    values = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip() or line.startswith("# "):
            continue
        try:
            word, text = line.strip().rsplit(None, 1)
            values[word] = value = float(text)
        except ValueError:
            value = math.nan
        if not abs(value) < _LARGEST_VALUE:
            raise FormatError(f"{path}, line {number}: expected a word and a number such as 7.25, not {line[:60]!r}")
    if not values:
        raise FormatError(f"{path} holds no words")
    scale = _natural_log(base or tell_base(values))
    return {word: value * scale for word, value in values.items()}


def stated_language(path: str | Path) -> str | None:
    found = re.search(rf"^{LANGUAGE_LINE.strip()}[ \t]*(\S+)", read_text(path), re.I | re.M)
    return found[1] if found else None


def tell_base(values: Mapping[str, float]) -> str:
    """Words are in a whole number of documents, and only in the right base do the rarest ones come out so."""
    rarest = sorted(set(values.values()), reverse=True)[:_RAREST_VALUES]
    gaps = [min(rarest[0] - value, 20) for value in rarest]
    # With few values, some count for the rarest word would fit by chance.
    lowest_counts = range(1, _LARGEST_COUNT if len(gaps) > 4 else 3)
    for base in ("e", "2", "10"):
        ratios = [BASES[base] ** gap for gap in gaps]
        if any(_are_counts([lowest * ratio for ratio in ratios]) for lowest in lowest_counts):
            return base
    return "e"


def _are_counts(numbers: list[float]) -> bool:
    whole = all(number < _LARGEST_COUNT and abs(number - round(number)) < _TOLERANCE for number in numbers)
    return whole and len(set(map(round, numbers))) == len(numbers)


def write_idf(path: str | Path, values: Mapping[str, float], base: str = "2", lang: str | None = None) -> None:
    """Replace the file atomically. `values` are in natural logs, and are written in `base`, commonest word first."""
    scale = _natural_log(base)
    ordered = sorted(values.items(), key=lambda item: (item[1], item[0]))
    lines = [f"{LANGUAGE_LINE}{lang}\n"] if lang else []
    lines += [f"{word} {value / scale:.6f}\n" for word, value in ordered]
    replace_file(Path(path), "".join(lines).encode())


def _natural_log(base: str) -> float:
    if base not in BASES:
        raise SettingError(f"the base of an IDF file is one of {', '.join(BASES)}, not {base!r}")
    return math.log(BASES[base])
