"""How long work says where it has got to, without knowing who listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[float, str], None]

_listener: ContextVar[Listener | None] = ContextVar("progress listener", default=None)


def report_progress(fraction: float, doing: str) -> None:
    """Cheap enough to call on every iteration. `doing` is shown to the user, as in "Restart 3 of 10"."""
    if listener := _listener.get():
        listener(fraction, doing)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def stage(start: float, end: float, doing: str | None = None) -> Iterator[None]:
    """Within this block, progress from 0 to 1 covers only `start` to `end` of the whole."""
    outer = _listener.get()

    def scaled(fraction: float, inner: str) -> None:
        if outer:
            outer(start + (end - start) * fraction, doing or inner)

    if doing:
        scaled(0.0, doing)
    with listening(scaled):
        yield
