"""Fits a chain, and fits it again when more has been seen."""

from dataclasses import replace

import numpy as np

from models_app.compute.chain.counting import count_contexts
from models_app.compute.chain.inference import compare_orders, longest_runs
from models_app.compute.chain.walk import MOST_SMOOTHED_MOVES
from models_app.compute.errors import InputError, quoted
from models_app.compute.progress import report_progress
from models_app.intake.sequences.continuing import continued
from models_app.intake.sequences.model import Sequences
from models_app.kinds.chains.matrices import Matrix, chain_from_matrix, is_square, matrix_in
from models_app.kinds.chains.model import Chain, Settings
from models_app.kinds.chains.paths import OUTCOMES, Paths, ending_names, fitted_paths, has_outcomes, outcomes
from models_app.kinds.contract import Cost, Inputs
from models_app.kinds.sequence_options import Size, read_sequences, sequence_size, sequence_table
from models_app.wording import counted

MOST_GROUPS = 200
_MOST_COMPARED_ORDER = 8
_MATRIX_OPTIONS = {"matrix": None, "dataset": None, "text": None, "order": 1, "smoothing": 0, "ends": "auto"}


def estimate_fit(inputs: Inputs) -> Cost:
    table, matrix = inputs.table, inputs.options.get("matrix")
    if matrix is not None or (table is not None and not _names_roles(inputs) and is_square(table)):
        cells = table.rows**2 if table is not None else sum(map(len, (matrix or {}).values()))
        return Cost(0.02 + cells * 6e-6, cells * 500)
    size, order = sequence_size(inputs), inputs.options["order"]
    if order == "auto":
        order = int(np.clip(np.log(size.steps + 1) / np.log(size.symbols + 2), 2, _MOST_COMPARED_ORDER))
    return size.cost + _counting_cost(size, order, inputs.options["smoothing"])


def _counting_cost(size: Size, order: int, smoothing: float) -> Cost:
    """Of counting and describing, which counts one order higher as well."""
    runs = [min(size.steps, float(size.symbols + 1) ** length) for length in range(1, order + 3)]
    sorted_steps = size.steps * 2 * len(runs) if runs[-1] >= size.steps else 0
    moves = runs[-2] + (min(runs[-3] * size.symbols, MOST_SMOOTHED_MOVES) if smoothing and order > 1 else 0)
    seconds = 0.03 + size.steps * 5e-8 + sorted_steps * 2e-8 + moves * 2e-6
    return Cost(seconds, size.steps * 40 + sum(runs) * 80 + moves * 250)


def fit(inputs: Inputs) -> Chain:
    options = inputs.options
    if options.get("matrix") is not None:
        if inputs.table is not None or options.get("text"):
            raise InputError("Give either a matrix or data to count, not both.", "matrix")
        return _typed(options["matrix"], inputs)
    table = sequence_table(inputs)
    if table is not None and not _names_roles(inputs) and (matrix := matrix_in(table)):
        return _typed(matrix, inputs)
    for option in OUTCOMES[1:]:
        if options.get(option) and not options.get("conversions"):
            raise InputError("Choose the column of conversions too.", "conversions")
    if options.get("conversions") and options.get("ends") == "open":
        raise InputError("A path with a count of conversions has ended.", "ends")

    report_progress(0.0, "Reading the sequences")
    data = _read(replace(inputs, table=table, options={**options, "text": None}))
    whole = data.weights is None or not np.any(data.weights % 1)
    importance = {"counts": False, "importance": data.weights is not None}.get(
        options.get("weights_are", ""), not whole
    )
    columns = {option: options[option] for option in ("by", *OUTCOMES) if options.get(option)}
    return _counted(
        data, options["order"], Settings(options["smoothing"], importance, options["order"] == "auto", columns)
    )


def _names_roles(inputs: Inputs) -> bool:
    return any(inputs.options.get(role) for role in ("value", "first_step", "split"))


def _typed(matrix: Matrix, inputs: Inputs) -> Chain:
    for option, value in inputs.options.items():
        if value not in (None, False, "auto", {}) and _MATRIX_OPTIONS.get(option, ...) not in (None, value):
            raise InputError("This applies to sequences, not to a matrix.", option)
    return chain_from_matrix(matrix)


