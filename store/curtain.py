"""Hides half-built indexes from a query so slow that the rebuild did not wait for it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from core.errors import OutageError

REBUILDING = "The indexes are being rebuilt from the library. Try again shortly."


class Curtain:
    def __init__(self) -> None:
        self._builder: int | None = None
        self._drawings = 0

    @contextmanager
    def drawn(self) -> Iterator[None]:
        """Inside, only this thread can look."""
        self._builder = threading.get_ident()
        self._drawings += 1
        try:
            yield
        finally:
            self._builder = None

    @contextmanager
    def looking(self) -> Iterator[None]:
        """Raises if the curtain was drawn at any time inside, in place of what that may have caused."""
        drawings = self._drawings
        if self._builder not in (None, threading.get_ident()):
            raise OutageError(REBUILDING)
        try:
            yield
        finally:
            if drawings != self._drawings:
                raise OutageError(REBUILDING)
