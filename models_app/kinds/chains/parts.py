"""Reports are put together from parts, each of which is public or private as a whole."""

from dataclasses import replace

from models_app.report import Public, Report


def public(part: Report, is_public: bool = True) -> Report:
    if not is_public:
        return part
    return replace(
        part,
        finding=Public(part.finding),
        public_summary=frozenset(part.summary),
        tables={name: replace(sheet, public=True) for name, sheet in part.tables.items()},
        figures={name: replace(chart, public=True) for name, chart in part.figures.items()},
        notes=[Public(note) for note in part.notes],
    )


def joined(*parts: Report) -> Report:
    """The first finding stands for the whole."""
    merged = {
        name: {key: value for part in parts for key, value in getattr(part, name).items()}
        for name in ("summary", "key_figures", "tables", "figures", "page")
    }
    return Report(
        finding=next((part.finding for part in parts if part.finding), ""),
        public_summary=frozenset().union(*(part.public_summary for part in parts)),
        notes=[note for part in parts for note in part.notes],
        **merged,
    )


def only(shown: int, total: int, which: str) -> str:
    """The close of the caption of a chart that leaves some out."""
    return f" Shown are the {shown} {which} of {total:,}." if shown < total else ""
