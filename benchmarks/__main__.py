"""Runs every benchmark, each in a process of its own, and rewrites the tables in docs/performance.md.

With `--tables`, it only rewrites them, from the results last recorded.
"""

import subprocess
import sys
from pathlib import Path

from benchmarks.harness import ROOT, Suite, print_worst

SUITES = {
    "chains": "Markov chains",
    "files": "Files",
    "hmms": "Hidden Markov models",
    "graphs": "Inference in graphical models",
    "structure": "Learning networks",
    "clusterings": "Clustering and neighbours",
    "taggers": "Taggers",
    "scripts": "From file to answer, against a script",
    "doors": "Through the API and the pages",
    "drawing": "In the browser",
    "load": "Under load",
    "kills": "Killed at random",
    "schema": "Against the schema",
}
PAGE = ROOT / "docs" / "performance.md"
MARK = "<!-- `make bench` writes everything below this line. -->"


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def cells(row):
    goal = f"{'≤' if row.at_most else '≥'} {row.goal:g}×{' **missed**' * row.missed}" if row.goal else ""
    against = ", ".join(filter(None, [row.peer, row.peer_seconds and duration(row.peer_seconds)]))
    return {
        "Job": row.job,
        "Time": duration(row.seconds) if row.seconds else "",
        "Against": against,
        "Ratio": f"{row.ratio:.3g}×" if row.ratio else "",
        "Goal": goal,
        "Memory": f"{row.megabytes:,.0f} MB" if row.megabytes else "",
        "Note": row.note,
    }


def table(name):
    rows = [cells(row) for case in Suite(name).recorded().values() for row in case]
    if not rows:
        return "Not measured."
    used = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    lines = [used, ["---"] * len(used), *([row[heading] for heading in used] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def passes(name):
    with_postgres = name == "load" and any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    command = [ROOT / ".ci" / "with-postgres"] * with_postgres + [sys.executable, "-m", f"benchmarks.{name}"]
    return not subprocess.run(command).returncode


def main():
    failed = [name for name in SUITES if "--tables" not in sys.argv and not passes(name)]
    sections = [f"## {title}\n\n`python -m benchmarks.{name}`\n\n{table(name)}\n" for name, title in SUITES.items()]
    PAGE.write_text(f"{PAGE.read_text().partition(MARK)[0]}{MARK}\n\n" + "\n".join(sections))
    print_worst(row for name in SUITES for case in Suite(name).recorded().values() for row in case)
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)


main()
