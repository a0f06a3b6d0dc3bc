"""Decides what each column holds, and profiles it."""

import heapq
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import polars as pl

from models_app.compute.arrays import Ints
from models_app.compute.errors import quoted
from models_app.compute.parallel import parallel_map
from models_app.intake import labels
from models_app.intake.column import Column, ColumnType, Conventions, Reading
from models_app.intake.limits import CELL_BYTES
from models_app.intake.numbers import are_plain_numbers, is_number, read_numbers
from models_app.intake.packing import Packed, number
from models_app.intake.times import is_time, numbers_as_times, read_times
from models_app.wording import counted

_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:u?u?id|guid)$|^id[\W_]|^(?:case|user|session|customer|patient|row)(?:id|[\W_]?n(?:o|umber))?$"
    r"|^case:concept:name$)|[a-z]I[dD]$"
)
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")
_SAMPLE = 100
_COMMONEST = 50
_COUNTABLE = 20_000
_LEAST_REPEATS = 3
_BARS = 16


@dataclass(frozen=True)
class Profiled:
    """A column with its cells, and their reading where they are numbers or times."""

    column: Column
    cells: Packed
    reading: Reading | None = None

    def part(self, part: str) -> Packed:
        return Packed(self.reading.values) if part == "values" and self.reading else self.cells


@dataclass(frozen=True)
class _Cells:
    """A column being profiled. `counts` are those of its entries, if it is packed."""

    whole: pl.Series
    packed: Packed
    counts: Ints | None
    distinct: int

    @classmethod
    def of(cls, whole: pl.Series, sample: list[str]) -> "_Cells":
        if len(whole) <= _COUNTABLE:
            return cls(whole, Packed(whole), None, whole.n_unique() - whole.has_nulls())
        if len(set(sample)) * _LEAST_REPEATS >= len(sample):
            estimate = min(cast(int, whole.approx_n_unique()), len(whole))
            if estimate * _LEAST_REPEATS > len(whole):
                return cls(whole, Packed(whole), None, estimate - whole.has_nulls())
        codes, firsts, counts = number(whole)
        return cls(whole, Packed(whole.gather(firsts), codes), counts, len(firsts) - whole.has_nulls())

    def tally(self, only: Sequence[str] | None = None) -> dict[str, int]:
        entries, counts = self.packed.entries, self.counts
        if only is not None and len(entries) > labels.FEW:
            chosen = entries.is_in(only).fill_null(False) if only else pl.repeat(False, len(entries), eager=True)
            entries, counts = entries.filter(chosen), None if counts is None else counts[chosen.to_numpy()]
        found = labels.tally(entries) if counts is None else dict(zip(entries.to_list(), counts.tolist(), strict=True))
        return {cell: count for cell, count in found.items() if cell is not None and (only is None or cell in only)}


def profile_all(frame: pl.DataFrame, conventions: Conventions) -> list[Profiled]:
    """A column that could be read in two ways follows the columns that cannot."""
    columns = frame.get_columns()
    if frame.height > labels.FEW:
        profiled = parallel_map(lambda cells: profile(cells, conventions), columns)
    else:
        profiled = [profile(cells, conventions) for cells in columns]
    settled = {each.reading.settles for each in profiled if each.reading and each.reading.settles}
    for index, each in enumerate(profiled):
        if each.reading and (matter := each.reading.depends_on):
            answers: list[Any] = [answer for settles, answer in settled if settles == matter]
            if len(answers) == 1:
                profiled[index] = profile(each.cells.whole, replace(conventions, **{matter: answers[0]}))
    return profiled


def profile(whole: pl.Series, conventions: Conventions) -> Profiled:
    sample = sample_of(whole)
    cells = _Cells.of(whole, sample)
    named_as_id = _ID_NAME.search(whole.name) is not None
    if is_prose(sample):
        verbatim = replace(conventions, missing=(), case="keep")
        return Profiled(_text_column(cells, sample, verbatim, prose=True), cells.packed)
    if named_as_id and conventions.missing is None:
        conventions = replace(conventions, missing=())

    measured = _as_measures(cells, sample, conventions, named_as_id)
    return measured or Profiled(_text_column(cells, sample, conventions, named_as_id=named_as_id), cells.packed)


def _as_measures(cells: _Cells, sample: list[str], conventions: Conventions, named_as_id: bool) -> Profiled | None:
    """None unless the column holds numbers or times."""
    marks = labels.MISSING_MEASURES if conventions.missing is None else conventions.missing
    given = [cell for cell in sample if cell not in marks] or sample_of(labels.without(cells.whole, marks))
    if (type_ := _likely_type(given)) == "text":
        return None
    present, reading = _read(cells, given, marks, read_numbers if type_ == "number" else read_times, conventions)
    column = _measured_column(type_, cells, present, given, reading, named_as_id)
    may_be_dates = column and type_ == "number" and not (column.is_id or column.strays or column.ambiguity)
    if may_be_dates and (as_times := numbers_as_times(reading.values, given)):
        reading, column = as_times, _measured_column("time", cells, present, given, as_times, named_as_id=False)
    return Profiled(_with_marks(column, present), cells.packed, reading) if column else None


