"""Reads a table's sequences, in any of its three layouts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.chain.arranging import gather_cases
from models_app.compute.errors import InputError, quoted
from models_app.compute.numbering import look_up
from models_app.compute.parallel import parallel_map
from models_app.intake.column import name_key
from models_app.intake.packing import Packed, joined, pack
from models_app.intake.read import table_from_frame
from models_app.intake.sequences.grid import unit_in
from models_app.intake.sequences.model import Coded, Reading, Sequences, offsets_of, ranges
from models_app.intake.sequences.roles import Roles
from models_app.intake.sequences.symbols import ARROWS, characters, encode, numbered, pieces, relabel
from models_app.intake.sequences.timing import as_numbers, on_clock, read_times, with_gaps, without_repeats
from models_app.intake.table import Table
from models_app.wording import counted

TEXT_STEPS = {"characters": "character", "words": "word"}

_MONTH_NAME = re.compile(r"(?i)^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|^\d{4}\W\d\d$")
_MANY_ROWS = 50_000
_HEAVIEST = 1e15
_YES_OR_NO = {"yes": 1.0, "true": 1.0, "y": 1.0, "no": 0.0, "false": 0.0, "n": 0.0}


@dataclass(frozen=True)
class Wanted:
    """What a kind needs of the data.

    numeric: the observations are numbers rather than symbols.
    known, known_labels: a model's names, which keep their codes. Any code beyond them is unknown to that model.
    carry: further columns, each with the option that named it. Those to `keep` stay as typed.
    amounts: columns of weights or counts, which are carried under the name of the option.
    fitted: how a model's own data was read, where this is new data for it.
    """

    numeric: bool = False
    known: Sequence[str] = ()
    known_labels: Sequence[str] = ()
    carry: Sequence[tuple[str, str]] = ()
    fitted: Reading | None = None
    amounts: Sequence[tuple[str, str]] = ()


def read_table(table: Table, roles: Roles, wanted: Wanted) -> Sequences:
    group = roles.group if roles.row_per_step else None
    for_steps = {} if roles.row_per_step else step_recode(roles)
    by_column = {name: rule for name, rule in roles.recode.items() if name not in for_steps}
    table = table.select(roles.where, by_column, group=group, new_data=wanted.fitted is not None)
    layout = _observation_a_row if roles.row_per_step else _sequence_a_row if roles.first_step else _sequence_a_cell
    sequences, sources = layout(table, roles, wanted)
    if not sequences.steps:
        raise InputError("No observations are left to read: every row is empty or was dropped.", "value")
    if for_steps and isinstance(sequences.observed, Coded):
        sequences = replace(sequences, observed=recoded(sequences.observed, for_steps, wanted))
    sequences = _with_columns(sequences, table, sources, wanted)
    if roles.time:
        sequences = on_clock(sequences, wanted.fitted)
    elif roles.row_per_step and not roles.group and table.rows < table.rows_read:
        skipped = np.append(False, np.diff(table.row_numbers.to_numpy()) > 1)
        sequences = with_gaps(sequences, skipped) if skipped.any() else sequences

    used = [*roles.step_columns(table), *filter(None, (roles.time, roles.weight, roles.label))]
    used += [name for name, _ in wanted.amounts]
    read = f"{counted(table.rows_read, 'row')} read and {sequences.rows_used:,} used, "
    read += f"in {counted(len(sequences), 'sequence')}."
    sequences = replace(sequences, rows_read=table.rows_read, notes=(read, *table.notes_on(*used), *sequences.notes))
    return finish(sequences, _look_complete(sequences, table), wanted)


def step_recode(roles: Roles) -> dict[str, Any]:
    """The rule for the observations: that of their column, or of a panel's first, or that for all columns."""
    for wanted in (name_key(roles.first_step or "".join(roles.value)), "*"):
        if found := {name: rule for name, rule in roles.recode.items() if name_key(name) == wanted}:
            return dict([found.popitem()])
    return {}


