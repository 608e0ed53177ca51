"""The queries in progress, which a rebuild lets finish before it empties the indexes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

# A streamed answer or a long export has read the indexes long before it ends.
DRAIN_SECONDS = 5.0


class Readership:
    def __init__(self) -> None:
        self._count = 0
        self._changed = threading.Condition()

    @contextmanager
    def joined(self) -> Iterator[None]:
        with self._changed:
            self._count += 1
        try:
            yield
        finally:
            with self._changed:
                self._count -= 1
                self._changed.notify_all()

    def wait_until_gone(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._count == 0, DRAIN_SECONDS)
