"""Times us and our peers in turn, prints each result, and records it for docs/performance.md.

A benchmark is a module with `suite = Suite("name")`, functions marked `@suite.case`, and `suite.main()`. Run it as
`.venv-bench/bin/python -m benchmarks.name [case ...]`.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import time
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_limits

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "benchmarks" / "results"


@dataclass(frozen=True)
class Row:
    """`ratio` is the peer's time over ours, and meets `goal` when it is at least that; with `at_most`, the reverse."""

    job: str
    seconds: float | None = None
    peer: str = ""
    peer_seconds: float | None = None
    ratio: float | None = None
    goal: float | None = None
    at_most: bool = False
    megabytes: float | None = None
    note: str = ""

    @property
    def gap(self):
        """Above 1 where the goal is missed."""
        if self.goal is None or not self.ratio:
            return 0
        return self.ratio / self.goal if self.at_most else self.goal / self.ratio

    @property
    def missed(self):
        return self.gap > 1


class SkipCase(Exception):
    pass


def public_data(name):
    """A file or folder under $MARKOVSITE_BENCH_DATA. Without it, the case is skipped."""
    folder = os.environ.get("MARKOVSITE_BENCH_DATA")
    if not folder or not (Path(folder) / name).exists():
        raise SkipCase(f"needs {name} under MARKOVSITE_BENCH_DATA")
    return Path(folder) / name


def named(package, how=""):
    """A peer's name with its installed version."""
    return f"{package} {version(package)} {how}".strip()


def best_time(function, repeats=3, warm=True, before_each=lambda: None):
    """The least of several timings, after one untimed call that fills caches and compiles."""
    if warm:
        function()
    timings = []
    for _ in range(repeats):
        before_each()
        start = time.perf_counter()
        function()
        timings.append(time.perf_counter() - start)
    return min(timings)


def peer_time(function, repeats=3, warm=True):
    """As `best_time`, with BLAS on every core again: our own code holds it to one thread."""
    with threadpool_limits(os.cpu_count(), user_api="blas"):
        return best_time(function, repeats, warm)


def race(job, ours, peers, goal=None, *, repeats=3, warm=True, **details):
    """Our function against the fastest of `peers`, a dict of functions by name."""
    seconds = best_time(ours, repeats)
    theirs = {name: peer_time(function, repeats, warm) for name, function in peers.items()}
    fastest = min(theirs, key=theirs.get)
    return Row(job, seconds, fastest, theirs[fastest], theirs[fastest] / seconds, goal, **details)


def upload_with_curl(api, path):
    """The dataset, once it is ready. As a browser does, curl streams the file, where `requests` copies it twice."""
    token, address = f"Authorization: Bearer {api.token}", f"{api.site}/api/v1/datasets/"
    command = ["curl", "--silent", "--fail", "--noproxy", "*", "-H", token, "-F", f"file=@{path}", address]
    dataset = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return dataset if dataset["status"] == "ready" else api.finish(api.get(dataset["url"]))


def upload_times(server, function):
    """The best time with the files of earlier runs removed, as a script's are, and a note on the median with them kept.

    A virtual machine that hands its free memory back takes far longer to fill the disk cache than to reuse it.
    """
    reusing = best_time(function, 5, before_each=lambda: shutil.rmtree(server.home / "files"))
    return (
        reusing,
        f"{statistics.median(best_time(function, 1, warm=False) for _ in range(5)):.2f} s as uploads pile up",
    )


def geometric_mean(rows):
    return math.exp(sum(math.log(row.ratio) for row in rows) / len(rows))


def peak_megabytes(process="self"):
    """The most memory that a process has held so far (Linux only)."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


class Suite:
    def __init__(self, name):
        self.name, self.cases = name, {}
        self.path = RESULTS / f"{name}.json"

    def case(self, function, name=None):
        """Registers a function that yields Rows."""
        self.cases[name or function.__name__] = function
        return function

    def recorded(self):
        """The rows last recorded, by case."""
        stored = json.loads(self.path.read_text()) if self.path.exists() else {}
        return {case: [Row(**row) for row in rows] for case, rows in stored.items()}

    def main(self):
        parser = argparse.ArgumentParser()
        parser.add_argument("cases", nargs="*", help=f"any of {', '.join(self.cases)} (default: all)")
        for case in parser.parse_args().cases or self.cases:
            try:
                rows = [_printed(row) for row in self.cases[case]()]
            except SkipCase as reason:
                print(f"{case}: skipped, {reason}")
                continue
            results = self.recorded() | {case: rows}
            kept = {name: [_compact(row) for row in results[name]] for name in self.cases if name in results}
            self.path.write_text(json.dumps(kept, indent=1, ensure_ascii=False) + "\n")


def print_worst(rows):
    print("\nThe worst gaps. Above 1, the goal is missed:")
    for row in sorted(rows, key=lambda row: -row.gap)[:25]:
        print(f"{row.gap:6.2f}  {row.job}")


def _compact(row):
    values = {
        key: value for key, value in asdict(row).items() if value is not None and value is not False and value != ""
    }
    return {key: float(f"{value:.4g}") if isinstance(value, float) else value for key, value in values.items()}


def _printed(row):
    details = ", ".join(f"{key} {value}" for key, value in _compact(row).items() if key != "job")
    print(f"{'MISSED ' if row.missed else ''}{row.job}: {details}", flush=True)
    return row