def recoded(coded: Coded, recode: dict[str, Any], wanted: Wanted) -> Coded:
    """Recode the symbols themselves, where no column holds them one to a cell."""
    ((name, rule),) = recode.items()
    column, known = {"*": "step"}.get(name, name), len(wanted.known)
    if known == len(coded.names):
        return coded
    fresh = table_from_frame(pl.DataFrame({column: coded.names[known:]}))
    names = fresh.select(None, {column: rule}, new_data=wanted.fitted is not None).labels(
        column, "recode", keep=coded.names
    )
    return relabel(coded, pl.Series(column, wanted.known, pl.String).append(names.cast(pl.String)), wanted.known)


def finish(sequences: Sequences, look_complete: bool, wanted: Wanted) -> Sequences:
    roles, observed = sequences.reading.roles, sequences.observed
    if np.all(observed.codes < 0 if isinstance(observed, Coded) else np.isnan(observed)):
        raise InputError("Every observation is missing.", "value")
    by_default = wanted.fitted.ends if wanted.fitted else look_complete
    ends = {"stop": True, "open": False}.get(roles.ends, by_default)
    sequences = replace(sequences, reading=replace(sequences.reading, ends=ends))
    return without_repeats(sequences) if roles.collapse else sequences


def _look_complete(sequences: Sequences, table: Table) -> bool:
    """Paths, and the cases of a log with irregular times, have ended. Panels and single series go on."""
    roles = sequences.reading.roles
    if len(sequences) == 1 and not roles.weight:
        return False
    if roles.split:
        is_separator = roles.split not in ("characters", "words", " ")
        return roles.split.strip() in ARROWS or (is_separator and table.layout == "table")
    return bool(roles.time) and sequences.reading.grid is None and len(sequences) > 1


def _observation_a_row(table: Table, roles: Roles, wanted: Wanted) -> tuple[Sequences, Ints]:
    each = parallel_map if table.rows > _MANY_ROWS else map
    order, observed = each(lambda read: read(table, roles, wanted), (_order_of_rows, _observations))
    ids, offsets, sources, times, notes = order
    labels = None
    if roles.label:
        labels = encode(table.packed_labels(roles.label, "label", keep=wanted.known_labels), wanted.known_labels)
        labels = _at_rows(labels, sources, wanted.known_labels)
    sequences = Sequences(
        _at_rows(observed, sources, wanted.known) if isinstance(observed, Coded) else observed[sources],
        offsets,
        ids,
        named=bool(roles.group),
        times=times,
        labels=labels,
        reading=Reading(roles),
        rows_used=len(sources),
        notes=notes,
    )
    return sequences, sources


def _observations(table: Table, roles: Roles, wanted: Wanted) -> Any:
    if wanted.numeric:
        return np.column_stack([table.numbers(name, "value").to_numpy() for name in roles.value])
    if len(roles.value) > 1:
        raise InputError("Symbols come from one column. Several can be read only as numbers.", "value")
    return encode(table.packed_labels(roles.value[0], "value", keep=wanted.known), wanted.known)


def _order_of_rows(table: Table, roles: Roles, wanted: Wanted) -> Any:
    """The cases' ids, their offsets, their rows, the times of those, and notes on the rows that have no place."""
    keys = {}
    if roles.group:
        keys["group"] = table.packed(roles.group, "group")
    if roles.time:
        keys["time"] = Packed(read_times(table, roles.time))
    keys, sources, notes = _complete(keys, roles)
    count = table.rows if sources is None else len(sources)
    cases: Ints
    if not roles.group:
        cases, ids = np.zeros(count, np.int32), pl.Series(["1"])
    elif (codes := keys["group"].codes) is None:
        cases, ids = numbered(keys["group"].entries)
    else:
        cases, ids = codes, keys["group"].entries
    rows, offsets, clock = gather_cases(cases, len(ids), as_numbers(keys["time"].whole) if roles.time else None)
    times = pl.Series("time", clock).cast(keys["time"].whole.dtype) if roles.time else None
    return ids, offsets, rows if sources is None else sources[rows], times, notes


def _complete(keys: dict[str, Packed], roles: Roles) -> tuple[dict[str, Packed], Ints | None, tuple[str, ...]]:
    """The keys of the rows that have them all, which rows those are unless they are all, and notes on the others."""
    if not any(key.entries.has_nulls() for key in keys.values()):
        return keys, None, ()
    frame = pl.DataFrame({role: key.whole for role, key in keys.items()}).with_row_index("source")
    if roles.group:
        frame = frame.with_columns(group=_filled_down(frame["group"]))
    notes = []
    for role in keys:
        if lacking := frame[role].null_count():
            notes.append(f"{counted(lacking, 'row')} dropped for having no {quoted(getattr(roles, role))}.")
            frame = frame.drop_nulls(role)
    return {role: Packed(frame[role]) for role in keys}, frame["source"].to_numpy(), tuple(notes)


