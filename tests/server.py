"""The real server on a scratch folder, for browser tests and benchmarks."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import requests

ROOT = Path(__file__).resolve().parent.parent
MANAGE = [sys.executable, str(ROOT / "manage.py")]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, home, command=MANAGE, **environment):
        self.home, self.command, self.port = Path(home), command, free_port()
        self.url, self.log = f"http://127.0.0.1:{self.port}", self.home / "server.log"
        inherited = {
            key: value for key, value in os.environ.items() if key not in ("DJANGO_SETTINGS_MODULE", "DATABASE_URL")
        }
        self.environment = {**inherited, "MARKOVSITE_HOME": str(home), **environment}
        self.process = None

    def spawn(self, *arguments):
        with self.log.open("a") as log:
            options = {"env": self.environment, "cwd": self.home, "stdout": log, "stderr": log}
            return subprocess.Popen([*self.command, *arguments], start_new_session=True, **options)

    def start(self, *arguments):
        self.process = self.spawn(*(arguments or ("serve", "--port", str(self.port))))
        deadline = time.monotonic() + 300
        while time.monotonic() < deadline and self.process.poll() is None:
            with contextlib.suppress(requests.ConnectionError):
                if requests.get(f"{self.url}/healthz").ok:
                    return
            time.sleep(0.1)
        raise AssertionError(f"The server did not come up:\n{self.log.read_text()}")

    def stop(self):
        if self.process:
            end(self.process)

    def manage(self, *arguments, **environment):
        options = {"env": self.environment | environment, "cwd": self.home, "capture_output": True, "text": True}
        done = subprocess.run([*self.command, *arguments], **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def account(self, name, password="a long test password"):
        """A session that sends the new account's token."""
        self.manage(
            "createsuperuser",
            "--noinput",
            "--username",
            name,
            "--email",
            f"{name}@example.com",
            DJANGO_SUPERUSER_PASSWORD=password,
        )
        return Session(self.url, self.manage("create_token", name), name, password)


class Session(requests.Session):
    """Takes addresses relative to the API."""

    def __init__(self, site, token, username, password):
        super().__init__()
        self.site, self.token, self.username, self.password = site, token, username, password
        self.headers["Authorization"] = f"Bearer {token}"
        self.trust_env = False

    def request(self, method, url, **options):
        return super().request(method, requests.compat.urljoin(f"{self.site}/api/v1/", url), **options)

    def finish(self, response):
        """The answer once its job is ready."""
        assert response.ok, (response.status_code, response.text[:500])
        body = response.json()
        while body["status"] in ("queued", "running"):
            time.sleep(0.02)
            body = self.get(body["url"]).json()
        assert body["status"] == "ready", body["error"]
        return body

    def run(self, url, **body):
        return self.finish(self.post(url, json=body))

    def upload(self, content, name="data.csv", to="datasets/", **fields):
        return self.finish(self.post(to, files={"file": (name, content)}, data=fields))

    def sign_in(self):
        """Lets this session use the pages too."""
        self.get("/accounts/login/")
        form = {"login": self.username, "password": self.password, "csrfmiddlewaretoken": self.cookies["csrftoken"]}
        self.post("/accounts/login/", data=form).raise_for_status()
        self.headers["X-CSRFToken"] = self.cookies["csrftoken"]


def end(process):
    """Kills a process that `Server.spawn` started, with its workers."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def serving(**environment):
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a time-out still stops the server.
    with tempfile.TemporaryDirectory(prefix="markovsite-", ignore_cleanup_errors=True) as home:
        server = Server(home, **environment)
        try:
            server.start()
            yield server
        finally:
            server.stop()


@contextlib.contextmanager
def new_database():
    """The address of a new database beside the one in DATABASE_URL, or "" where that is not set."""
    url, name = os.environ.get("DATABASE_URL", ""), f"scratch_{uuid.uuid4().hex}"
    if not url:
        yield ""
        return
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield f"{url.rpartition('/')[0]}/{name}"
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
