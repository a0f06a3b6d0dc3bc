"""Every change of a stored job's state. Each is a conditional update, so that of two rivals exactly one wins."""

import logging
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from models_app.models import Caller, Dataset, Job, Role, SavedModel
from models_app.services import queues
from models_app.services.errors import Busy
from models_app.services.limits import JOBS_WAITING

MOST_ATTEMPTS = 3
SILENCE = timedelta(seconds=30)
_UNSENT = timedelta(seconds=5)

Status = Job.Status
logger = logging.getLogger(__name__)


class Superseded(Exception):
    """The job was cancelled, or given to another worker, while this attempt ran."""


def enqueue(job: Job, queue: str, item: SavedModel | Dataset | None) -> None:
    waiting = Job.objects.unfinished().filter(created_by=job.created_by).count()
    if waiting >= JOBS_WAITING.most:
        raise Busy(f"You have {waiting} unfinished jobs. Wait for some to end, or cancel them.")
    job.queue, job.heartbeat = queue, timezone.now()
    save_with(job, item)
    # Each unfinished job of a user's lowers their next, so that one person's batch does not hold up everyone.
    queues.send(queue, job.pk, priority=-waiting)


@transaction.atomic
def save_with(job: Job, item: SavedModel | Dataset | None) -> None:
    if item and item._state.adding:
        item.save()
    job.save()
    if item:
        item.job = job
        type(item).objects.filter(pk=item.pk).update(job=job)


def claim(job_id: str, worker: str) -> Job | None:
    with transaction.atomic():
        claimed = Job.objects.filter(pk=job_id, status=Status.QUEUED).update(
            status=Status.RUNNING, attempt=F("attempt") + 1, worker=worker, heartbeat=timezone.now(), progress=0
        )
        return Job.objects.get(pk=job_id) if claimed else None


def _this_attempt(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, status=Status.RUNNING, attempt=job.attempt)


def beat(job: Job, progress: float, doing: str) -> bool:
    """False once this attempt should stop."""
    return bool(_this_attempt(job).update(heartbeat=timezone.now(), progress=progress, doing=doing[:200]))


def finish(job: Job) -> None:
    if not _end(_this_attempt(job), Status.READY, progress=1, report_key=job.report_key, made=job.made):
        raise Superseded


def fail(job: Job, message: str, field: str | None = None) -> None:
    _end(_this_attempt(job), Status.FAILED, error=message.replace("\0", ""), error_field=(field or "")[:100])


def cancel(jobs: QuerySet[Job], reason: str = "It was cancelled.") -> None:
    _end(jobs.filter(status__in=[Status.QUEUED, Status.RUNNING]), Status.CANCELLED, error=reason)


def cancel_own(caller: Caller, job: Job) -> None:
    if not job.only_reads:
        caller.require(Role.EDITOR, held=Role.EDITOR)
    cancel(Job.objects.filter(pk=job.pk))


def _end(jobs: QuerySet[Job], status: Job.Status, **fields: Any) -> int:
    return jobs.update(status=status, finished=timezone.now(), doing="", **fields)


def retry(lost: QuerySet[Job]) -> None:
    """Queues again the jobs whose worker died, but for those that keep killing theirs."""
    for job in lost.filter(status=Status.RUNNING).defer("arguments"):
        logger.warning("Job %s lost its worker on attempt %d", job.pk, job.attempt)
        if job.attempt >= MOST_ATTEMPTS:
            fail(job, f"The worker stopped on each of {job.attempt} tries, perhaps for lack of memory. Try less data.")
        elif _this_attempt(job).update(status=Status.QUEUED, heartbeat=timezone.now(), doing="Starting again"):
            queues.send(job.queue, job.pk)


def recover(queue: str, is_idle: bool) -> None:
    """Finds jobs that have fallen silent and, while the queue is idle, jobs whose message was lost."""
    now, jobs = timezone.now(), Job.objects.filter(queue=queue)
    retry(jobs.filter(heartbeat__lt=now - SILENCE))
    if is_idle:
        unsent = jobs.filter(status=Status.QUEUED, heartbeat__lt=now - _UNSENT).order_by("created")
        for job_id in unsent.values_list("pk", flat=True):
            queues.send(queue, job_id)
