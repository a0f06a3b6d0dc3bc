"""Every kind of model and every study that the site serves, in the order in which it offers them."""

from typing import Any

from models_app.kinds.chains.kind import CHAINS
from models_app.kinds.clusterings.kind import CLUSTERINGS
from models_app.kinds.contract import Kind, Study
from models_app.kinds.graphs.kind import GRAPHS
from models_app.kinds.hmms.kind import HMMS
from models_app.kinds.segmentations.kind import SEGMENTATIONS
from models_app.kinds.taggers.kind import TAGGERS
from models_app.studies.backtest import BACKTEST
from models_app.studies.bayes_graph import CLASSIFIERS
from models_app.studies.compare_classifiers import COMPARE_CLASSIFIERS
from models_app.studies.compare_taggers import COMPARE_TAGGERS

_KINDS: list[Kind[Any]] = [
    CHAINS,
    HMMS,
    GRAPHS,
    CLUSTERINGS,
    CLASSIFIERS,
    TAGGERS,
    SEGMENTATIONS,
]

_STUDIES: list[Study] = [
    BACKTEST,
    COMPARE_CLASSIFIERS,
    COMPARE_TAGGERS,
]

KINDS = {kind.slug: kind for kind in _KINDS}
STUDIES = {study.name: study for study in _STUDIES}
