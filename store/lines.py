"""The line to a database server: a slow answer is waited for, a server that is gone is not."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from core.errors import OutageError

log = logging.getLogger(__name__)

# After this long without any answer, the server is asked on a new connection whether it is there.
QUIET_SECONDS = 1.0
# How long it has to answer that.
PROBE_SECONDS = 4.0


class Line:
    """`reconnect` replaces all connections, and raises if the server does not answer.

    `is_fault` tells a failure of the line from a refusal by the server. `message` is what callers are told.
    """

    def __init__(
        self, reconnect: Callable[[], None], is_fault: Callable[[BaseException], bool], message: str
    ) -> None:
        self._reconnect, self._is_fault, self._message = reconnect, is_fault, message
        self._lock = threading.Lock()
        self._probe: Future[None] | None = None
        self._is_down = False
        self._asked = self._answered = 0.0

    def call[T](self, work: Callable[[], T]) -> T:
        """`work` must be safe to repeat: after a fault, it is tried once more on a new connection."""
        if self._is_down:
            self._check()
        running = self._attempt(work)
        if self._failed(running):
            self._check()
            running = self._attempt(work)
        if self._failed(running):
            raise OutageError(self._message) from running.exception()
        return running.result()

    def _attempt[T](self, work: Callable[[], T]) -> Future[T]:
        running = in_background(work)
        while not wait([running], QUIET_SECONDS).done:
            if time.monotonic() - self._answered > QUIET_SECONDS:
                self._check(unless=running)
        if running.exception() is None:
            self._answered = time.monotonic()
        return running

    def _check[T](self, unless: Future[T] | None = None) -> None:
        """Callers share one probe. Once the server is known to be down, they hardly wait for it."""
        with self._lock:
            # A probe that got lost with the server must not keep it down once it is back.
            if self._probe is None or self._probe.done() or time.monotonic() - self._asked > PROBE_SECONDS:
                self._probe, self._asked = in_background(self._ask), time.monotonic()
            probe = self._probe
        wait([probe], QUIET_SECONDS if self._is_down else PROBE_SECONDS)
        if unless is not None and unless.done():
            return
        if not probe.done() or self._failed(probe):
            if not self._is_down:
                log.warning("%s", self._message)
            self._is_down = True
            raise OutageError(self._message)
        probe.result()

    def _ask(self) -> None:
        self._reconnect()
        self._is_down, self._answered = False, time.monotonic()

    def _failed[T](self, ended: Future[T]) -> bool:
        return (error := ended.exception()) is not None and self._is_fault(error)


def in_background[T](work: Callable[[], T]) -> Future[T]:
    """Not in a pool: a thread that waits on a silent server must not hold up other calls, or the exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="line", daemon=True).start()
    return future