def _at_rows(coded: Coded, sources: Ints, known: Sequence[str]) -> Coded:
    """A symbol that only dropped rows had is no symbol."""
    taken = Coded(look_up(coded.codes, sources), coded.names)
    return taken if len(sources) == len(coded.codes) else encode(taken.series("name"), known)


def _filled_down(ids: pl.Series) -> pl.Series:
    """An id written only on the first row of its case, as a spreadsheet's merged cells leave it, holds for the rest."""
    once_each = ids.has_nulls() and ids[0] is not None and ids.drop_nulls().is_unique().all()
    return ids.fill_null(strategy="forward") if once_each else ids


def _sequence_a_row(table: Table, roles: Roles, wanted: Wanted) -> tuple[Sequences, Ints]:
    names = roles.step_columns(table)
    grid: np.ndarray
    notes: list[str] = []
    if wanted.numeric:
        grid = np.array([table.numbers(name, "first_step").to_numpy() for name in names])
        given = ~np.isnan(grid)
    else:
        cells = joined([table.packed_labels(name, "first_step", keep=wanted.known) for name in names])
        cells, notes = table.tidy(cells, keep=wanted.known)
        coded = encode(cells, wanted.known)
        grid = coded.codes.reshape(len(names), table.rows)
        given = grid >= 0
    lengths = np.where(given.any(axis=0), len(names) - given[::-1].argmax(axis=0), 0)
    flat: Any = grid.T[np.arange(len(names)) < lengths[:, None]]
    observed: Coded | Floats = flat[:, None] if wanted.numeric else Coded(flat, coded.names)
    sequences, sources = _by_rows(observed, lengths, table, roles)
    if table.has_header:
        times = pl.Series(names, dtype=pl.Enum(names)).gather(ranges(np.zeros_like(lengths), lengths))
        sequences = replace(sequences, times=times, reading=Reading(roles, step=_panel_step(names)))
    return sequences.noting(*notes), sources


def _panel_step(names: list[str]) -> str:
    if all(_MONTH_NAME.search(name) for name in names) and len({name[:3] + name[-2:] for name in names[:5]}) > 2:
        months = [re.sub(r"^\d{4}\W|\W*\d+$", "", name) for name in names[:12]]
        return "month" if len(set(months)) == len(months) else "step"
    years = [int(name) for name in names if re.fullmatch(r"(19|20)\d\d", name)]
    return "year" if len(years) == len(names) and years[-1] - years[0] == len(years) - 1 else unit_in(names[0])


def _sequence_a_cell(table: Table, roles: Roles, wanted: Wanted) -> tuple[Sequences, Ints]:
    coded, lengths, notes = _split(table, roles.value[0], "value", roles, wanted)
    observed = as_values(coded, offsets_of(lengths), table.row_numbers, "Row") if wanted.numeric else coded
    sequences, sources = _by_rows(observed, lengths, table, roles)
    if roles.label:
        labels, counts, _ = _split(table, roles.label, "label", roles, wanted)
        for index in np.flatnonzero(counts != lengths)[:1].tolist():
            found = f"{counted(lengths[index], 'step')} and {counted(counts[index], 'label')}"
            raise InputError(f"Row {table.row_numbers[index]:,} has {found}.", "label")
        sequences = replace(sequences, labels=labels)
    step = TEXT_STEPS.get(roles.split or "", "step") if _is_text(table, roles.value[0], wanted) else "step"
    return replace(sequences, reading=Reading(roles, step=step)).noting(*notes), sources


def _is_text(table: Table, name: str, wanted: Wanted) -> bool:
    if wanted.fitted and wanted.fitted.step in TEXT_STEPS.values():
        return True
    return table.layout == "text" or table.column(name).is_prose


