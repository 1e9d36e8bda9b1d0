"""Run one target under atheris, until a fault or until its time is up. Given saved inputs, run only those."""

import argparse
import os
import re
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import atheris

from fuzz import TARGETS

ROOT = Path(__file__).parents[1]
LIMITS = {"timeout": 10, "rss_limit_mb": 2048, "max_len": 8192, "len_control": 10}
_KERNEL = re.compile(r"^@(?:\w*kernel|inlined)\b|^from numba|^import numba", re.M)


def modules_with_kernels() -> list[str]:
    """numba cannot compile instrumented bytecode, so these guide the fuzzer by nothing but their faults."""
    sources = (path for path in (ROOT / "keyx_stream").rglob("*.py") if _KERNEL.search(path.read_text("utf-8")))
    return [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in sources]


def main() -> None:
    arguments = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    arguments.add_argument("target", choices=TARGETS)
    arguments.add_argument("seconds", type=int)
    arguments.add_argument("saved", nargs="*", help="inputs that an earlier run found")
    given = arguments.parse_args()
    # numba reads this when it is first imported.
    os.environ["NUMBA_BOUNDSCHECK"] = "1"

    folder = ROOT / ".cache" / "fuzz" / given.target
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    with atheris.instrument_imports(include=["keyx_stream", "keyx_worker"], exclude=modules_with_kernels()):
        from fuzz import harness

        parsers = import_module(f"fuzz.{given.target}").parsers()
        # This also compiles the kernels, which would pass for a hang.
        for number, seed in enumerate(harness.seeds(parsers)):
            harness.feed(parsers, seed)
            (corpus / f"seed-{number}").write_bytes(seed)
    words = [*harness.WORDS, *(word for parser in parsers for word in parser.words)]
    (folder / "words").write_text("".join('"\\x' + word.hex(" ").replace(" ", "\\x") + '"\n' for word in words))

    options = LIMITS | {"max_total_time": given.seconds, "dict": folder / "words", "artifact_prefix": f"{folder}/"}
    flags = [f"-{name}={value}" for name, value in options.items()]
    atheris.Setup([sys.argv[0], *flags, *(given.saved or [str(corpus)])], partial(harness.feed, parsers))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
