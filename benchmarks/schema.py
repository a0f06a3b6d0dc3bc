"""schemathesis against the OpenAPI schema, on real models: no 500, and no answer that differs from the schema."""

import os
import random
import re
from collections import Counter

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from benchmarks.harness import Row, Suite, named
from tests.server import serving

EXAMPLES = int(os.environ.get("SCHEMA_EXAMPLES", 25))
ONLY = os.environ.get("SCHEMA_PATHS", "")
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
TABLE = "id,state,x,y\n" + "".join(
    f"{row // 10},{'abc'[row * row % 7 % 3]},{row % 9},{row % 4}.5\n" for row in range(60)
)

suite = Suite("schema")


def real_things(api):
    """Answers by route prefix, since generated ids would only ever meet a 404."""
    api.sign_in()
    for example in re.findall(r'action="(/examples/[\w-]+/)"', api.get("/examples/").text):
        api.post(example)
    things = {"datasets": [api.upload(TABLE)], "workspaces": api.get("workspaces/").json()["results"]}
    for listed in api.get("models/").json()["results"]:
        things.setdefault(listed["kind"], []).append(api.finish(api.get(listed["url"])))
    chain = things["chains"][0]
    things["jobs"] = [api.run(f"{chain['url']}score/", dataset=things["datasets"][0]["id"], value="state")]
    link = api.post(f"{chain['url']}links/", json={}).json()
    return things | {"shared": [{**chain, "id": link["page"].split("/")[-2]}]}


def aim(case, things, chooser):
    """Points a generated request at things that exist, and often leaves only a few of its options."""
    found = things.get(case.path.split("/")[3])
    if found and case.path_parameters and case.method != "DELETE":
        thing = chooser.choice(found)
        parts = {part: chooser.choice([*thing.get(f"{part}s", ()), "none"]) for part in ("table", "figure")}
        real = {"id": thing["id"], "operation": "forecast", **parts}
        case.path_parameters = {key: real.get(key, value) for key, value in case.path_parameters.items()}
    if isinstance(case.body, dict) and chooser.random() < 0.7:
        kept = chooser.sample(sorted(case.body), min(len(case.body), 2))
        case.body = {key: case.body[key] for key in kept}
        if "dataset" in case.body:
            case.body["dataset"] = things["datasets"][0]["id"]


@suite.case
def conformance():
    statuses, faults, chooser = Counter(), {}, random.Random(0)
    with serving(MARKOVSITE_MAX_JOB_SECONDS="5", MARKOVSITE_LINK_QUESTIONS_A_MINUTE="10000") as server:
        api = server.account("analyst")
        things, headers = real_things(api), {"Authorization": f"Bearer {api.token}"}
        schema = schemathesis.openapi.from_url(f"{server.url}/api/v1/schema/")
        operations = [result.ok() for result in schema.get_all_operations() if re.search(ONLY, result.ok().path)]
        for operation in operations:

            @settings(
                max_examples=EXAMPLES,
                deadline=None,
                database=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode))
            def attempt(case):
                aim(case, things, chooser)
                response = case.call(headers=headers, timeout=120)
                statuses[response.status_code // 100] += 1
                try:
                    case.validate_response(response, checks=CHECKS)
                except FailureGroup as group:
                    faults[case.operation.label] = f"{group.exceptions[0]} {case.query} {case.body!r:.500}"

            attempt()
        log = server.log.read_text()
    assert not faults and "ERROR" not in log, "\n".join(
        [*map(str, faults.items()), *re.findall(r"(?s)ERROR.*?\n(?=\d{4}-|$)", log)[:20]]
    )
    note = f"{statuses.total():,} requests, of which {statuses[2]:,} were accepted: no 500, and every answer matched."
    yield Row(f"{len(operations)} operations of the API", peer=named("schemathesis"), note=note)


if __name__ == "__main__":
    suite.main()
