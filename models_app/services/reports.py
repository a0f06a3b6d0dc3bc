"""Reports as the doors serve them: in memory, or stored so that a page never loads more than it shows."""

from dataclasses import dataclass, replace
from zipfile import ZipFile

import orjson
import polars as pl
from django.http import Http404

from models_app.kinds import storage
from models_app.report import Report, to_json
from models_app.services import files, memory

FIRST_ROWS = 1_000


@dataclass(frozen=True)
class Served:
    """A stored report has a `key`. Its `report` then holds only each table's first rows and each figure's height."""

    report: Report
    counts: dict[str, int]
    key: str = ""

    def for_visitors(self) -> "Served":
        return replace(self, report=self.report.for_visitors())

    def frame(self, name: str) -> pl.DataFrame:
        if name not in self.report.tables:
            raise Http404("There is no such table.")
        first = self.report.tables[name].frame
        if first.height == self.counts[name]:
            return first

        def load() -> tuple[pl.DataFrame, int]:
            whole = pl.read_parquet(self._member(f"tables/{name}"))
            return whole, int(whole.estimated_size())

        return memory.recall(f"{self.key}/{name}", load)

    def rows(self, name: str, offset: int, limit: int) -> pl.DataFrame:
        sheet = self.report.tables.get(name)
        within_first = sheet is not None and offset + limit <= sheet.frame.height
        return (sheet.frame if sheet and within_first else self.frame(name)).slice(offset, limit)

    def figure_json(self, name: str) -> bytes:
        if name not in self.report.figures:
            raise Http404("There is no such figure.")
        return self._member(f"figures/{name}") if self.key else to_json(self.report.figures[name].figure)

    def _member(self, name: str) -> bytes:
        with ZipFile(files.local_path(self.key)) as archive:
            return archive.read(name)


def unstored(report: Report) -> Served:
    return Served(report.finite(), {name: sheet.frame.height for name, sheet in report.tables.items()})


def store_report(report: Report) -> str:
    whole = unstored(report)
    tables, figures = whole.report.tables, whole.report.figures
    outline = replace(
        whole.report,
        summary=orjson.loads(to_json(report.summary)),
        page=orjson.loads(to_json(report.page)),
        tables={name: replace(sheet, frame=sheet.frame.head(FIRST_ROWS)) for name, sheet in tables.items()},
        figures={name: replace(chart, figure={"layout": {"height": chart.height}}) for name, chart in figures.items()},
    )
    structure, block = storage.encode(replace(whole, report=outline))
    with files.scratch_path() as path:
        with ZipFile(path, "w") as archive:
            archive.writestr("report.json", structure)
            archive.writestr("data.bin", block)
            for name in figures:
                archive.writestr(f"figures/{name}", whole.figure_json(name))
            for name, sheet in tables.items():
                if sheet.frame.height > FIRST_ROWS:
                    with archive.open(f"tables/{name}", "w", force_zip64=True) as member:
                        sheet.frame.write_parquet(member, compression="lz4", statistics=False)
        return files.store_path("reports", path)


def open_report(key: str) -> Served:
    def load() -> tuple[Served, int]:
        with ZipFile(files.local_path(key)) as archive:
            structure, block = archive.read("report.json"), archive.read("data.bin")
        return replace(storage.decode(Served, structure, block), key=key), 10 * (len(structure) + len(block))

    return memory.recall(key, load)