def _split(table: Table, name: str, field: str, roles: Roles, wanted: Wanted) -> tuple[Coded, Ints, list[str]]:
    cells, known = table.text(name, field), wanted.known if field == "value" else wanted.known_labels
    prose = _is_text(table, name, wanted) and roles.split == "words"
    if roles.split == "characters":
        return *characters(cells, known), []
    parts, lengths = pieces(cells, roles.split or "", prose and not roles.label)
    steps, notes = (Packed(parts), []) if prose else table.tidy(pack(parts), keep=known)
    return encode(steps, known), lengths, notes


def as_values(coded: Coded, offsets: Ints, places: pl.Series, place: str) -> Floats:
    """Symbols read as numbers, (steps, 1). `places` names each sequence in a refusal."""
    names = pl.Series(coded.names, dtype=pl.String)
    numbers = names.str.replace(r"^([-+]?\d+),(\d{1,2}|\d{4,})$", "$1.$2").cast(pl.Float64, strict=False).to_numpy()
    values = np.append(numbers, np.nan)[coded.codes]
    for step in np.flatnonzero(~np.isfinite(values) & (coded.codes >= 0))[:1]:
        where = places[int(np.searchsorted(offsets, step, side="right")) - 1]
        raise InputError(f"{place} {where} holds {quoted(coded.names[coded.codes[step]])}, not a number.", "value")
    return values[:, None]


def _by_rows(observed: Coded | Floats, lengths: Ints, table: Table, roles: Roles) -> tuple[Sequences, Ints]:
    """Sequences that each came from one row."""
    used = np.flatnonzero(lengths)
    ids = table.row_numbers.cast(pl.String)
    if roles.group:
        ids = table.ids(roles.group, "group").cast(pl.String).fill_null("row " + ids)
    empty = len(lengths) - len(used)
    notes = (f"{counted(empty, 'row')} dropped for having no steps.",) if empty else ()
    sequences = Sequences(
        observed,
        offsets_of(lengths[used]),
        ids.gather(used),
        named=bool(roles.group),
        reading=Reading(roles),
        rows_used=len(used),
        notes=notes,
    )
    return sequences, np.repeat(used.astype(np.uint32), lengths[used])


def _with_columns(sequences: Sequences, table: Table, sources: Ints, wanted: Wanted) -> Sequences:
    """Add what each step takes from its row."""
    sequences = replace(sequences, rows=_row_numbers(table, sources))
    carried = {}
    for name, field in wanted.carry:
        column = table.text(name, field) if field == "keep" else table.labels(name, field)
        carried[column.name] = column.cast(pl.String).gather(sources)
    for name, field in wanted.amounts:
        carried[field] = pl.Series(_amounts(sequences, _counts(table, name, field).gather(sources), field, blank=0))
    weight = sequences.reading.roles.weight
    weights = _amounts(sequences, table.numbers(weight, "weight").gather(sources), "weight") if weight else None
    return replace(sequences, carried=pl.DataFrame(carried) if carried else None, weights=weights)


def _row_numbers(table: Table, sources: Ints) -> Ints:
    return table.row_numbers.cast(pl.Int32).to_numpy()[sources] if table.origin else np.add(sources, 1, dtype=np.int32)


def _counts(table: Table, name: str, field: str) -> pl.Series:
    """Numbers, or yes and no as 1 and 0."""
    if table.column(name, field).type == "text":
        answers = table.labels(name, field).cast(pl.String).str.to_lowercase()
        if answers.is_in(list(_YES_OR_NO)).all():
            return answers.replace_strict(_YES_OR_NO, return_dtype=pl.Float64)
    return table.numbers(name, field)


def _amounts(sequences: Sequences, numbers: pl.Series, field: str, blank: float = np.nan) -> Floats:
    """(steps,) weights or counts, of which one given once in a sequence holds for all of it."""
    if numbers.has_nulls():
        numbers = numbers.fill_null(sequences.first_given(numbers).gather(sequences.owners()))
    values = numbers.fill_null(blank).to_numpy(writable=True)
    for step in np.flatnonzero(~((values >= 0) & (values <= _HEAVIEST)))[:1]:
        row = "A row" if sequences.rows is None else f"Row {sequences.rows[step]:,}"
        found = "empty" if np.isnan(values[step]) else f"{values[step]:g}"
        raise InputError(f"{row} of {quoted(numbers.name)} is {found}. It must be from 0 to {_HEAVIEST:g}.", field)
    return values
