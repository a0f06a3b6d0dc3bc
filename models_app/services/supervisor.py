"""Starts a worker process for each queue, and replaces any that ends."""

import logging
import os
import subprocess
import sys
import threading
import time
import uuid

from django.db import connection

from models_app.models import Job
from models_app.services import jobs, queues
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
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def _supervise(queue: str) -> None:
    while True:
        worker, started = uuid.uuid4().hex, time.monotonic()
        # A new interpreter, never a fork: polars and thread pools hang after one.
        command = [sys.executable, "-m", "markovsite.command", "consume", queue]
        environment = {**os.environ, ID_VARIABLE: worker, "PYTHONPATH": os.pathsep.join(sys.path)}
        try:
            with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as process:
                logger.info("The %s worker ended with status %d", queue, process.wait())
            jobs.retry(Job.objects.filter(worker=worker))
        except Exception:
            logger.exception("Could not replace the %s worker cleanly", queue)
        connection.close()
        time.sleep(max(0.0, started + _LEAST_SECONDS_BETWEEN_STARTS - time.monotonic()))
