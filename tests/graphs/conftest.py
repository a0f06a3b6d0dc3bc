import pytest

from models_app.kinds import storage
from models_app.kinds.contract import File, Inputs
from models_app.kinds.graphs.kind import GRAPHS

OPERATIONS = {operation.name: operation for operation in GRAPHS.operations}


@pytest.fixture
def define():
    """A graph from options or a file's content, which has been through storage as a saved one has."""

    def fit(content=None, table=None, **options):
        file = None if content is None else File("upload", content.encode() if isinstance(content, str) else content)
        inputs = Inputs(GRAPHS.options().run_validation(options), table, file)
        GRAPHS.estimate(inputs)
        network = storage.decode(GRAPHS.model, *storage.encode(GRAPHS.fit(inputs)))
        GRAPHS.check(network)
        return network

    return fit


@pytest.fixture
def ask():
    def run(network, name, table=None, **options):
        operation = OPERATIONS[name]
        inputs = Inputs(operation.options().run_validation(options), table)
        operation.estimate(network, inputs)
        return operation.run(network, inputs)

    return run


@pytest.fixture
def beliefs(ask):
    def query(network, **options):
        rows = ask(network, "query", **options).tables["marginals"].frame.rows()
        return {(variable, state): probability for variable, state, probability in rows}

    return query


@pytest.fixture
def lawn(define):
    """Rain or a sprinkler wets the grass."""
    return define(
        edges="rain -> wet; sprinkler -> wet",
        factors=[
            {"scope": ["rain"], "values": [0.8, 0.2]},
            {"scope": ["sprinkler"], "values": [0.9, 0.1]},
            {"scope": ["rain", "sprinkler", "wet"], "values": [1, 0, 0.1, 0.9, 0.2, 0.8, 0, 1]},
        ],
    )
