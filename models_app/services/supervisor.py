"""Starts a worker process for each queue, and replaces any that ends."""

import logging
import os
import sys
import threading
import time
import uuid
from subprocess import PIPE, Popen

from django.db import connection

from models_app.models import Job
from models_app.services import bells, jobs, queues
from models_app.services.worker import ID_VARIABLE

_LEAST_SECONDS_BETWEEN_STARTS = 2

logger = logging.getLogger(__name__)


def start_workers() -> None:
    for queue in queues.NAMES:
        queues.runner(queue)
        threading.Thread(target=_supervise, args=[queue], daemon=True).start()


def end_with_supervisor() -> None:
    """In a worker. Its standard input closes when the supervisor ends, however that ends."""

    def watch() -> None:
        bells.JOB_QUEUED.ring_from(sys.stdin.buffer)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def _supervise(queue: str) -> None:
    while True:
        worker, started = uuid.uuid4().hex, time.monotonic()
        # A new interpreter, never a fork: polars and thread pools hang after one.
        command = [sys.executable, "-m", "markovsite.command", "consume", queue]
        environment = {**os.environ, ID_VARIABLE: worker, "PYTHONPATH": os.pathsep.join(sys.path)}
        try:
            with Popen(command, bufsize=0, stdin=PIPE, stdout=PIPE, env=environment) as process:
                assert process.stdin and process.stdout
                os.set_blocking(process.stdin.fileno(), False)  # A worker that has hung must not hold up requests.
                bells.pipes_to_workers[queue] = process.stdin
                bells.JOB_ENDED.ring_from(process.stdout)
                logger.info("The %s worker ended with status %d", queue, process.wait())
            jobs.retry(Job.objects.filter(worker=worker))
        except Exception:
            logger.exception("Could not replace the %s worker cleanly", queue)
        connection.close()
        time.sleep(max(0.0, started + _LEAST_SECONDS_BETWEEN_STARTS - time.monotonic()))
