"""A table that fills itself. A hit is a plain dict look-up, cheaper than a call through functools.cache."""

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

MAX_ENTRIES = 1 << 15


class Memo(dict[K, V]):
    """Starts again when it is full, so that memory stays flat in a long run."""

    def __init__(self, compute: Callable[[K], V]) -> None:
        self._compute = compute

    def __missing__(self, key: K) -> V:
        if len(self) >= MAX_ENTRIES:
            self.clear()
        value = self[key] = self._compute(key)
        return value
