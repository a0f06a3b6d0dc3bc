"""A worker process: it runs one job at a time, and ends itself to stop one, since a kernel cannot be interrupted."""

import logging
import os
import threading
import time
from dataclasses import dataclass, field

from django.core.cache import cache
from django.core.exceptions import PermissionDenied
from django.db import close_old_connections, connection
from django.http import Http404
from huey.consumer import Consumer, Worker
from rest_framework.exceptions import ValidationError

from models_app.compute.errors import InputError
from models_app.compute.progress import listening
from models_app.models import Job
from models_app.services import bells, jobs, queues, sweep
from models_app.services.asking import AskTask, StudyTask
from models_app.services.datasets import ReadTask
from models_app.services.errors import Conflict, messages_of, outage
from models_app.services.fitting import ChangeTask, FitTask
from models_app.services.limits import JOB_SECONDS
from models_app.services.tasks import Task
from models_app.services.transfer import ImportTask

ID_VARIABLE = "MARKOVSITE_WORKER_ID"

_TASKS: dict[str, type[Task]] = {
    Job.Action.READ: ReadTask,
    Job.Action.FIT: FitTask,
    Job.Action.ASK: AskTask,
    Job.Action.CHANGE: ChangeTask,
    Job.Action.STUDY: StudyTask,
    Job.Action.IMPORT: ImportTask,
}
_BEAT_SECONDS = 0.5
_ROUND_SECONDS = 5
_PAUSE_SECONDS = 0.05

logger = logging.getLogger(__name__)
_busy = threading.Lock()


@dataclass
class _Heartbeat:
    job: Job
    progress: float = 0.0
    doing: str = ""
    done: threading.Event = field(default_factory=threading.Event)

    def listen(self, progress: float, doing: str) -> None:
        self.progress, self.doing = max(self.progress, min(float(progress), 0.99)), doing

    def keep(self) -> None:
        deadline = time.monotonic() + JOB_SECONDS.most
        while not self.done.wait(_BEAT_SECONDS):
            try:
                if time.monotonic() > deadline:
                    jobs.fail(self.job, f"It was stopped at the time limit of {JOB_SECONDS.most:,} seconds.")
                # A job that has just ended by itself also misses its beat, so it is given a moment to say so.
                if not jobs.beat(self.job, self.progress, self.doing) and not self.done.wait(_BEAT_SECONDS):
                    logger.info("Job %s was stopped", self.job.pk)
                    os._exit(0)
            except Exception:
                logger.exception("Job %s missed a heartbeat", self.job.pk)
                connection.close()
        connection.close()


def run(job_id: str) -> None:
    job = jobs.claim(job_id, os.environ.get(ID_VARIABLE, ""))
    if job is None:
        return
    heartbeat, started = _Heartbeat(job), time.monotonic()
    if ID_VARIABLE in os.environ:
        threading.Thread(target=heartbeat.keep, daemon=True).start()
    try:
        with _busy, listening(heartbeat.listen):
            _attempt(job)
    finally:
        heartbeat.done.set()
    logger.info("Job %s (%s) ended after %.1f s", job.pk, job, time.monotonic() - started)


def _attempt(job: Job) -> None:
    try:
        task = _TASKS[job.action](job)
        task.check_access()
        task.perform(lambda: jobs.finish(job))
    except jobs.Superseded:
        pass
    except (InputError, ValidationError) as error:
        field_name, message = messages_of(error)[0]
        jobs.fail(job, message, field_name)
    except Conflict as error:
        jobs.fail(job, str(error), "base_version")
    except (Http404, PermissionDenied):
        jobs.fail(job, "Whoever started this no longer has access to what it needs.")
    except Exception as error:
        logger.exception("Job %s failed", job.pk)
        jobs.fail(job, outage(error) or f"Something went wrong on our side. The server's log has it as job {job.pk}.")


class _Worker(Worker):
    heard = 0

    def sleep(self) -> None:
        self.heard = bells.JOB_QUEUED.wait(self.heard, _PAUSE_SECONDS)


class _Consumer(Consumer):
    worker_class = _Worker


def consume(queue: str) -> None:
    huey = queues.runner(queue).huey
    huey.pre_execute()(lambda task: close_old_connections())
    huey.post_execute()(lambda *_: bells.wake_supervisor())
    threading.Thread(target=_keep_house, args=[queue], daemon=True).start()
    _Consumer(huey, workers=1, periodic=False, scheduler_interval=60).run()


def is_ready() -> bool:
    return len(cache.get_many([f"worker/{queue}" for queue in queues.NAMES])) == len(queues.NAMES)


def _keep_house(queue: str) -> None:
    while True:
        try:
            close_old_connections()
            cache.set(f"worker/{queue}", True, 4 * _ROUND_SECONDS)
            jobs.recover(queue, is_idle=not _busy.locked() and not queues.runner(queue).huey.pending_count())
            if queue == queues.LONG and sweep.is_due():
                threading.Thread(target=sweep.sweep, daemon=True).start()
        except Exception:
            logger.exception("The %s worker could not check on its jobs", queue)
        time.sleep(_ROUND_SECONDS)
