"""Times all that users call, through the API and through the pages' routes, and prints the worst gaps first.

Each scenario runs on a small input, a large one and ten times that, newly generated unless DOORS_SEED is set. Every
timing is printed, and the worst against each goal is recorded.
"""

import atexit
import contextlib
import http.client
import json
import os
import statistics
import tempfile
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil
from django.conf import settings
from django.core.files.base import ContentFile

from benchmarks.harness import Row, Suite, best_time, peak_megabytes
from benchmarks.scenarios import DATASET, SCENARIOS
from tests.server import serving

settings.configure()

from models_app.intake.read import SourceFile, read_files  # noqa: E402
from models_app.intake.stored import open_table, write_table  # noqa: E402
from models_app.kinds.contract import File, Inputs  # noqa: E402
from models_app.studies.registry import KINDS  # noqa: E402

# A worker's longest pause between looks at its queue, and the caller's between looks at the job.
QUEUE_WAIT = 0.05 + 0.02
# Below this, ten times the data is lost in the noise of a request.
LEAST_SCALED_SECONDS = 0.02

suite = Suite("doors")
random = np.random.default_rng(int(os.environ["DOORS_SEED"]) if "DOORS_SEED" in os.environ else None)
gaps = []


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


def walk(scenario):
    """(seconds, MB) for everything that can be done with the scenario's model, its address, and its largest figure."""
    api, timings = site().api, {}

    def timed(name, function):
        """The quicker of two goes, and the greater memory."""
        results, seconds, megabytes = zip(*(site().measured(function) for _ in range(2)), strict=True)
        timings[name] = min(seconds), max(megabytes)
        return results[0]

    def fetched(url):
        response = api.get(url)
        response.raise_for_status()
        return response.content

    assert scenario.table is None or scenario.csv, "written before the clock starts"
    fit, dataset = timed("upload", lambda: site().fit(scenario))
    model = timed("fit", fit)
    for tab in ("", "tables/", "edit/", "versions/", "compare/"):
        timed(f"page {tab}".strip(), partial(fetched, model["page"] + tab))
    figures = [len(timed(f"figure {name}", partial(fetched, url))) for name, url in model["figures"].items()]
    for name, table in model["tables"].items():
        timed(f"CSV of {name}", partial(fetched, f"{table['url']}&format=csv"))
    for export in ("html", *(each.name for each in KINDS[scenario.kind].exports), "markov"):
        packed = timed(f"export {export}", partial(fetched, f"{model['url']}export/?to={export}"))
    timed("import", partial(api.upload, packed, "model.markov", "models/import/"))
    for name, given in [*scenario.small.items(), *scenario.large.items()]:
        arguments = {key: dataset if value == DATASET else value for key, value in given.items()} | {"version": 1}
        label = f"{name}{' a dataset' * ('dataset' in given)}"
        answer = timed(label, partial(api.run, f"{model['url']}{name}/", **arguments))
        figures += [
            len(fetched(each) if isinstance(each, str) else json.dumps(each)) for each in answer["figures"].values()
        ]
        timed(f"{label}, from the page", partial(ask_from_page, model, name, arguments))
    return timings, model, max(figures)


def ask_from_page(model, name, arguments):
    api = site().api
    response = api.post(f"{model['page']}ask/{name}/", json=arguments)
    while job := response.text.partition('<job-progress class="card" src="')[2].partition('"')[0]:
        time.sleep(0.02)
        response = api.get(f"{job}?part")
    return api.finish(response) if "json" in response.headers["Content-Type"] else response.raise_for_status()


