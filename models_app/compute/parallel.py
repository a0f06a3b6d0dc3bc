"""The one way in which work is split over the cores.

Callers cut their work by the size of the data alone and combine the results in order, so that an answer never
depends on how many cores there are.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401 (loads scipy's own BLAS, so that the limit below reaches it)
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREAD_NAME = "markovsite-compute"


def thread_count() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("MARKOVSITE_THREADS") or usable or 1)


@cache
def _pool() -> ThreadPoolExecutor:
    threadpool_limits(1, user_api="blas")
    return ThreadPoolExecutor(thread_count(), _THREAD_NAME)


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order. A nested call runs serially, since it would otherwise deadlock."""
    work, pool = list(items), _pool()
    if len(work) < 2 or threading.current_thread().name.startswith(_THREAD_NAME):
        return [function(item) for item in work]
    futures = [pool.submit(copy_context().run, function, item) for item in work]
    try:
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


@contextmanager
def meanwhile(function: Callable[[], Result]) -> Iterator[Future[Result]]:
    """Runs on a thread of its own during the block, to use a core that the block leaves idle at times."""
    with ThreadPoolExecutor(1) as aside:
        yield aside.submit(function)


def spans(count: int, size: int) -> list[tuple[int, int]]:
    """`range(count)` cut into (start, stop) pairs of at most `size`."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]
