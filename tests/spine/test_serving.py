"""The real server and its workers, as separate processes."""

import contextlib
import os
import signal
import subprocess
import time

import pytest
import requests

from tests.server import MANAGE, Server, end

COLD = {"MARKOVSITE_WARM_UP": "false"}
# Enough hidden states and restarts to keep a worker busy until it is stopped.
ENDLESS_FIT = {"text": "0112021012210" * 3000, "states": 30, "restarts": 50, "max_iterations": 500, "tolerance": 1e-12}


@pytest.fixture
def server(tmp_path):
    installed = os.environ.get("MARKOVSITE_COMMAND")
    made = Server(tmp_path, [installed] if installed else MANAGE, **COLD)
    yield made
    made.stop()


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


def workers(server):
    listed = subprocess.run(["pgrep", "-P", str(server.process.pid)], capture_output=True, text=True)
    return set(map(int, listed.stdout.split()))


def fit_and_move(api):
    """An import always goes through a worker."""
    model = api.run("chains/", dataset=api.upload("state\na\nb\na\na\n")["id"])
    return api.upload(api.get(f"{model['url']}export/").content, "model.markov", to="models/import/")


def test_the_command_serves_the_whole_site(server):
    server.start()
    assert "/welcome/" in server.log.read_text()
    api = server.account("analyst")
    model = fit_and_move(api)
    api.sign_in()
    page = api.get(model["page"])
    assert model["summary"]["transitions"] == 3 and "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert api.get("/static/plotly/plotly.min.js").headers["Content-Encoding"] == "gzip"


def test_plain_migrate_and_runserver_work_too(server):
    server.manage("migrate")
    server.start("runserver", "--noreload", str(server.port))
    assert fit_and_move(server.account("analyst"))["status"] == "ready"
    assert requests.get(f"{server.url}/static/css/site.css").ok


def test_a_dead_worker_is_replaced_and_cancel_frees_the_processor(server):
    server.start()
    api = server.account("analyst")
    url = api.post("hmms/", json=ENDLESS_FIT).json()["url"]
    until(lambda: api.get(url).json()["status"] == "running")
    killed = workers(server)
    for worker in killed:
        os.kill(worker, signal.SIGKILL)
    until(lambda: "lost its worker" in server.log.read_text() and api.get(url).json()["status"] == "running")
    busy = until(lambda: len(workers(server) - killed) == 2 and workers(server))
    assert api.post(f"{url}cancel/").json()["status"] == "cancelled"
    until(lambda: busy - workers(server), seconds=30)

    orphans = workers(server)
    server.process.kill()
    until(lambda: not any(is_alive(worker) for worker in orphans), seconds=60)


def is_alive(process_id):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(process_id)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.startswith("Z")


def test_the_deployment_check_is_clean_behind_tls(server):
    assert "no issues" in server.manage("check", "--deploy", MARKOVSITE_URL="https://markov.example.com")


def test_a_backup_of_a_running_site_restores_onto_another(server, tmp_path, empty_database):
    """With DATABASE_URL set, the other is PostgreSQL, with a web process and a worker that share nothing else."""
    server.start()
    api = server.account("analyst")
    model = fit_and_move(api)
    server.manage("backup", str(tmp_path / "site.zip"))

    shared = {**COLD, "DATABASE_URL": empty_database, "MARKOVSITE_FILES": str(tmp_path / "shared")}
    (tmp_path / "web").mkdir()
    web = Server(tmp_path / "web", **shared)
    web.manage("restore", str(tmp_path / "site.zip"))
    with pytest.raises(AssertionError, match="already has accounts"):
        web.manage("restore", str(tmp_path / "site.zip"))
    with contextlib.ExitStack() as running:
        running.callback(end, (Server(tmp_path, **shared) if empty_database else web).spawn("worker"))
        running.callback(web.stop)
        web.start("serve", "--no-worker", "--port", str(web.port))
        api.site = web.url
        assert api.get(f"chains/{model['id']}/").json()["summary"] == model["summary"]
        assert fit_and_move(web.account("newcomer"))["status"] == "ready"