def _read(inputs: Inputs, fitted: Sequences | None = None) -> Sequences:
    known, reading = (fitted.symbols, fitted.reading) if fitted else ((), None)
    data = read_sequences(inputs, fitted=reading, known=known, carry=("by",), amounts=OUTCOMES)
    if inputs.options.get("by") and data.carried is not None:
        data = replace(data, carried=data.carried.rename({data.carried.columns[0]: "by"}))
    return replace(data, rows=None, reading=replace(data.reading, ends=data.reading.ends or has_outcomes(data)))


def _counted(data: Sequences, order: int | str, settings: Settings) -> Chain:
    if data.carried is not None and "by" in settings.columns and data.carried["by"].n_unique() > MOST_GROUPS + 1:
        raise InputError(
            f"{quoted(settings.columns['by'])} has over {MOST_GROUPS} groups. Merge or bin them with `recode`.", "by"
        )
    if has_outcomes(data) and not outcomes(data)[0].any():
        raise InputError("No path has a conversion.", "conversions")
    report_progress(0.4, "Counting the moves")
    states, paths = (*data.symbols, *ending_names(data)), fitted_paths(data)
    compared = []
    if isinstance(order, str):
        highest = highest_comparable_order(paths, len(states))
        longest = count_contexts(paths.codes, paths.offsets, len(states), highest, paths.weights)
        fits, tests = compare_orders(longest, worth(paths, settings))
        order = min(fits[1:], key=lambda each: each.bic).order or 1
        compared = [(fits, tests)] if len(longest_runs(longest)) else []
    counts = count_contexts(paths.codes, paths.offsets, len(states), order, paths.weights)
    if not len(longest_runs(counts)):
        needed = f"No sequence has {counted(order + 1, 'state')} in a row without a gap"
        raise InputError(f"{needed}, so there is no move to count.{_hint(data, order)}", "order" if order > 1 else None)
    chain = Chain(states, counts, data, settings)
    chain.compared.extend(compared)
    return chain


def _hint(data: Sequences, order: int) -> str:
    if data.weights is not None and not data.weights.any():
        return " Every weight is 0."
    if order > 1:
        return " Lower the order."
    return " Check the column of cases." if data.reading.roles.group else " Check how the steps are split."


def highest_comparable_order(paths: Paths, states: int) -> int:
    """The highest order that the data could support, at which half of the moves still have a full context."""
    gaps = np.flatnonzero(paths.codes < 0)
    stretches = (
        np.diff(np.sort(np.concatenate((paths.offsets, gaps, gaps + 1)))) if len(gaps) else np.diff(paths.offsets)
    )
    moves, order = np.maximum(stretches - 1, 0).sum(), 1
    while order < _MOST_COMPARED_ORDER and (order == 1 or states ** (order + 1) <= moves):
        if np.maximum(stretches - order - 1, 0).sum() < max(moves / 2, 1):
            break
        order += 1
    return order


def worth(paths: Paths, settings: Settings) -> float:
    """How many independent observations a unit of weight is worth (Kish's effective sample size)."""
    if not settings.importance or paths.weights is None:
        return 1.0
    weights = paths.weights[paths.codes >= 0]
    return float(weights.sum() / max(weights @ weights, 1e-300))


def estimate_append(chain: Chain, inputs: Inputs) -> Cost:
    steps = sequence_size(inputs, chain.reading).steps + (chain.data.steps if chain.data else 0)
    size = Size(steps, len(chain.states))
    return size.cost + _counting_cost(size, chain.order, chain.settings.smoothing)


def append(chain: Chain, inputs: Inputs) -> Chain:
    if chain.data is None:
        raise InputError("This chain's matrix was typed, so it has no counts to add to.")
    table, columns = sequence_table(inputs), chain.settings.columns
    if table is None and "conversions" in columns:
        raise InputError("New paths need their conversions: give a dataset with the columns of the fit.", "dataset")
    options = {**inputs.options, **(columns if table else {}), "text": None}
    new = _read(replace(inputs, table=table, options=options), chain.data)
    return _counted(continued(chain.data, new), chain.order, replace(chain.settings, order_was_chosen=False))
