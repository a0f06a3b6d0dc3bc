"""The calls that the pages show, and those in the manual, run as they are shown."""

import json
import os
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.server import ROOT

SHOWN_ADDRESS = "http://127.0.0.1:8000"
RUNNERS = {"python": [sys.executable, "-c"], "shell": ["bash", "-euo", "pipefail", "-c"]}
LANGUAGES = {"python": "python", "sh": "shell", "bash": "shell"}


def run(language, code, analyst, folder):
    environment = {**os.environ, "MARKOVSITE_TOKEN": analyst.token, "no_proxy": "127.0.0.1"}
    done = subprocess.run([*RUNNERS[language], code], env=environment, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, f"{code}\n{done.stderr}"
    return done.stdout


def test_each_panels_call_gives_its_answer(page, analyst, tmp_path):
    awkward = 'it\'s $(here) `now` "é"'
    model = analyst.run("chains/", sequences=[[awkward, "b", awkward, awkward]])
    page.goto(f"{model['page']}?ask=passage&arguments={json.dumps({'target': awkward})}")
    page.locator(".ask > details[open] button.primary").click()
    expect(page.locator("#answer .finding")).to_be_visible()
    snippets = page.locator("pre[data-language]").evaluate_all(
        "all => all.map(each => [each.dataset.language, each.textContent])"
    )
    outputs = [run(language, code, analyst, tmp_path) for language, code in snippets]
    assert json.loads(outputs[0])["finding"] == page.locator("#answer .finding").text_content()
    assert all(re.match(r"\{.(id|data|count).:", output) for output in outputs)


def calls_in(path):
    """Its code blocks that call the API, joined by language, so that one may use what an earlier one made."""
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", path.read_text(), re.MULTILINE | re.DOTALL)
    calls = {}
    for language, code in blocks:
        if language == "python" or (language in LANGUAGES and "curl " in code):
            calls[LANGUAGES[language]] = calls.get(LANGUAGES[language], "") + code
    return calls


MANUAL = [path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))] if calls_in(path)]


@pytest.mark.parametrize("path", MANUAL, ids=lambda path: path.name)
def test_the_manuals_calls_run(path, site, analyst, tmp_path):
    for language, code in calls_in(path).items():
        # The kinds' pages carry on from the session that the API's page opens.
        opening = (
            calls_in(ROOT / "docs" / "api.md")["python"]
            if language == "python"
            else 'curl() { command curl -sS --fail-with-body "$@"; }\n'
        )
        assert run(language, (opening + code).replace(SHOWN_ADDRESS, site.url), analyst, tmp_path)