def computing_alone(scenario):
    """Seconds to load the stored table, fit and describe, in this process."""
    kind, given = KINDS[scenario.kind], dict(scenario.options)
    with tempfile.TemporaryDirectory() as folder:
        text, stored, description = Path(folder, "data.csv"), Path(folder, "table"), None
        if scenario.table is not None:
            text.write_bytes(scenario.csv)
            description = write_table(read_files([SourceFile(text.name, text)], {}), stored)
            given["dataset"] = "0" * 32

        def compute():
            table, file = (
                description and open_table(description, lambda: stored),
                scenario.file and File(*scenario.file),
            )
            options = kind.options.parse(given | ({"file": ContentFile(file.content, file.name)} if file else {}))
            kind.describe(kind.fit(Inputs(options, table, file)))

        return best_time(compute, repeats=1)


def bound(job, seconds, against, against_seconds, goal, **details):
    return Row(job, seconds, against, against_seconds, seconds / against_seconds, goal, at_most=True, **details)


def first_and_tenth(make, size):
    """Each request is the first to its own model."""
    timings = []
    for _ in range(10):
        scenario = make(size, random)
        fit, _ = site().fit(scenario)
        model, seconds, _ = site().measured(fit)
        asked = (site().latency("API", f"{model['url']}{name}/", given, 1) for name, given in scenario.small.items())
        timings.append(seconds + sum(asked))
    return bound("first fit and questions after start", timings[0], "the tenth", timings[-1], 2)


def goals(name):
    """Lists of rows, each list against one goal."""
    make, small, large, unit = SCENARIOS[name]
    yield [first_and_tenth(make, small)]
    scenarios = [make(size, random) for size in (small, large, 10 * large)]
    (tiny, tiny_model, _), (big, _, _), (huge, huge_model, _) = walks = [walk(scenario) for scenario in scenarios]
    for job in (job for job in tiny if job in big and job in huge):
        cells = "".join(f"{sized[job][0] * 1000:9.0f} ms {sized[job][1]:5.0f} MB" for sized in (tiny, big, huge))
        print(f"  {name} {job}".ljust(58) + cells)

    for door, route in (("API", "{url}{name}/"), ("page", "{page}ask/{name}/")):
        empty = site().latency(door, f"{site().server.url}/api/v1/me/", repeats=60)
        asks = {job: route.format(**tiny_model | {"name": job}) for job in scenarios[0].small}
        timed = {job: site().latency(door, url, scenarios[0].small[job] | {"version": 1}) for job, url in asks.items()}
        yield [bound(f"small {job}, {door}", seconds, "an empty request", empty, 3) for job, seconds in timed.items()]
    pages = [site().latency("page", f"{model['page']}?version=1", repeats=9) for model in (huge_model, tiny_model)]
    yield [bound(f"page of {10 * large:,} {unit}", pages[0], f"{small:,} {unit}", pages[1], 2)]
    heaviest = max(figure for _, _, figure in walks) / 1e6
    yield [Row("largest figure", peer="2 MB", ratio=heaviest / 2, goal=1, at_most=True)]
    alone, (seconds, megabytes) = computing_alone(scenarios[2]), huge["fit"]
    fit = f"fit of {10 * large:,} {unit}, less a wait for the queue"
    yield [bound(fit, max(seconds - QUEUE_WAIT, 1e-3), "loading and computing", alone, 1.25, megabytes=megabytes)]
    yield [
        bound(
            f"{job}, {10 * large:,} {unit}",
            huge[job][0],
            "a tenth of the data",
            big[job][0],
            12,
            megabytes=huge[job][1],
        )
        for job in big.keys() & huge.keys()
        if huge[job][0] > 10 * LEAST_SCALED_SECONDS
    ]


def scenario_case(name):
    for rows in goals(name):
        named = [replace(row, job=f"{name.replace('_', ' ').capitalize()}: {row.job}") for row in rows]
        gaps.extend(named)
        yield from sorted(named, key=lambda row: -row.ratio)[:1]


for _name in SCENARIOS:
    suite.case(partial(scenario_case, _name), _name)

if __name__ == "__main__":
    suite.main()
    print("\nThe worst gaps, as multiples of their goals:")
    for row in sorted(gaps, key=lambda row: -row.ratio / row.goal)[:25]:
        print(f"{row.ratio / row.goal:6.2f}  {row.job}")
