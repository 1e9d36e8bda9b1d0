"""For the libraries whose objects serve one thread at a time."""

import threading
from collections.abc import Callable
from typing import TypeVar

Argument = TypeVar("Argument")
Value = TypeVar("Value")


def one_at_a_time(function: Callable[[Argument], Value]) -> Callable[[Argument], Value]:
    lock = threading.Lock()

    def locked(argument: Argument) -> Value:
        with lock:
            return function(argument)

    return locked
