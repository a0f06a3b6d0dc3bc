"""From upload to a ready dataset, against a polars script that reads, types and writes Parquet."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import requests

from benchmarks.exports import STAMP, event_log
from benchmarks.harness import ROOT, Row, Suite, best_time, named, upload_times
from tests.server import serving

suite = Suite("files")
ROWS = 2_000_000

# Run in a process of its own, so that its peak memory is that of one reading.
_READ_AND_STORE = """
import json, sys, time
from pathlib import Path
from benchmarks.harness import peak_megabytes
from models_app.intake.describe import describe_table
from models_app.intake.read import SourceFile, read_files, read_text
from models_app.intake.stored import write_table

path, timings = Path(sys.argv[1]), []
read_text("x,day\\n" + "1,2026-01-01\\n" * 2000)
before = peak_megabytes()
for attempt in range(2):
    start = time.perf_counter()
    table = read_files([SourceFile(path.name, path)])
    write_table(table, path.with_suffix(".parquet"))
    describe_table(table)
    timings.append(time.perf_counter() - start)
    megabytes = megabytes if attempt else peak_megabytes() - before
    del table
print(json.dumps([min(timings), megabytes]))
"""

PLAIN = {"datetime_format": STAMP}
# For each: how the file is written, and what the script must be told in order to read it.
DIALECTS = {
    "an event log": (PLAIN, {}),
    "a European export": (
        {"datetime_format": "%d.%m.%Y %H:%M", "separator": ";", "decimal_comma": True, "line_terminator": "\r\n"},
        {"separator": ";", "decimal_comma": True},
    ),
    "a log with every cell quoted": ({**PLAIN, "quote_style": "always"}, {}),
}


def _against_polars(server, api, folder, title, written, told):
    path = folder / "log.csv"
    event_log(ROWS, np.random.default_rng(0)).write_csv(path, **written)
    # Encoded once, so that the client's own work is in neither timing.
    upload = api.prepare_request(_upload_request(api, "datasets/", path.read_bytes()))
    refused = api.prepare_request(_upload_request(api, "datasets/", path.read_bytes(), no_such_option="1"))

    def ours():
        columns = api.finish(api.send(upload))["summary"]["columns"]
        assert [column["type"] for column in columns] == ["text", "time", "text", "number"]

    def script():
        frame = pl.read_csv(path, try_parse_dates=True, **told)
        assert frame["time"].dtype == pl.Datetime and frame["spend"].dtype == pl.Float64
        frame.write_parquet(folder / "log.parquet")

    def transfer():
        assert api.send(refused).status_code == 400

    (seconds, piling_up), reading, sending = upload_times(server, ours), best_time(script, 5), best_time(transfer, 5)
    note = f"{path.stat().st_size / 1e6:.0f} MB. With the transfer, {seconds:.2f} s, or {piling_up}"
    job, ours_alone = f"Upload to ready: {title}, {ROWS:,} rows", seconds - sending
    return Row(job, ours_alone, named("polars", "script"), reading, ours_alone / reading, 2, at_most=True, note=note)


def _upload_request(api, route, content, **fields):
    return requests.Request("POST", f"{api.site}/api/v1/{route}", files={"file": ("log.csv", content)}, data=fields)


@suite.case
def upload():
    with serving(MARKOVSITE_WARM_UP="false") as server, tempfile.TemporaryDirectory() as folder:
        api = server.account("analyst")
        for title, (written, told) in DIALECTS.items():
            yield _against_polars(server, api, Path(folder), title, written, told)


def _read_and_store(rows, folder):
    path = folder / f"{rows}.csv"
    event_log(rows, np.random.default_rng(0)).write_csv(path, **PLAIN)
    done = subprocess.run([sys.executable, "-c", _READ_AND_STORE, path], cwd=ROOT, capture_output=True, check=True)
    return json.loads(done.stdout)


@suite.case
def growth():
    with tempfile.TemporaryDirectory() as folder:
        (seconds, megabytes), (more_seconds, more_megabytes) = (
            _read_and_store(rows, Path(folder)) for rows in (1_200_000, 12_000_000)
        )
    job, peer = "Read and store 12,000,000 rows (500 MB)", "a tenth of the rows"
    yield Row(f"{job}: time", more_seconds, peer, seconds, more_seconds / seconds, 12, at_most=True)
    yield Row(
        f"{job}: memory", None, peer, None, more_megabytes / megabytes, 12, at_most=True, megabytes=more_megabytes
    )


if __name__ == "__main__":
    suite.main()
