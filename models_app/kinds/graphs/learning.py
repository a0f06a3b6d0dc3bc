"""Learning a graph from a dataset."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from models_app.compute.arrays import Floats, Ints
from models_app.compute.errors import InputError
from models_app.compute.graph.model import Graph
from models_app.intake.table import Table
from models_app.kinds.contract import Cost, Inputs, Suggestion
from models_app.kinds.options import DatasetField
from models_app.kinds.row_options import RowOptions
from models_app.report import Report


class LearningOptions(RowOptions):
    dataset = DatasetField()


@dataclass(frozen=True)
class Learned:
    strength: Floats | None = None


def estimate_learning(inputs: Inputs) -> Cost:
    return Cost()


def learn(inputs: Inputs, given: Graph | None) -> tuple[Graph, Learned]:
    raise InputError("Learning from a dataset is not available yet.", "dataset")


def with_learning(report: Report, graph: Graph, learned: Learned) -> Report:
    return report


def suggest(table: Table) -> Suggestion | None:
    return None


def case_codes(table: Table, graph: Graph, learned: Learned | None) -> tuple[Ints, list[str]]:
    codes = np.full((table.rows, len(graph.names)), -1)
    for variable, (name, states) in enumerate(zip(graph.names, graph.states, strict=True)):
        if table.has(name):
            known = table.labels(name, keep=states).cast(pl.Enum(states), strict=False)
            codes[:, variable] = known.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    return codes, []
