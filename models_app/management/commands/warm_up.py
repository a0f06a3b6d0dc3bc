from typing import Any

from django.core.management import BaseCommand

from models_app.services.warm_up import warm_up


class Command(BaseCommand):
    help = "Compiles every kernel for this machine, so that no user waits for that."
    requires_system_checks: list[str] = []

    def handle(self, *arguments: Any, **options: Any) -> None:
        warm_up()
