import gc
import signal
import sys
import threading
from typing import Any

import waitress
from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.urls import get_resolver

from models_app.intake.limits import UPLOAD_BYTES
from models_app.services import accounts, supervisor, sweep
from models_app.services.warm_up import warm_up_for_a_moment

_UNUSED_STATIC_FILES = ["*.map", "redoc", "datasets", "templates", "widgetbundle.js"]
_ROOM_FOR_FORM_FIELDS = 10_000_000


class Command(BaseCommand):
    help = "Migrates, then runs the web server and its workers."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-worker", action="store_true", help="Leave the jobs to `worker` processes.")

    def handle(self, *arguments: Any, host: str, port: int, no_worker: bool, **options: Any) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        call_command("migrate", verbosity=0, skip_checks=True)
        if not no_worker:
            supervisor.start_workers()
        call_command("collectstatic", interactive=False, verbosity=0, ignore_patterns=_UNUSED_STATIC_FILES)
        settings.WHITENOISE_USE_FINDERS = False
        application = get_wsgi_application()
        get_resolver().reverse_dict  # noqa: B018 (builds the routes now, rather than in the first request)
        warm_up_for_a_moment(then_go_on=True)
        proxy = {"trusted_proxy": settings.TRUSTED_PROXY, "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
        try:
            server = waitress.create_server(
                application,
                host=host,
                port=port,
                threads=settings.SERVER_THREADS,
                connection_limit=500,
                recv_bytes=2**20,
                asyncore_use_poll=True,
                max_request_body_size=UPLOAD_BYTES.most + _ROOM_FOR_FORM_FIELDS,
                ident="markovsite",
                **(proxy if settings.BEHIND_TLS else {}),
            )
        except OSError as error:
            raise CommandError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from None
        self.stdout.write(
            accounts.greeting(settings.SITE_URL or f"http://{host.replace('0.0.0.0', '127.0.0.1')}:{port}")
        )
        self.stdout.flush()
        connection.close()
        threading.Thread(target=sweep.keep_scratch_clear, daemon=True).start()
        gc.freeze()  # Or each full collection would walk the libraries' objects, and stall a request.
        server.run()
