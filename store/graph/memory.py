"""Keeps what was read from the graph until the graph changes. A round trip costs more than the rest of a search."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sized
from typing import Any

# About 100 MB of clips. Past it, everything is read anew.
MOST_RECORDS = 100_000


class Memory:
    """Safe to share between threads. What it gives out is shared too, and must not be changed."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        # A new dict: what is being read from the old graph lands in the old one.
        self._kept: dict[tuple[str, Hashable], Any] = {}
        self._records = 0

    def each[K: Hashable, V](
        self, kind: str, keys: Collection[K], read: Callable[[list[K]], Mapping[K, V]]
    ) -> dict[K, V]:
        """`read` gets the keys that are not kept yet, all at once. One that it leaves out is left out."""
        if self._records > MOST_RECORDS:
            self.forget()
        kept = self._kept
        if missing := [key for key in keys if (kind, key) not in kept]:
            for key, value in read(missing).items():
                kept[kind, key] = value
                self._records += 1 + (len(value) if isinstance(value, Sized) else 0)
        return {key: kept[kind, key] for key in keys if (kind, key) in kept}

    def one[V](self, kind: str, key: Hashable, read: Callable[[], V]) -> V:
        return self.each(kind, [key], lambda _: {key: read()})[key]
