"""Decides, from a task's estimate alone, between doing it now, queueing it and refusing it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from models_app.compute.errors import InputError
from models_app.kinds.contract import Cost
from models_app.models import Job
from models_app.services import bells, jobs
from models_app.services.errors import Busy, Conflict
from models_app.services.limits import JOB_BYTES, JOB_SECONDS
from models_app.services.queues import LONG, QUICK
from models_app.services.tasks import Task

INLINE = Cost(seconds=0.5, bytes=400e6)
_AS_CHEAP_AS_A_PAGE = Cost(seconds=0.02, bytes=20e6)
_QUICK_SECONDS = 10
_PATIENCE_SECONDS = 1
_PAUSE_SECONDS = 0.05

# Waiting and inline work together leave half of the server's threads for pages.
_slots = threading.Semaphore(max(1, settings.SERVER_THREADS // 2))


@contextmanager
def _slot(cost: Cost) -> Iterator[bool]:
    if cost.within(_AS_CHEAP_AS_A_PAGE):
        yield True
    elif _slots.acquire(blocking=False):
        try:
            yield True
        finally:
            _slots.release()
    else:
        yield False


def submit(task: Task) -> Task:
    """Afterwards its job is ready, or still queued or running. A failure that is known by then is raised."""
    job, cost = task.job, task.estimate()
    new_item = task.item if task.item and task.item._state.adding else None
    JOB_BYTES.check(int(min(cost.bytes, 1e18)), f"This work needs about {cost.bytes / 1e9:,.1f} GB, which")
    JOB_SECONDS.check(int(min(cost.seconds, 1e18)), f"This work needs about {cost.seconds:,.0f} seconds, which")
    with _slot(cost) as has_slot:
        if has_slot and cost.within(INLINE):
            task.perform()
            job.status = Job.Status.READY
            return task
        jobs.enqueue(job, QUICK if cost.seconds <= _QUICK_SECONDS else LONG, task.item)
        if has_slot:
            _wait(job)
    if job.status == Job.Status.FAILED:
        if new_item:
            new_item.delete()  # The caller hears of the failure now, so it leaves nothing behind.
        if job.error_field == "base_version":
            raise Conflict(job.error)
        raise InputError(job.error, job.error_field or None)
    return task


@contextmanager
def at_once(cost: Cost, refusal: str) -> Iterator[None]:
    """For work that has no job to fall back on."""
    if not cost.within(INLINE):
        raise InputError(refusal)
    with _slot(cost) as has_slot:
        if not has_slot:
            raise Busy("The server is busy. Try again in a moment.")
        yield


def _wait(job: Job) -> None:
    deadline, heard = time.monotonic() + _PATIENCE_SECONDS, bells.JOB_ENDED.rings
    while Job.objects.unfinished().filter(pk=job.pk).exists() and time.monotonic() < deadline:
        heard = bells.JOB_ENDED.wait(heard, _PAUSE_SECONDS)
    job.refresh_from_db(fields=["status", "progress", "doing", "error", "error_field", "report_key", "made"])
