import pytest
from django.test import Client

from models_app.kinds.hmms.examples import support_calls


def visit(api, model):
    link = api.send("POST", f"{model.url}links/", {}).json()["url"].replace("/api/v1/", "/")
    return link, lambda operation, **options: Client().post(
        f"{link}ask/{operation}/",
        options,
        "application/json",
        headers={"X-Requested-With": "fetch", "Accept": "application/json"},
    )


@pytest.mark.parametrize("options", [{"states": 2}, {"window": 1}], ids=["hidden", "window"])
def test_a_visitor_learns_nothing_of_the_fitted_rows_or_where_they_stand(api, options):
    model = api.fit("hmms", support_calls().content, value="calls", time="day", **options)
    link, ask = visit(api, model)
    page = Client().get(link).content.decode()
    assert 'data-figure="matrix"' in page
    assert not any(private in page for private in ("timeline", "State now", "It is now", "next symbol is", "2025-"))
    forecast = ask("forecast", steps=1).json()
    assert "current_state" not in forecast["summary"]
    assert forecast["tables"]["forecast"]["rows"] != model.run("forecast", steps=1).rows("forecast")
    assert ask("decode").status_code == ask("score").status_code == 400
    assert ask("decode", sequences=[[5, 6, 7]]).json()["tables"]["path"]["count"] == 3
