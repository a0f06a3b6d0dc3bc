import logging
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from markovsite.logs import DiscreetFormatter
from models_app.models import ShareLink
from tests.spine.samples import LOG, ROLES, chain, share, token_of


def ask(link, operation, **arguments):
    return Client().post(f"{link['url']}{operation}/", arguments, "application/json")


def test_a_visitor_asks_without_an_account_until_the_link_is_revoked(api):
    model = chain(api)
    link = share(api, model)
    answer = ask(link, "forecast", start={"3": 1}, steps=1).json()
    assert answer["tables"]["forecast"]["rows"] == model.run("forecast", start={"3": 1}, steps=1).rows("forecast")
    api.send("DELETE", f"{model.url}links/{link['id']}/")
    assert Client().get(link["page"]).status_code == ask(link, "forecast").status_code == 404


def test_a_link_ends_when_it_expires_or_its_model_is_deleted(api):
    model = chain(api)
    brief, lasting = share(api, model, days=1), share(api, model)
    ShareLink.objects.filter(pk=brief["id"]).update(expires=timezone.now() - timedelta(seconds=1))
    assert [Client().get(link["page"]).status_code for link in (brief, lasting)] == [404, 200]
    api.send("DELETE", model.url)
    assert Client().get(lasting["page"]).status_code == 404


def test_a_visitor_sees_nothing_of_the_rows_the_dataset_or_the_people(api):
    model = api.post("chains/", dataset=api.upload(LOG, "private-name.csv").id, name="Shown", **ROLES)
    link, visitor = share(api, model), Client()
    shared = visitor.get(link["url"]).json()
    addresses = [link["url"], link["page"], f"{link['page']}?tab=tables", *shared["figures"].values()]
    seen = [visitor.get(address).content for address in addresses] + [ask(link, "forecast").content]
    seen.append(api.browser.get(f"{model.page}preview/").content.partition(b"<main")[2].replace(model.id.encode(), b""))
    for secret in (b"first-case", b"private-name", b"owner", model.id.encode()):
        assert not any(secret in content for content in seen)


@pytest.mark.parametrize("shows_rows", [False, True])
def test_a_forecast_starts_from_where_the_sequence_stands_only_when_rows_are_shown(api, shows_rows):
    model = chain(api, "aaabaab")
    link = share(api, model, shows_rows=shows_rows)
    assert ("Where it stands<" in Client().get(link["page"]).text) == shows_rows
    answer = ask(link, "forecast", steps=1).json()
    assert (answer["tables"]["forecast"]["rows"] == model.run("forecast", steps=1).rows("forecast")) == shows_rows


def test_a_visitor_cannot_name_a_dataset_change_the_model_or_export_it(api):
    dataset, link = api.upload(LOG), share(api, chain(api), shows_rows=True)
    assert ask(link, "score", dataset=dataset.id).status_code == 400
    assert ask(link, "append", values=["1"]).status_code == 404
    assert Client().get(f"{link['url']}export/").status_code == 405
    assert Client().get(f"{link['url']}tables/transitions/?format=csv").status_code == 404


def test_only_the_author_or_an_owner_shares_the_rows(api, editor):
    links = f"{chain(api).url}links/"
    assert [editor.send("POST", links, {"shows_rows": rows}).status_code for rows in (False, True)] == [201, 403]


def test_a_link_has_a_rate_limit_and_starts_no_job(api, monkeypatch):
    monkeypatch.setenv("MARKOVSITE_LINK_QUESTIONS_A_MINUTE", "2")
    link = share(api, chain(api))
    assert ask(link, "simulate", length=1_000_000).status_code == 400
    assert 429 in [ask(link, "forecast", start={"1": 1}).status_code for _ in range(4)]


@pytest.mark.parametrize(
    "path", ["/shared/{}/", "/api/v1/shared/{}/forecast/", "/join/{}/", "/accounts/login/?next=/x/{}/"]
)
def test_no_secret_reaches_the_log(api, path):
    token = token_of(share(api, chain(api)))
    try:
        raise ValueError(f"a user's value: {token}")
    except ValueError as error:
        record = logging.makeLogRecord(
            {"msg": "Not Found: %s", "args": (path.format(token),), "exc_info": (ValueError, error, None)}
        )
    line = DiscreetFormatter().format(record)
    assert token not in line and "ValueError" in line
