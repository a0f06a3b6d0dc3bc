"""Does, and times, all that can be done with a file or a model on a running site."""

import atexit
import contextlib
import http.client
import json
import statistics
import time
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil

from benchmarks.harness import peak_megabytes
from benchmarks.scenarios import DATASET
from tests.server import serving

_TABS = ("", "tables/", "edit/", "versions/", "compare/", "sharing/", "settings/")


class Spent(NamedTuple):
    seconds: float
    megabytes: float


class Site:
    def __init__(self, server):
        self.server, self.api = server, server.account("analyst")
        self.api.sign_in()
        cookies = "; ".join(f"{name}={value}" for name, value in self.api.cookies.items())
        self.doors = {
            "API": {"Authorization": f"Bearer {self.api.token}"},
            "page": {"Cookie": cookies, "X-CSRFToken": self.api.cookies["csrftoken"]},
        }

    def latency(self, door, url, body=None, repeats=25):
        """The median, on a bare connection: a heavier client would add as much to the empty request, and flatter us."""
        address, timings = urlsplit(url)._replace(scheme="", netloc="").geturl(), []
        headers = {**self.doors[door], "Content-Type": "application/json"}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.port)) as connection:
            for _ in range(repeats):
                start = time.perf_counter()
                connection.request(
                    "GET" if body is None else "POST", address, body and json.dumps(body).encode(), headers
                )
                response = connection.getresponse()
                content = response.read()
                timings.append(time.perf_counter() - start)
                assert response.status == 200, (url, response.status, content[:300])
        return statistics.median(timings)

    def fit(self, scenario):
        """A function that fits the scenario, and the id of its dataset."""
        if scenario.file:
            name, content = scenario.file
            return partial(self.api.upload, content, name, f"{scenario.kind}/", **scenario.options), None
        source = {} if scenario.table is None else {"dataset": self.api.upload(scenario.csv)["id"]}
        return partial(self.api.run, f"{scenario.kind}/", **scenario.options, **source), source.get("dataset")

    def measured(self, function):
        """Its result, its seconds, and how far the memory of any of the site's processes rose, in MB."""
        processes = [
            self.server.process.pid,
            *(each.pid for each in psutil.Process(self.server.process.pid).children()),
        ]
        for process in processes:
            Path(f"/proc/{process}/clear_refs").write_text("5")
        before, start = list(map(peak_megabytes, processes)), time.perf_counter()
        result = function()
        seconds = time.perf_counter() - start
        return result, seconds, max(peak_megabytes(each) - held for each, held in zip(processes, before, strict=True))


@cache
def site():
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    return Site(stack.enter_context(serving(MARKOVSITE_WARM_UP="true")))


class Visit:
    """`spent` is by job. `answer` is the dataset or the model, and `figures` are the sizes of those it sent."""

    def __init__(self):
        self.api, self.spent, self.figures, self.answer = site().api, {}, [0], None

    def timed(self, job, function, most_goes=2):
        """The least time and the greatest memory. Only what takes under a second gets more than two goes."""
        goes = [site().measured(function) for _ in range(2)]
        goes += [site().measured(function) for _ in range(2, most_goes) if goes[1][1] < 1]
        results, seconds, megabytes = zip(*goes, strict=True)
        self.spent[job] = Spent(min(seconds), max(megabytes))
        return results[0]

    def content(self, url):
        response = self.api.get(url)
        response.raise_for_status()
        return response.content

    def fetch(self, job, url):
        return self.timed(job, partial(self.content, url))

    def weigh_figures(self, answer):
        figures = answer["figures"].values()
        self.figures += [len(self.content(each) if isinstance(each, str) else json.dumps(each)) for each in figures]


def visit_file(name, content, kinds):
    visit = Visit()
    dataset = visit.answer = visit.timed("upload", partial(visit.api.upload, content, name))

    def from_page():
        page = visit.api.post("/datasets/upload/", files={"file": (name, content)}).json()["page"]
        while visit.api.get(f"{page}progress/").json()["pending"]:
            time.sleep(0.02)

    visit.timed("upload, from the page", from_page)
    visit.fetch("page", dataset["page"])
    visit.fetch("original", f"{dataset['url']}files/1/")
    for kind in kinds:
        visit.fetch(f"form for {kind}", f"/new/{kind}/?dataset={dataset['id']}")
    return visit


def visit_model(scenario, kind):
    visit = Visit()
    assert scenario.table is None or scenario.csv, "written before the clock starts"
    fit, dataset = visit.timed("upload", lambda: site().fit(scenario))
    visit.answer = visit.timed("fit", fit, most_goes=5)
    _look_at(visit)
    _move(visit, kind)
    for name, given in [*scenario.small.items(), *scenario.large.items()]:
        arguments = {key: dataset if value == DATASET else value for key, value in given.items()} | {"version": 1}
        job = f"{name}{' a dataset' * ('dataset' in given)}"
        visit.weigh_figures(visit.timed(job, partial(visit.api.run, f"{visit.answer['url']}{name}/", **arguments)))
        visit.timed(f"{job}, from the page", partial(_ask_from_page, visit.answer, name, arguments))
    for name, given in scenario.studies.items():
        visit.weigh_figures(visit.timed(name, partial(visit.api.run, f"datasets/{dataset}/{name}/", **given)))
    return visit


def _look_at(visit):
    model = visit.answer
    for tab in _TABS:
        visit.fetch(f"page {tab}".strip(), model["page"] + tab)
    visit.fetch("shared page", visit.api.post(f"{model['url']}links/", json={}).json()["page"])
    visit.fetch("home page", "/")
    visit.figures += [len(visit.fetch(f"figure {name}", url)) for name, url in model["figures"].items()]
    for name, table in model["tables"].items():
        visit.fetch(f"last rows of {name}", f"{model['page']}rows/{name}/?offset={max(table['count'] - 10, 0)}")
        visit.fetch(f"CSV of {name}", f"{table['url']}&format=csv")


def _move(visit, kind):
    url = visit.answer["url"]
    visit.timed("copy", partial(visit.api.run, f"{url}copy/"))
    visit.fetch("export html", f"{url}export/?to=html")
    packed = visit.fetch("export markov", f"{url}export/")
    visit.timed("import markov", partial(visit.api.upload, packed, "model.markov", "models/import/"))
    for name in (each.name for each in kind.exports):
        content = visit.fetch(f"export {name}", f"{url}export/?to={name}")
        if f"model.{name}".endswith(kind.opens):
            visit.timed(f"import {name}", partial(visit.api.upload, content, f"model.{name}", f"{kind.slug}/"))


def _ask_from_page(model, name, arguments):
    api = site().api
    response = api.post(f"{model['page']}ask/{name}/", json=arguments)
    while job := response.text.partition('<job-progress class="card" src="')[2].partition('"')[0]:
        time.sleep(0.02)
        response = api.get(f"{job}?part")
    return api.finish(response) if "json" in response.headers["Content-Type"] else response.raise_for_status()
