from contextlib import suppress
from typing import Any

from django.core.management import BaseCommand

from models_app.services import supervisor, sweep


class Command(BaseCommand):
    help = "Runs a worker for each queue, for a site that is served with --no-worker or needs more."

    def handle(self, *arguments: Any, **options: Any) -> None:
        supervisor.start_workers()
        with suppress(KeyboardInterrupt):
            sweep.keep_scratch_clear()
