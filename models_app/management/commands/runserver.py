from django.core.management.commands.runserver import Command as RunServer

from models_app.services import accounts, supervisor


class Command(RunServer):
    help = "Django's development server, with the workers beside it."

    def on_bind(self, server_port: int) -> None:
        super().on_bind(server_port)
        supervisor.start_workers()
        self.stdout.write(accounts.greeting(f"http://127.0.0.1:{server_port}"))
        self.stdout.flush()
