from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from models_app.compute.errors import InputError
from models_app.services.backup import restore


class Command(BaseCommand):
    help = "Fills an empty site from a backup, on whichever database and storage the environment names."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *arguments: Any, file: Path, **options: Any) -> str:
        try:
            restore(file)
        except InputError as error:
            raise CommandError(error.message) from None
        return f"Restored {file}."
