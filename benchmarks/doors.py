"""Times all that users call, through the API and through the pages' routes, and prints the worst gaps first.

Each kind of model and of file runs on a small input, a large one and ten times that, newly generated unless
DOORS_SEED is set. Every timing is printed, and the worst against each goal is recorded.
"""

import os
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from django.conf import settings
from django.core.files.base import ContentFile

from benchmarks.exports import EXPORTS
from benchmarks.harness import Row, Suite, best_time, print_worst
from benchmarks.scenarios import SCENARIOS
from benchmarks.visits import site, visit_file, visit_model

settings.configure()

from models_app.intake.read import SourceFile, read_files  # noqa: E402
from models_app.intake.stored import open_table, write_table  # noqa: E402
from models_app.kinds.contract import File, Inputs  # noqa: E402
from models_app.studies.registry import KINDS  # noqa: E402

# The caller's pause between looks at a job. A worker is woken at once.
QUEUE_WAIT = 0.02
# Below these, a tenth of the data is lost in the noise of a request, or fits in memory that a process already holds.
LEAST_SCALED_SECONDS = 0.02
LEAST_SCALED_MEGABYTES = 25

suite = Suite("doors")
random = np.random.default_rng(int(os.environ["DOORS_SEED"]) if "DOORS_SEED" in os.environ else None)
gaps = []


def computing_alone(scenario, slow):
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

        return best_time(compute, repeats=1 if slow else 4)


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


def in_three_sizes(name, visits):
    for job in (job for job in visits[0].spent if all(job in visit.spent for visit in visits)):
        spent = (visit.spent[job] for visit in visits)
        print(f"  {name} {job}".ljust(58) + "".join(f"{each[0] * 1000:9.0f} ms {each[1]:5.0f} MB" for each in spent))
    return visits


def growth(big, huge, size):
    """A list of rows for time, and one for memory."""
    pairs = [(f"{job}, {size}", huge.spent[job], big.spent[job]) for job in huge.spent if job in big.spent]
    tenth = "a tenth of the data"
    yield [
        bound(job, more.seconds, tenth, less.seconds, 12, megabytes=more.megabytes)
        for job, more, less in pairs
        if more.seconds > 10 * LEAST_SCALED_SECONDS
    ]
    ratios = [(job, more.megabytes, max(less.megabytes, LEAST_SCALED_MEGABYTES)) for job, more, less in pairs]
    yield [
        Row(f"memory to {job}", peer=tenth, ratio=more / less, goal=12, at_most=True, megabytes=more)
        for job, more, less in ratios
        if more > 10 * LEAST_SCALED_MEGABYTES
    ]


def page_growth(huge, tiny, query, sizes):
    pages = [site().latency("page", visit.answer["page"] + query, repeats=15) for visit in (huge, tiny)]
    return bound(f"page of {sizes[0]}", pages[0], sizes[1], pages[1], 2)


def model_goals(name):
    """Lists of rows, each list against one goal."""
    make, small, large, unit = SCENARIOS[name]
    yield [first_and_tenth(make, small)]
    scenarios, most = [make(size, random) for size in (small, large, 10 * large)], f"{10 * large:,} {unit}"
    tiny, big, huge = visits = in_three_sizes(name, [visit_model(each, KINDS[each.kind]) for each in scenarios])
    yield [
        small_question(door, route.format(**tiny.answer | {"name": job}), job, arguments)
        for door, route in (("API", "{url}{name}/"), ("page", "{page}ask/{name}/"))
        for job, arguments in scenarios[0].small.items()
    ]
    yield [page_growth(huge, tiny, "?version=1", (most, f"{small:,} {unit}"))]
    heaviest = max(max(visit.figures) for visit in visits) / 1e6
    yield [Row("largest figure", peer="2 MB", ratio=heaviest / 2, goal=1, at_most=True)]
    seconds, megabytes = huge.spent["fit"]
    alone = computing_alone(scenarios[2], slow=seconds > 1)
    fit = f"fit of {most}, less a wait for the queue"
    yield [bound(fit, max(seconds - QUEUE_WAIT, 1e-3), "loading and computing", alone, 1.25, megabytes=megabytes)]
    yield from growth(big, huge, most)


def small_question(door, url, job, arguments):
    """In turn with the empty request, so that both meet the same noise."""
    requests = (f"{site().server.url}/api/v1/me/", None), (url, arguments | {"version": 1})
    empty, seconds = np.median(
        [[site().latency(door, *request, repeats=15) for request in requests] for _ in range(7)], 0
    )
    return bound(f"small {job}, {door}", seconds, "an empty request", empty, 3)


def file_goals(name):
    make, large = EXPORTS[name]
    kinds = [kind.slug for kind in KINDS.values() if "dataset" in kind.options.shared().fields]
    files = (make(rows, random) for rows in (300, large, 10 * large))
    _, big, huge = in_three_sizes(name, [visit_file(name, content, kinds) for content in files])
    yield from growth(big, huge, f"{huge.answer['summary']['rows']:,} rows")


def worst_of(goals, name):
    for rows in goals(name):
        named = [replace(row, job=f"{name.replace('_', ' ').capitalize()}: {row.job}") for row in rows]
        gaps.extend(named)
        yield from sorted(named, key=lambda row: -row.ratio)[:1]


for _goals, _names in ((model_goals, SCENARIOS), (file_goals, EXPORTS)):
    for _name in _names:
        suite.case(partial(worst_of, _goals, _name), _name)

if __name__ == "__main__":
    suite.main()
    print_worst(gaps)
