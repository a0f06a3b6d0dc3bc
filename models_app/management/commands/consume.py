import gc
import os
from typing import Any

from django.core.management import BaseCommand, CommandParser

from models_app.services import queues, supervisor, worker
from models_app.services.warm_up import warm_up_for_a_moment

_NICENESS = {queues.QUICK: 5, queues.LONG: 15}


class Command(BaseCommand):
    help = "One worker process. `serve` and `worker` start these themselves."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", choices=queues.NAMES)

    def handle(self, *arguments: Any, queue: str, **options: Any) -> None:
        supervisor.end_with_supervisor()
        if hasattr(os, "nice"):
            os.nice(_NICENESS[queue])  # Pages come before fits, and quick fits before long ones.
        warm_up_for_a_moment(then_go_on=False)
        gc.freeze()  # Or each full collection would walk the libraries' objects, and stall a job.
        worker.consume(queue)
