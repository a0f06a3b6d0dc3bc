from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser


class UserCommand(BaseCommand):
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def user(self, username: str) -> User:
        if user := User.objects.filter(username=username).first():
            return user
        raise CommandError(f"There is no user named {username!r}.")
