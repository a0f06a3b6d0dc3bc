import uuid

import pytest

from models_app.studies.registry import KINDS
from tests.client import Api, Refused
from tests.spine.samples import LOG, ROLES, chain


def refusal(api, url, **body):
    with pytest.raises(Refused) as refused:
        api.post(url, **body)
    return str(refused.value)


@pytest.mark.parametrize("slug", [slug for slug, kind in KINDS.items() if "dataset" in kind.options().fields])
def test_someone_elses_dataset_is_like_one_that_does_not_exist(slug, api, outsider):
    theirs = api.upload(LOG).id
    assert refusal(outsider, f"{slug}/", dataset=theirs) == refusal(outsider, f"{slug}/", dataset=str(uuid.uuid4()))


def test_no_request_can_name_what_its_caller_cannot_see(api, workspace, outsider):
    dataset, model, own = api.upload(LOG), chain(api), chain(outsider)
    attempts = [
        ("chains/", "workspace", workspace.pk, {"text": "abab"}),
        ("tokens/", "workspace", workspace.pk, {"name": "Mine"}),
        (f"{own.url}copy/", "workspace", workspace.pk, {}),
        (f"{own.url}tables/transitions/dataset/", "workspace", workspace.pk, {}),
        (f"{own.url}compare/", "other", model.id, {}),
        *((f"{own.url}{action}/", "dataset", dataset.id, ROLES) for action in ("score", "append", "refit")),
    ]
    for url, key, theirs, rest in attempts:
        assert refusal(outsider, url, **{key: str(theirs)}, **rest) == refusal(
            outsider, url, **{key: str(uuid.uuid4())}, **rest
        )
    assert outsider.browser.get(f"/new/chains/?dataset={dataset.id}").status_code == 404


def test_a_viewer_cannot_put_anything_in_the_workspace(viewer, workspace):
    assert viewer.send("POST", "chains/", {"text": "abab", "workspace": workspace.pk}).status_code == 403


def test_a_limited_token_stays_in_its_workspace(api):
    home_dataset, home_model = api.upload(LOG), chain(api)
    team = api.send("POST", "workspaces/", {"name": "Team"}).json()["id"]
    limited = Api(api.user, workspace=team)
    assert chain(limited).body["workspace"] == limited.get("me/")["workspace"] == team
    assert limited.send("GET", home_model.url).status_code == 404
    assert "no such dataset" in refusal(limited, "chains/", dataset=home_dataset.id)
    assert [each["id"] for each in limited.get("workspaces/")["results"]] == [team]
    assert limited.send("POST", "tokens/", {"name": "A wider one"}).status_code == 403


def test_an_answer_that_draws_on_a_private_dataset_stays_with_its_asker(api, viewer):
    answer = viewer.post(f"{chain(api).url}score/", dataset=viewer.upload(LOG).id, **ROLES)
    assert [who.send("GET", answer.url).status_code for who in (viewer, api)] == [200, 404]
