"""The potentials and weights of an undirected graph, by maximum likelihood or, given some inputs, as a conditional
random field (Lafferty, McCallum and Pereira 2001).

Either way the gradient is the counts that the rows give less those that the graph expects, both found by inference.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from models_app.compute.arrays import Bools, Floats, Ints
from models_app.compute.graph.answers import Approximation, least_settled
from models_app.compute.graph.engine import Engine
from models_app.compute.graph.evidence import MISSING
from models_app.compute.graph.model import Factor, Graph, LogLinearFactor, TableFactor
from models_app.compute.graph.rows import distinct_rows, tabulate
from models_app.compute.graph.tables import Fitted
from models_app.compute.progress import report_progress, stage

_MOST_ITERATIONS = 500
_DEEPEST_POTENTIAL = -690.0


class Likelihood:
    """The log-likelihood of the rows given their inputs, as a function of the parameters.

    The parameters are those of each factor in turn: the log of each cell of a table, or the weight of each feature.
    """

    def __init__(self, graph: Graph, codes: Ints, inputs: Sequence[int]) -> None:
        engine, everything = Engine(graph), range(len(graph.names))
        self.potentials = engine.potentials
        blocks = [_design(factor) for factor in graph.factors]
        self.widths = [block.shape[1] for block in blocks]
        self.design = sparse.block_diag(blocks, "csr")
        self.design.resize(len(self.potentials.logs), sum(self.widths))

        is_whole = (codes >= 0).all(axis=1)
        whole = np.asfortranarray(codes[is_whole])
        self.certain = np.concatenate(
            [tabulate(whole, scope, graph.sizes) for scope in self.potentials.scopes], axis=None
        )
        self.batches = []
        for sign, part in ((1, codes[~is_whole]), (-1, np.where(np.isin(everything, inputs), codes, MISSING))):
            if len(part):
                rows, _, repeats = distinct_rows(part)
                self.batches.append((*engine.pose_rows(rows, everything), sign * repeats))
        self.approximation: Approximation | None = None

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        """The value and its gradient."""
        logs = self.design @ parameters
        numbers = self.potentials.scaled(logs)
        value, counts, approximations = float(self.certain @ logs), self.certain.copy(), []
        for problem, rows, weights in self.batches:
            found = replace(problem, numbers=numbers).solve(rows=rows, weights=weights)
            value += float(found.log_z @ weights)
            counts += found.counts
            approximations.append(found.approximation)
        self.approximation = least_settled(approximations)
        return value, counts @ self.design


def learn_field(graph: Graph, codes: Ints, inputs: Sequence[int], smoothing: float) -> Fitted:
    """Fit every factor, keeping only its scope and features.

    smoothing: the precision of a normal prior on each parameter, which acts much as that many added counts would.
    """
    conditional = Likelihood(graph, codes, inputs)
    of_inputs = np.repeat([set(factor.scope) <= set(inputs) for factor in graph.factors], conditional.widths)
    seen = np.concatenate([tabulate(codes, scope, graph.sizes) for scope in conditional.potentials.scopes], axis=None)
    curvature = seen @ conditional.design.power(2) + smoothing + 1e-3 * len(codes) ** 0.5
    start = np.zeros(len(of_inputs))
    if (codes < 0).all(axis=0).any():  # Zero is a saddle where a variable is never observed.
        start = np.random.default_rng(0).normal(0, 0.3, len(start))
    with stage(0, 0.8 if inputs else 1):
        parameters, iterations, converged = _maximise(conditional, start, ~of_inputs, curvature, smoothing)
    if of_inputs.any():
        # These cancel out of the conditional. Fitted afterwards, they make each input as common as in the data.
        with stage(0.8, 1):
            parameters, _, _ = _maximise(Likelihood(graph, codes, ()), parameters, of_inputs, curvature, smoothing)
    parts = np.split(parameters, np.cumsum(conditional.widths)[:-1])
    factors = tuple(_with_parameters(factor, part) for factor, part in zip(graph.factors, parts, strict=True))
    return Fitted(
        replace(graph, factors=factors), conditional(parameters)[0], iterations, converged, conditional.approximation
    )


def _maximise(
    likelihood: Likelihood, start: Floats, free: Bools, curvature: Floats, smoothing: float
) -> tuple[Floats, int, bool]:
    """L-BFGS over the `free` parameters, each in units of about its standard error."""
    parameters, unit, evaluations = start.copy(), curvature[free] ** -0.5, 0
    if not free.any():
        return parameters, 0, True

    def loss(scaled: Floats) -> tuple[float, Floats]:
        nonlocal evaluations
        evaluations += 1
        report_progress(evaluations / (evaluations + 40), f"Fitting the potentials, step {evaluations}")
        parameters[free] = own = scaled * unit
        value, gradient = likelihood(parameters)
        return smoothing / 2 * float(own @ own) - value, (smoothing * own - gradient[free]) * unit

    settings = {"maxiter": _MOST_ITERATIONS, "gtol": 1e-5, "ftol": 1e-11, "maxcor": 20}
    result = minimize(loss, start[free] / unit, jac=True, method="L-BFGS-B", options=settings)
    parameters[free] = result.x * unit
    return parameters, int(result.nit), bool(result.success or np.abs(result.jac).max() < 0.01)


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
