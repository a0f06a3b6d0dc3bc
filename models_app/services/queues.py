"""The two huey queues. They carry only ids: a job's row is the truth, so a lost or doubled message does no harm."""

import logging
from functools import cache
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils.module_loading import import_string
from huey import PostgresHuey, SqliteHuey

from models_app.services import bells

QUICK, LONG = NAMES = ("quick", "long")

logger = logging.getLogger(__name__)


def _run(job_id: str) -> None:
    import_string("models_app.services.worker.run")(job_id)


@cache
def runner(name: str) -> Any:
    """The queue's one huey task, whose `huey` is the queue."""
    if connection.vendor == "postgresql":
        queue = PostgresHuey(name, results=False, dsn=settings.DATABASE_URL)
    else:
        queue = SqliteHuey(name, results=False, filename=settings.HOME / "queues.sqlite3", fsync=False, timeout=30)
    return queue.task()(_run)


def send(name: str, job_id: object, priority: int = 0) -> None:
    try:
        runner(name)(str(job_id), priority=priority)
        bells.wake_worker(name)
    except Exception:
        logger.exception("Could not queue job %s; it will be sent again", job_id)
