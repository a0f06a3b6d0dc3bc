"""Fifty people at once, on SQLite and on PostgreSQL with two workers; then pages while every core is fitting.

The PostgreSQL case needs DATABASE_URL: run it under `.ci/with-postgres`.
"""

import contextlib
import os
import random
import threading
import time
from collections import Counter

import numpy as np
import psutil

from benchmarks.harness import Row, SkipCase, Suite
from tests.server import Session, end, new_database, serving

USERS = 50
SECONDS = int(os.environ.get("LOAD_SECONDS", 300))
# So small that the cache fills early in the run, after which any growth in memory is a leak.
SMALL_CACHE = {"MARKOVSITE_CACHE_BYTES": "30000000"}
NETWORK = {
    "edges": "rain -> wet",
    "factors": [{"scope": ["rain"], "values": [0.8, 0.2]}, {"scope": ["rain", "wet"], "values": [0.9, 0.1, 0.2, 0.8]}],
}
MAKE_ACCOUNTS = f"""
from django.contrib.auth.models import User
from django.test import Client
from models_app.models import Caller
from models_app.services.accounts import create_token
for number in range({USERS}):
    user, client = User.objects.create_user(f"user{{number}}"), Client()
    client.force_login(user)
    print(create_token(Caller(user), {{"name": "Load"}})[1], client.cookies["sessionid"].value)
"""

suite = Suite("load")


def symbols(count, chooser):
    return "".join(chooser.choices("abcd", k=count))


def use_the_site(api, seed, deadline, record):
    chooser = random.Random(seed)
    chain, graph = api.run("chains/", text=symbols(200, chooser)), api.run("graphs/", **NETWORK)
    actions = [
        (20, lambda: api.get("/")),
        (20, lambda: api.get(chain["page"])),
        (10, lambda: api.get("models/")),
        (20, lambda: api.post(f"{chain['url']}forecast/", json={"steps": 5})),
        (20, lambda: api.post(f"{graph['url']}query/", json={"evidence": {"wet": "yes"}})),
        (3, lambda: api.post(f"{chain['url']}append/", json={"values": list(symbols(9, chooser))})),
        (3, lambda: api.post("chains/", json={"text": symbols(2_000, chooser)})),
        (3, lambda: api.post("datasets/", files={"file": ("log.csv", "state\n" + "\n".join(symbols(5_000, chooser)))})),
        (1, lambda: api.post("hmms/", json={"text": symbols(20_000, chooser), "states": 4})),
    ]
    weights, choices = zip(*actions, strict=True)
    while time.monotonic() < deadline:
        time.sleep(chooser.expovariate(1))
        record.append(chooser.choices(choices, weights)[0]().status_code)


def megabytes(server):
    return psutil.Process(server.process.pid).memory_info().rss / 1e6


def crowd(server, where):
    record, deadline, threads = [], time.monotonic() + SECONDS, []
    for seed, line in enumerate(server.manage("shell", "-v0", "-c", MAKE_ACCOUNTS).splitlines()):
        token, cookie = line.split()
        api = Session(server.url, token, "", "")
        api.cookies["sessionid"] = cookie
        threads.append(threading.Thread(target=use_the_site, args=[api, seed, deadline, record]))
        threads[-1].start()
    memory = [time.sleep(SECONDS / 5) or megabytes(server) for _ in range(5)]
    for thread in threads:
        thread.join()
    assert len(record) > USERS * SECONDS / 4, "some users stopped early"
    statuses, log = Counter(record), server.log.read_text()
    assert max(statuses) < 400 and "locked" not in log and "ERROR" not in log, (statuses, log[-3000:])
    return Row(
        f"{USERS} users for {SECONDS} s, {where}",
        megabytes=memory[-1],
        note=f"{len(record):,} requests, no error and no locked database. "
        f"The web process (30 MB cache) at each fifth: {', '.join(f'{each:.0f}' for each in memory)} MB.",
    )


@suite.case
def sqlite():
    with serving(**SMALL_CACHE) as server:
        yield crowd(server, "SQLite")


@suite.case
def postgresql():
    with new_database() as url:
        if not url:
            raise SkipCase("needs DATABASE_URL")
        with serving(DATABASE_URL=url, **SMALL_CACHE) as server, contextlib.ExitStack() as running:
            running.callback(end, server.spawn("worker"))
            yield crowd(server, "PostgreSQL, two workers")


@suite.case
def busy_cores():
    with serving() as server:
        api = server.account("analyst")
        api.sign_in()
        chain = api.run("chains/", text="332312131")

        def slow_page():
            timings = []
            for address in ["/", chain["page"]] * 150:
                time.sleep(0.01)
                start = time.perf_counter()
                api.get(address).raise_for_status()
                timings.append(time.perf_counter() - start)
            return float(np.percentile(timings, 95))

        idle = slow_page()
        fit = {"text": symbols(200_000, random.Random(0)), "states": 32, "restarts": 20, "tolerance": 1e-9}
        url = api.post("hmms/", json=fit).json()["url"]
        time.sleep(3)
        psutil.cpu_percent()
        busy, load = slow_page(), psutil.cpu_percent()
        assert api.get(url).json()["status"] == "running"
    note = f"The cores were {load:.0f}% busy."
    yield Row("p95 of a page while a fit uses every core", busy, "idle", idle, busy / idle, 3, at_most=True, note=note)


if __name__ == "__main__":
    suite.main()
