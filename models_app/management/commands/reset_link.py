from typing import Any

from django.conf import settings

from models_app.management.base import UserCommand
from models_app.services import accounts


class Command(UserCommand):
    help = "Prints a single-use link with which a user chooses a new password."

    def handle(self, *arguments: Any, username: str, **options: Any) -> str:
        return (settings.SITE_URL or "http://127.0.0.1:8000") + accounts.reset_path(self.user(username))
