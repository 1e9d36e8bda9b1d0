"""The fuzz targets still reach their parsers. `make fuzz` runs them in earnest."""

from importlib import import_module

import pytest

from fuzz import TARGETS, harness
from keyx_stream.errors import FormatError


@pytest.mark.parametrize("target", TARGETS)
def test_every_seed_is_accepted(target):
    parsers = [parser._replace(refusal=()) for parser in import_module(f"fuzz.{target}").parsers()]
    assert all(parser.seeds for parser in parsers)
    for seed in harness.seeds(parsers):
        harness.feed(parsers, seed)


def test_only_a_parsers_own_refusal_is_let_pass():
    def fail(data):
        raise FormatError if data == b"refused" else IndexError

    parsers = [harness.Parser(fail, [])]
    harness.feed(parsers, b"\0refused")
    with pytest.raises(IndexError):
        harness.feed(parsers, b"\0other")
