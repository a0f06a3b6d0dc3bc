"""Keeps what was loaded from a stored file, which never changes, within one bound for the process."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from cachetools import LRUCache

from models_app.services.limits import CACHE_BYTES

Loaded = TypeVar("Loaded")

_LEAST_SIZE = 100_000

_entries: LRUCache[str, tuple[Any, int]] = LRUCache(CACHE_BYTES.most, getsizeof=lambda entry: entry[1])
_lock = threading.Lock()


def recall(key: str, load: Callable[[], tuple[Loaded, int]]) -> Loaded:
    """`load` gives the value and its size in bytes."""
    with _lock:
        entry = _entries.get(key)
    if entry is None:
        entry = load()
        remember(key, *entry)
    return entry[0]


def remember(key: str, value: Any, size: float) -> None:
    """Also raises the size of an entry that may have grown, as a model does when it compiles itself."""
    with _lock:
        known = _entries.get(key)
        if (known is None or known[1] < size) and size <= _entries.maxsize:
            _entries[key] = (value, max(int(size), _LEAST_SIZE))