def _read(
    cells: _Cells, sample: list[str], marks: Sequence[str], read: Callable[..., Reading], conventions: Conventions
) -> tuple[dict[str, int], Reading]:
    """The counts of the marks that occur, and the reading of the other cells."""
    entries = cells.packed.entries
    # In a wide table, a search of each column for the marks would cost more than all the rest.
    unmarked = conventions.missing is None and len(entries) < 100_000 and are_plain_numbers(entries)
    present = {} if unmarked else cells.tally(marks)
    given = labels.without(entries, present)
    reading = read(given, sample, conventions)
    if cells.counts is None:
        return present, reading
    if reading.values.null_count() == given.null_count():
        return present, replace(reading, values=cells.packed.spread(reading.values))
    # Where no convention fits every cell, the one that fits most rows wins, not the one that fits most spellings.
    return present, read(cells.packed.spread(given), sample, conventions)


def profile_verbatim(cells: pl.Series, layout: str, roles: Mapping[str, str]) -> Profiled:
    """A column of sequences, words or tags, in which nothing is a number, missing, or merged."""
    prose = cells.name == roles["value"] and layout == "text"
    profiled = _Cells.of(cells, sample_of(cells))
    column = _text_column(profiled, [], Conventions(missing=(), case="keep"), prose=prose)
    return Profiled(replace(column, is_id=cells.name == roles.get("group")), profiled.packed)


def sample_of(cells: pl.Series) -> list[str]:
    """Cells from all through the column, none of them empty."""
    given = cells.drop_nulls() if cells.has_nulls() else cells
    if len(given) <= _SAMPLE:
        return given.to_list()
    # Steps of the golden ratio fall in with no cycle in the data.
    return given.gather(np.sort((np.arange(_SAMPLE) * 0.6180339887 % 1 * len(given)).astype(np.int64))).to_list()


def is_prose(sample: Sequence[str]) -> bool:
    """Whether cells are sentences, and not labels or runs of labels."""
    text = " ".join(cell[:2_000] for cell in sample)
    if len(text) < 20 * len(sample) or 2 * len(set(sample)) <= len(sample):
        return False
    if is_unspaced(text):
        return len(set(text)) > 20 and not re.search("[>→]", text)
    words = text.split()
    wordy = [word for word in words if word.strip(".,;:!?\"'()“”‘’«»").isalpha()]
    varied = len(set(words[:300])) > 0.3 * len(words[:300])
    return len(words) >= 6 * len(sample) and len(wordy) > 0.7 * len(words) and varied and len(text) > 3.5 * len(words)


def is_unspaced(text: str) -> bool:
    """Whether text is in a script that puts no spaces between its words."""
    return 2 * len(_UNSPACED_SCRIPT.findall(text)) > len(text)


def describe_stray(cells: pl.Series, values: pl.Series, type_: ColumnType, rows: pl.Series | None = None) -> str:
    """Names the first cell that has no value."""
    index = (cells.is_not_null() & values.is_null()).arg_true()[0]
    row = index + 1 if rows is None else rows[index]
    what = "a number" if type_ == "number" else "a date or time written like the others"
    return f"Row {row:,} of {quoted(cells.name)} is {quoted(cells[index])}, which is not {what}."


