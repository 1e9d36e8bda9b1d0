import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keyx_stream.errors import FormatError
from keyx_stream.files.idf import BASES, read_idf, write_idf

COUNTED = {f"word{count}": math.log(5000 / count) for count in (1, 2, 3, 4, 5, 40, 900)}


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize("rarest", [1, 2, 3])
def test_the_base_is_told_from_the_rarest_words(tmp_path, base, rarest):
    values = dict(list(COUNTED.items())[rarest - 1 :])
    write_idf(tmp_path / "idf", values, base)
    assert read_idf(tmp_path / "idf") == pytest.approx(values, abs=1e-5)


def test_values_that_tell_nothing_are_natural_logs(tmp_path):
    (tmp_path / "idf").write_text("云澜 11.7392\r\n\r\nNew York\t6.31\r\n", "utf-8-sig")
    assert read_idf(tmp_path / "idf") == {"云澜": 11.7392, "New York": 6.31}


def test_the_file_has_a_word_and_its_log2_on_each_line(tmp_path):
    write_idf(tmp_path / "idf", {"rare": math.log(8), "common": 0})
    assert (tmp_path / "idf").read_text() == "common 0.000000\nrare 3.000000\n"


@given(st.dictionaries(st.text(st.characters(categories=["L"]), min_size=1), st.floats(0, 30), min_size=1))
def test_round_trip(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "round-trip.idf"
    write_idf(path, values)
    assert read_idf(path, "2") == pytest.approx(values, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no words"), ("a 1\nb", "line 2"), ("a nan", "line 1"), ("a 1e308", "line 1"), ("a 1\nb -1e308", "line 2")],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "idf").write_text(text)
    with pytest.raises(FormatError, match=cause):
        read_idf(tmp_path / "idf")
