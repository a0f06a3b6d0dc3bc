"""What a question takes as given."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from models_app.compute.arrays import Floats

MISSING = -1
"""The code of a variable that is not observed."""


@dataclass(frozen=True)
class Evidence:
    """By variable: the state seen, the state forced by an intervention, and a weight for each state (soft evidence)."""

    observed: Mapping[int, int] = field(default_factory=dict)
    do: Mapping[int, int] = field(default_factory=dict)
    likelihood: Mapping[int, Floats] = field(default_factory=dict)


NO_EVIDENCE = Evidence()
