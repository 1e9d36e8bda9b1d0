"""One of kafka-python's clients: opening it, translating its errors, and closing it."""

import logging
import threading
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from types import TracebackType
from typing import Any, Protocol

from kafka import KafkaConsumer, KafkaProducer

from keyx_stream.errors import KeyxError
from keyx_worker.topics import failures, guards
from keyx_worker.topics.limits import SizeLimits

# The client logs each retry of each request. What matters reaches us as an exception.
logging.getLogger("kafka").addHandler(logging.NullHandler())

log = logging.getLogger(__name__)

_LEAVE_MS = 2000
_CLOSE_SECONDS = 5.0


class Route(Protocol):
    """What clients need to know of the way to a cluster. `instance` is this process's own name."""

    @property
    def brokers(self) -> str: ...

    @property
    def instance(self) -> str: ...

    @property
    def timeout(self) -> float: ...

    @property
    def limits(self) -> SizeLimits: ...

    def client_settings(self, known: Mapping[str, Any]) -> dict[str, Any]: ...

    def check_sign_in(self) -> None: ...


class Client(AbstractContextManager[Any]):
    """Use it as `with client.doing("...") as raw`, which translates its errors."""

    def __init__(self, kind: Any, route: Route, **fixed: Any) -> None:
        self.route = route
        self.timeout = route.timeout
        self.network = guards.Network(failures.is_final)
        self.closed = False
        self.raw: Any = None
        config = route.client_settings(kind.DEFAULT_CONFIG) | fixed
        try:
            with self.doing(f"connect to Kafka at {route.brokers}"):
                self.raw = kind(kafka_client=self.network, **config)
        except BaseException:
            self.network.close()
            raise

    def doing(self, action: str) -> "Client":
        self._action = action
        return self

    def __enter__(self) -> Any:
        return self.raw

    def __exit__(self, _kind: object, error: BaseException | None, _trace: TracebackType | None) -> None:
        if isinstance(error, Exception) and not isinstance(error, KeyxError):
            raise failures.explain(error, self._action, self.network.last_failure) from error

    def deadline(self) -> float:
        return time.monotonic() + self.timeout

    def close(self) -> None:
        """B13: waits only so long, since kafka-python's own waits for its network thread have no timeout."""
        self.closed = True
        closing = threading.Thread(target=self._close, name="closing", daemon=True)
        closing.start()
        closing.join(_CLOSE_SECONDS)
        if closing.is_alive():
            log.warning("A Kafka client did not close in %.0f s. Going on without it", _CLOSE_SECONDS)

    def _close(self) -> None:
        # Any of these may fail on a dead connection, and the broker then cleans up by its own timeouts.
        with suppress(Exception):
            if isinstance(self.raw, KafkaProducer):
                guards.discard(self.raw)
            elif isinstance(self.raw, KafkaConsumer):
                try:
                    self.raw.close(autocommit=False, timeout_ms=_LEAVE_MS)
                finally:
                    self.network.close()
            else:
                self.raw.close()
