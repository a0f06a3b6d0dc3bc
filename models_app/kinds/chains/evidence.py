"""A chain beside the data that it was fitted on, as the parts of its report share them."""

from dataclasses import dataclass

from models_app.compute.chain.contexts import Trace
from models_app.kinds.chains.fitting import worth
from models_app.kinds.chains.model import Chain
from models_app.kinds.chains.paths import Paths, fitted_paths


@dataclass(frozen=True)
class Evidence:
    """`scale` is the number of independent observations that a unit of weight is worth."""

    chain: Chain
    paths: Paths
    trace: Trace
    scale: float


def evidence_for(chain: Chain) -> Evidence | None:
    if chain.data is None:
        return None
    paths = fitted_paths(chain.data)
    return Evidence(chain, paths, chain.counts.trace(paths.codes, paths.offsets), worth(paths, chain.settings))
