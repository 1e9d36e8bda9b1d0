"""Dotted paths into decoded JSON: `story.head`, `bodies[0].value`, `headlines[role=main].value`, `parts[*].html`."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from keyx_stream.errors import SettingError

_INDEX_DIGITS = 9
_STEP = rf"((?:\\.|[^.\[\]\\])+)(?:\[([0-9]{{0,{_INDEX_DIGITS}}}|\*|[^\]=]+=[^\]]*)\])?"


class FieldPath:
    """A backslash makes the next character part of a name. A number as a step, as in `bodies.0.value`, is an index.

    `[]` and `[*]` pass over the items of which `is_unwanted` is true.
    """

    def __init__(self, text: str, is_unwanted: Callable[[Any], bool] = lambda _: False) -> None:
        if not re.fullmatch(rf"{_STEP}(?:\.{_STEP})*", text):
            raise SettingError(f"{text!r} is not a field path such as story.body or bodies[].value")
        self.text = text
        self._steps = [(re.sub(r"\\(.)", r"\1", step[1]), step[2]) for step in re.finditer(_STEP, text)]
        self._is_unwanted = is_unwanted
        self.first_name = self._steps[0][0]
        self._is_name = self._steps == [(self.first_name, None)]
        self._joins = any(selector == "*" for _, selector in self._steps)

    def find(self, message: dict[str, Any]) -> Any:
        """Return the first value on this path that is neither null nor empty, or None. `[*]` joins all the strings."""
        if self._is_name:
            return message.get(self.first_name)
        values = (value for value in self._follow(message, 0) if value is not None and value != "")
        if self._joins:
            return "\n\n".join(value for value in values if type(value) is str) or None
        return next(values, None)

    def _follow(self, value: Any, depth: int) -> Iterator[Any]:
        if depth == len(self._steps):
            yield value
            return
        name, selector = self._steps[depth]
        if isinstance(value, dict):
            children = [value.get(name)] if selector is None else self._select(value.get(name), selector)
        else:
            children = self._select(value, name) if name.isdecimal() and len(name) <= _INDEX_DIGITS else []
        for child in children:
            yield from self._follow(child, depth + 1)

    def _select(self, items: Any, selector: str) -> list[Any]:
        if not isinstance(items, list):
            return []
        if selector.isdecimal():
            return items[int(selector) : int(selector) + 1]
        if selector in ("", "*"):
            return [item for item in items if not self._is_unwanted(item)]
        name, _, wanted = selector.partition("=")
        return [item for item in items if isinstance(item, dict) and item.get(name) == wanted]


def escape(name: str) -> str:
    """Write a field's name as a step of a path."""
    return re.sub(r"[.\[\]\\]", r"\\\g<0>", name)
