"""The potentials and weights of an undirected graph, by maximum likelihood or, given some inputs, as a conditional
random field (Lafferty, McCallum and Pereira 2001).

Either way the gradient is the counts that the rows give less those that the graph expects, both found by inference.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import OptimizeResult, minimize

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.graph.answers import Approximation, least_settled
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.evidence import MISSING
from models_app.compute.graph.gaps import GappedRows
from models_app.compute.graph.model import Factor, Graph, LogLinearFactor, TableFactor
from models_app.compute.graph.rows import tabulate
from models_app.compute.graph.tables import Fitted
from models_app.compute.progress import report_progress, stage

_MOST_ITERATIONS = 1000
_LEVEL_STEPS, _LEVEL_PER_ROW = 10, 1e-5
_LINE_SEARCH_FAILED = 2
_DEEPEST_POTENTIAL = -690.0


class Likelihood:
    """The log-likelihood of the rows given their inputs, as a function of the parameters.

    The parameters are those of each factor in turn: the log of each cell of a table, or the weight of each feature.
    """

    def __init__(self, graph: Graph, codes: Ints, inputs: Sequence[int]) -> None:
        engine, everything = Engine(graph), range(len(graph.names))
        self.potentials, self.rows = engine.potentials, len(codes)
        blocks = [_design(factor) for factor in graph.factors]
        self.widths = [block.shape[1] for block in blocks]
        self.design = sparse.block_diag(blocks, "csr")
        self.design.resize(len(self.potentials.logs), sum(self.widths))

        is_whole = (codes >= 0).all(axis=1)
        whole = np.asfortranarray(codes[is_whole])
        self.certain = self._counts(whole)
        parts = (1, codes[~is_whole]), (-1, np.where(np.isin(everything, inputs), codes, MISSING))
        self.batches = [(sign, GappedRows(engine, part)) for sign, part in parts if len(part)]
        self.approximation: Approximation | None = None

    def _counts(self, codes: Ints) -> Floats:
        return np.concatenate(
            [tabulate(codes, scope, self.potentials.sizes) for scope in self.potentials.scopes], axis=None
        )

    def units(self, codes: Ints) -> Floats:
        """For each parameter, a step that matters about as much as any other's.

        The full standard error would overshoot, since overlapping factors can undo each other at no cost.
        """
        largest = np.maximum(abs(self.design).max(axis=0).toarray(), 1)
        return (self._counts(codes) @ (self.design / largest).power(2) + 1) ** -0.25 / largest

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        """The value and its gradient."""
        logs = self.design @ parameters
        value, counts, approximations = float(self.certain @ logs), self.certain.copy(), []
        for sign, rows in self.batches:
            found = rows.expect(logs)
            value += sign * found.log_weight
            counts += sign * found.counts
            approximations.append(found.approximation)
        self.approximation = least_settled(approximations)
        return value, counts @ self.design


def learn_field(graph: Graph, codes: Ints, inputs: Sequence[int], smoothing: float) -> Fitted:
    """Fit every factor, keeping only its scope and features.

    smoothing: the precision of a normal prior on each parameter, which acts much as that many added counts would.
    """
    among_inputs = [set(factor.scope) <= set(inputs) for factor in graph.factors]
    # Factors among the inputs alone are flat at first, so rows that differ only there are one row to the fit.
    linked = tuple(factor for factor, is_flat in zip(graph.factors, among_inputs, strict=True) if not is_flat)
    matters = np.isin(range(len(graph.names)), [variable for factor in linked for variable in factor.scope])
    conditional = Likelihood(replace(graph, factors=linked), np.where(matters, codes, 0), inputs)
    unit = conditional.units(codes)
    start = np.zeros(len(unit))
    if (codes < 0).all(axis=0).any():  # Zero is a saddle where a variable is never observed.
        start = np.random.default_rng(0).normal(0, 0.3, len(unit))
    with stage(0, 0.8 if inputs else 1):
        parameters, iterations, converged = _maximise(conditional, start, np.ones(len(unit), bool), unit, smoothing)
    final = conditional
    if any(among_inputs):
        # They cancel out of the conditional. Fitted afterwards, they make each input as common as in the data.
        joint, final = Likelihood(graph, codes, ()), Likelihood(graph, codes, inputs)
        later = np.repeat(among_inputs, joint.widths)
        start = np.zeros(len(later))
        start[~later] = parameters
        with stage(0.8, 1):
            parameters, _, _ = _maximise(joint, start, later, joint.units(codes), smoothing)
    parts = np.split(parameters, np.cumsum(final.widths)[:-1])
    factors = tuple(_with_parameters(factor, part) for factor, part in zip(graph.factors, parts, strict=True))
    return Fitted(replace(graph, factors=factors), final(parameters)[0], iterations, converged, final.approximation)


def _maximise(
    likelihood: Likelihood, start: Floats, free: Bools, unit: Floats, smoothing: float
) -> tuple[Floats, int, bool]:
    """L-BFGS over the `free` parameters, each measured in its `unit`."""
    parameters, unit, losses = start.copy(), unit[free], list[float]()
    if not free.any():
        return parameters, 0, True

    def loss(scaled: Floats) -> tuple[float, Floats]:
        parameters[free] = own = scaled * unit
        value, gradient = likelihood(parameters)
        return smoothing / 2 * float(own @ own) - value, (smoothing * own - gradient[free]) * unit

    def stop_when_level(intermediate_result: OptimizeResult) -> None:
        losses.append(intermediate_result.fun)
        report_progress(len(losses) / (len(losses) + 40), f"Fitting the potentials, step {len(losses)}")
        if len(losses) > _LEVEL_STEPS and losses[-1 - _LEVEL_STEPS] - losses[-1] < _LEVEL_PER_ROW * likelihood.rows:
            raise StopIteration

    settings = {"maxiter": _MOST_ITERATIONS, "gtol": 1e-6, "ftol": 1e-13}
    result = minimize(loss, start[free] / unit, jac=True, method="L-BFGS-B", callback=stop_when_level, options=settings)
    parameters[free] = result.x * unit
    is_stuck = result.status == _LINE_SEARCH_FAILED and np.abs(result.jac).max() > 0.01
    return parameters, len(losses), len(losses) < _MOST_ITERATIONS and not is_stuck


def _design(factor: Factor) -> sparse.csr_array:
    """(cells, parameters): what each parameter adds to the log of each cell."""
    if isinstance(factor, LogLinearFactor):
        return sparse.csr_array(np.column_stack([feature.values.ravel() for feature in factor.features]))
    return sparse.eye_array(factor.table().size, format="csr")


def _with_parameters(factor: Factor, parameters: Floats) -> Factor:
    if isinstance(factor, LogLinearFactor):
        weighted = zip(factor.features, parameters.tolist(), strict=True)
        return replace(factor, features=tuple(replace(feature, weight=weight) for feature, weight in weighted))
    logs = np.maximum(parameters - parameters.max(), _DEEPEST_POTENTIAL)
    return TableFactor(factor.scope, np.exp(logs).reshape(factor.table().shape))
