"""Whatever the options and the question, there is an answer or a clear refusal."""

from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rest_framework.serializers import ValidationError

from models_app.compute.errors import InputError
from models_app.kinds.graphs.kind import GRAPHS
from models_app.report import to_json

NAMES = ["a", "b", "probability", "p(yes)"]
STATES = ["no", "yes", "maybe"]

name, state = st.sampled_from(NAMES), st.sampled_from(STATES)
number = st.sampled_from([0, 1, 1, 0.5, 2, 1e-300, 1e300])
rarely_odd = st.sampled_from([0.5] * 12 + [0, 1, None, -1, "1/0", 10**400])


@st.composite
def definitions(draw):
    """Mostly sound, so that the questions are reached."""
    names = draw(st.lists(name, min_size=1, unique=True))
    variables = {each: STATES[: draw(st.sampled_from([1, 2, 2, 2, 3]))] for each in names}
    directed, factors = draw(st.booleans()), []
    for place, child in enumerate(names):
        scope = [*(parent for parent in names[:place] if draw(st.booleans())), child]
        width, rows, proposals = len(variables[child]), 1, 1
        for parent in scope[:-1]:
            rows, proposals = rows * len(variables[parent]), proposals + len(variables[parent])
        row = st.sampled_from([[1 / width] * width, [1] + [0] * (width - 1), [0] * (width - 1) + [1]])
        cells = st.lists(number, min_size=rows * width, max_size=rows * width)
        match draw(st.sampled_from(["table"] * 3 + ["log-linear"] + ["noisy-or", "noisy-max", "and"] * directed)):
            case "table":
                rule = {"values": [cell for _ in range(rows) for cell in draw(row)] if directed else draw(cells)}
            case "log-linear":
                rule = {"features": [{"name": draw(name), "weight": draw(rarely_odd), "values": draw(cells)}] * 2}
            case "noisy-or":
                rule = {"strengths": [draw(rarely_odd) for _ in scope[:-1]], "leak": [draw(rarely_odd)]}
            case "noisy-max":
                rule = {"rule": "noisy-max", "values": [cell for _ in range(proposals) for cell in draw(row)]}
            case _:
                rule = {"rule": "and"}
        factors.append({"scope": scope, **rule})
    return {"variables": variables, "directed": directed, "factors": factors[draw(st.sampled_from([0, 0, 0, 1])) :]}


def arguments(names):
    known = st.sampled_from(names)
    assignment, several = st.dictionaries(known, state, max_size=1), st.lists(known, max_size=3)
    weights = st.dictionaries(known, st.fixed_dictionaries({"no": number, "yes": number}), max_size=1)
    always = {"node": known, "target": known, "x": several, "y": several, "row": assignment}
    sometimes = {"evidence": assignment, "do": assignment, "likelihood": weights, "targets": several, "given": several}
    return st.fixed_dictionaries(always, optional=sometimes)


@settings(max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(options=definitions(), data=st.data())
def test_nothing_but_answers_and_refusals(define, ask, options, data):
    try:
        network = define(**options)
        summary = GRAPHS.describe(network).summary
    except (InputError, ValidationError):
        return
    assert GRAPHS.describe(define(**GRAPHS.editable(network))).summary == summary
    for export in GRAPHS.exports:
        content = None
        with suppress(InputError):
            content = export.write(network).content
        assert content is None or len(define(content).graph.names) == summary["variables"]
    asked = data.draw(arguments(list(options["variables"])))
    for operation in GRAPHS.operations:
        with suppress(InputError, ValidationError):
            taken = {key: value for key, value in asked.items() if key in operation.options().fields}
            answer = ask(network, operation.name, **taken)
            assert to_json(answer.summary if hasattr(answer, "summary") else GRAPHS.describe(answer).summary)
