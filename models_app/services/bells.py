"""Wakes a worker when a job is queued, and waiting requests when one ends, through the pipes to their supervisor.

A bell only saves time. Both sides also look for themselves now and then, as they must across machines.
"""

import contextlib
import os
import sys
import threading
from typing import IO


class Bell:
    def __init__(self) -> None:
        self.rings = 0
        self._changed = threading.Condition()

    def ring(self) -> None:
        with self._changed:
            self.rings += 1
            self._changed.notify_all()

    def wait(self, heard: int, seconds: float) -> int:
        """Until it has rung more than `heard` times, or the time is up. Returns how often it has rung."""
        with self._changed:
            self._changed.wait_for(lambda: self.rings > heard, seconds)
            return self.rings

    def ring_from(self, pipe: IO[bytes]) -> None:
        """At whatever comes through the pipe, until that closes."""
        while os.read(pipe.fileno(), 1024):
            self.ring()


JOB_QUEUED, JOB_ENDED = Bell(), Bell()
pipes_to_workers: dict[str, IO[bytes]] = {}


def wake_worker(queue: str) -> None:
    if queue in pipes_to_workers:
        _send(pipes_to_workers[queue])


def wake_supervisor() -> None:
    _send(sys.stdout.buffer)


def _send(pipe: IO[bytes]) -> None:
    with contextlib.suppress(OSError, ValueError):  # The other end has just gone.
        pipe.write(b"\n")
        pipe.flush()
