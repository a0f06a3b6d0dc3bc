"""Kills the server or a worker at random moments during mixed uploads and fits, then checks what was acknowledged."""

import contextlib
import os
import random
import signal
import threading
import time
from collections import Counter

import numpy as np
import psutil
import requests

from benchmarks.harness import Row, Suite
from tests.server import Session, serving

KILLS = int(os.environ.get("KILLS", 100))
SETTLING_SECONDS = 600

suite = Suite("kills")


def event_log(rows, seed):
    states = np.random.default_rng(seed).integers(0, 8, rows)
    return ("state\n" + "".join(f"state number {state}\n" for state in states.tolist())).encode()


class Client(threading.Thread):
    """Uploads, fits and appends, small and large, and notes all that the server acknowledged."""

    def __init__(self, account, seed, stop):
        super().__init__()
        self.api = Session(account.site, account.token, account.username, account.password)
        self.random, self.stop, self.faults = random.Random(seed), stop, []
        self.logs = {rows: event_log(rows, seed) for rows in (200, 50_000, 4_000_000)}
        self.datasets, self.models, self.appends = {}, {}, []

    def acknowledged(self, response):
        if response.status_code >= 500:
            self.faults.append(response.status_code)
        return response.json() if response.ok else None

    def run(self):
        while not self.stop.wait(self.random.uniform(0, 0.6)):
            with contextlib.suppress(requests.RequestException):
                self.step()

    def step(self):
        action = self.random.choices(["upload", "chains", "hmms", "append"], [2, 3, 2, 3])[0]
        if action == "upload" or not self.datasets:
            rows = self.random.choices(list(self.logs), [5, 5, 1])[0]
            if answer := self.acknowledged(self.api.post("datasets/", files={"file": ("log.csv", self.logs[rows])})):
                self.datasets[answer["url"]] = rows
        elif action == "append":
            chains = [url for url in self.models if "/chains/" in url]
            response = chains and self.api.post(f"{self.random.choice(chains)}append/", json={"values": ["a", "b"]})
            if chains and (answer := self.acknowledged(response)):
                self.appends.append((response.url.removesuffix("append/"), answer["url"]))
        else:
            url, rows = self.random.choice(list(self.datasets.items()))
            kind, options = ("hmms", {"states": 6}) if action == "hmms" and rows == 50_000 else ("chains", {})
            if answer := self.acknowledged(self.api.post(f"{kind}/", json={"dataset": url.split("/")[-2], **options})):
                self.models[answer["url"]] = rows


def kill_something(server, chooser):
    workers = psutil.Process(server.process.pid).children()
    if workers and chooser.random() < 0.65:
        with contextlib.suppress(psutil.NoSuchProcess):
            chooser.choice(workers).send_signal(signal.SIGKILL)
        return "worker"
    if chooser.random() < 0.5:
        server.stop()
    else:
        server.process.kill()
        server.process.wait()
    server.start()
    return "server"


def settled(api):
    deadline = time.monotonic() + SETTLING_SECONDS
    while time.monotonic() < deadline:
        if not any(api.get(f"jobs/?status={status}").json()["count"] for status in ("queued", "running")):
            return True
        time.sleep(1)
    return False


def check(api, client):
    """The final status of each thing that was acknowledged, having checked that a ready one is whole."""
    for url, rows in client.datasets.items():
        answer = api.get(url).json()
        assert answer["status"] != "ready" or answer["summary"]["rows"] == rows
        yield answer["status"]
    appended = Counter(model for model, url in client.appends if api.get(url).json()["status"] == "ready")
    for url, rows in client.models.items():
        answer = api.get(url).json()
        if answer["status"] == "ready":
            origins = [version["origin"] for version in api.get(f"{url}versions/?limit=1000").json()["results"]]
            assert origins.count("Fitted") == 1 and len(origins) > appended[url]
            assert "/hmms/" in url or api.get(f"{url}?version=1").json()["summary"]["transitions"] == rows - 1
            api.run(f"{url}forecast/")
        yield answer["status"]


@suite.case
def kills():
    chooser, stop = random.Random(0), threading.Event()
    with serving(MARKOVSITE_WARM_UP="false") as server:
        api = server.account("analyst")
        clients = [Client(api, seed, stop) for seed in range(2)]
        for client in clients:
            client.start()
        try:
            victims = Counter(
                time.sleep(chooser.uniform(0, 4)) or kill_something(server, chooser) for _ in range(KILLS)
            )
        finally:
            stop.set()
        for client in clients:
            client.join()
        assert settled(api), "a job is stuck"
        statuses = Counter(status for client in clients for status in check(api, client))
        assert not any(client.faults for client in clients)
        reasons = {api.get(job["url"]).json()["error"] for job in api.get("jobs/?status=failed").json()["results"]}
        assert all("worker stopped" in reason for reason in reasons), reasons
        retried = server.log.read_text().count("lost its worker")
    yield Row(
        f"{KILLS} kills ({victims['server']} of the server, {victims['worker']} of a worker)",
        note=f"{statuses.total()} uploads and fits acknowledged: {statuses['ready']} ready and whole, "
        f"{statuses['failed']} failed with a message after three kills each, none lost or stuck. "
        f"{retried} kills hit a running job.",
    )


if __name__ == "__main__":
    suite.main()
