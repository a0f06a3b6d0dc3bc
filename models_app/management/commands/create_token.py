from typing import Any

from django.core.management import CommandParser

from models_app.management.base import UserCommand
from models_app.models import Caller
from models_app.services import accounts


class Command(UserCommand):
    help = "Prints a new API token for a user."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--name", default="Command line")

    def handle(self, *arguments: Any, username: str, name: str, **options: Any) -> str:
        return accounts.create_token(Caller(self.user(username)), {"name": name})[1]
