import pytest
from django.db import OperationalError, connection

from tests.spine.samples import chain


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (OperationalError("connection lost"), 503, b"database could not be reached"),
        (ValueError("a bug"), 500, b"on our side"),
    ],
)
def test_a_failure_is_explained_on_pages_and_in_the_api(api, error, status, words):
    def fail(*arguments):
        raise error

    api.browser.raise_request_exception = api.http.raise_request_exception = False
    with connection.execute_wrapper(fail):
        page, answer = api.browser.get("/"), api.send("GET", "me/")
    for response in (page, answer):
        assert response.status_code == status and words in response.content
        assert "default-src 'self'" in response["Content-Security-Policy"]
    assert answer["Content-Type"] == "application/json"


def test_a_forbidden_or_missing_page_says_what_to_do(api, viewer):
    assert b"needs the editor role" in viewer.browser.get(f"{chain(api).page}edit/").content
    assert b"the bin" in viewer.browser.get("/nowhere/").content


@pytest.mark.parametrize("body", ["[1]", "{", '{"text": "\\ud800"}', '{"where": ' + "[" * 900 + "]" * 900 + "}"])
def test_a_malformed_body_is_a_400(api, body):
    assert api.http.post("/api/v1/chains/", body, content_type="application/json").status_code == 400


def test_a_body_past_the_limit_is_a_413(api, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 100
    assert [api.send("POST", "chains/", {"text": "ab" * 100}, form).status_code for form in ("json", "multipart")] == [
        413
    ] * 2
