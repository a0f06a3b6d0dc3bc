from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from models_app.services.backup import back_up


class Command(BaseCommand):
    help = "Writes the whole site to one file. It is consistent, and the site may keep running."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *arguments: Any, file: Path, **options: Any) -> str:
        back_up(file)
        return f"Wrote {file}."