def _likely_type(sample: list[str]) -> ColumnType:
    few = sample[:: len(sample) // 12 + 1]
    if 2 * sum(map(is_number, few)) >= len(few) > 0:
        return "number"
    return "time" if 2 * sum(map(is_time, few)) >= len(few) > 0 else "text"


def _measured_column(
    type_: ColumnType, marked: _Cells, marks: Mapping[str, int], sample: list[str], reading: Reading, named_as_id: bool
) -> Column | None:
    """None where the cells are better taken as labels."""
    cells = marked.packed.spread(labels.without(marked.packed.entries, marks)) if marks else marked.whole
    values = reading.values.drop_nulls() if reading.values.has_nulls() else reading.values
    strays = reading.values.null_count() - cells.null_count()
    if values.is_empty() or 3 * strays > len(values) or (strays and named_as_id):
        return None
    numbers, stride = values if type_ == "number" else values.to_physical(), len(values) // 50_000 * 2 + 1
    some = (numbers.gather_every(stride) if stride > 1 else numbers).to_numpy()
    whole = type_ == "number" and _are_whole(some) and (stride == 1 or _are_whole(numbers.to_numpy()))
    distinct = marked.distinct - len(marks)
    notes = []
    if strays:
        # Counts such as 1, 2, 3 and 4+ are labels, and so are codes of which many hold letters.
        if whole and (distinct <= 20 or cells.filter(reading.values.is_null()).n_unique() > 20):
            return None
        others = f" {counted(strays - 1, 'other cell is', 'other cells are')} not either." * (strays > 1)
        notes.append(f"{describe_stray(cells, reading.values, type_)}{others}")
    padded = whole and any(re.match("0[0-9]", cell) for cell in sample)
    if padded and cells.drop_nulls().n_unique() > values.n_unique():
        return None
    low, high = cast(Any, numbers.min()), cast(Any, numbers.max())
    counts_rows = whole and len(cells) >= 20 and low in (0, 1) and high - low + 1 == len(numbers)
    return Column(
        cells.name,
        type_,
        missing=cells.null_count(),
        distinct=distinct,
        whole=whole,
        low=float(low) if type_ == "number" else _iso(low),
        high=float(high) if type_ == "number" else _iso(high),
        commonest=_commonest(_unmarked(marked.tally(), marks)) if distinct <= _COMMONEST else (),
        histogram=_histogram(some, float(low), float(high)),
        mean_length=sum(map(len, sample)) / len(sample),
        is_id=(named_as_id and whole)
        or (padded and len(sample[0]) > 3)
        or bool(counts_rows and (np.diff(numbers.to_numpy()) == 1).all()),
        ambiguity=reading.ambiguity,
        strays=strays,
        notes=(*notes, reading.ambiguity) if reading.ambiguity else tuple(notes),
    )


def _are_whole(numbers: np.ndarray) -> bool:
    return bool((numbers == np.rint(numbers)).all())


def _text_column(
    profiled: _Cells, sample: list[str], conventions: Conventions, *, prose: bool = False, named_as_id: bool = False
) -> Column:
    cells, distinct = profiled.whole, profiled.distinct
    filled = len(cells) - cells.null_count()
    mean_length = _mean_length(cells)
    unique = filled >= 20 and distinct >= 0.95 * filled
    is_id = not prose and (named_as_id or (unique and mean_length <= 64))
    marks = conventions.missing if conventions.missing is not None else () if is_id else labels.MISSING

    counts = profiled.tally() if distinct <= _COUNTABLE and mean_length <= 200 else {}
    present = {mark: counts.pop(mark) for mark in marks if mark in counts} if counts else profiled.tally(marks)
    case = conventions.case or ("keep" if is_id else None)
    may_fold = not counts and case != "keep" and mean_length <= 200 and (case or any(map(labels.is_word, sample)))
    rivals = labels.rival_spellings(labels.without(cells, present)) if may_fold else counts
    spellings = labels.commonest_spellings(rivals, case)
    for spelling, commonest in spellings.items() if counts else ():
        counts[commonest] += counts.pop(spelling)

    column = Column(
        cells.name,
        missing=cells.null_count() + sum(present.values()),
        distinct=len(counts) or max(distinct - len(present) - len(spellings), 0),
        commonest=() if prose else _commonest(counts),
        mean_length=mean_length,
        is_id=is_id,
        is_prose=prose,
        folds=bool(spellings),
        notes=(labels.spelling_note(quoted(cells.name), spellings),) if spellings else (),
    )
    return _with_marks(column, present)


def _unmarked(counts: Mapping[str, int], marks: Mapping[str, int]) -> dict[str, int]:
    return {cell: count for cell, count in counts.items() if cell not in marks}


def _with_marks(column: Column, marks: Mapping[str, int]) -> Column:
    if not marks:
        return column
    note = labels.missing_note(quoted(column.name), marks)
    return replace(column, marks=tuple(sorted(marks)), notes=(note, *column.notes))


def _mean_length(cells: pl.Series) -> float:
    if len(cells) <= labels.FEW:
        lengths = pl.Series([len(cell) for cell in cells.to_list() if cell], dtype=pl.Int64)
    else:
        lengths = cells.str.len_bytes()
    CELL_BYTES.check(lengths.max() or 0, f"A cell of {quoted(cells.name)}")  # type: ignore[arg-type]
    return float(lengths.mean() or 0)  # type: ignore[arg-type]


def _commonest(counts: Mapping[str, int]) -> tuple[tuple[str, int], ...]:
    short = (item for item in counts.items() if len(item[0]) <= 200)
    return tuple(heapq.nsmallest(_COMMONEST, short, key=lambda item: (-item[1], item[0])))


def _histogram(numbers: np.ndarray, low: float, high: float) -> tuple[int, ...]:
    if not 1e-300 < high - low < np.inf:
        return ()
    shares = (numbers - low) / (high - low)
    return tuple(np.bincount(np.minimum(shares * _BARS, _BARS - 1).astype(np.intp), minlength=_BARS).tolist())


def _iso(microseconds: int) -> str:
    return (
        str(np.datetime64(int(microseconds), "us").astype("datetime64[s]")).replace("T", " ").removesuffix(" 00:00:00")
    )
