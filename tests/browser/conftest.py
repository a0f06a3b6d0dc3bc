"""Playwright on the system's Chromium, against the real server."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server import serving

# Generous, since the first use of a kernel may compile it.
PATIENCE_MS = 120_000

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="package")
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need Chromium on the PATH.")
    expect.set_options(timeout=int(os.environ.get("BROWSER_PATIENCE_MS", PATIENCE_MS)))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="package")
def site(chromium):
    with serving(MARKOVSITE_WARM_UP="false") as server:
        yield server


@pytest.fixture(scope="package")
def analyst(site):
    """An API session of the user whom `page` is signed in as."""
    session = site.account("analyst")
    session.sign_in()
    return session


@pytest.fixture
def new_page(chromium, site):
    """Opens a browser in which nobody is signed in. A script's error, or a request to another host, fails the test."""
    contexts, faults = [], []

    def note_console(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def open_page(base_url=site.url, **options):
        contexts.append(
            chromium.new_context(base_url=base_url, **{"viewport": {"width": 1360, "height": 900}, **options})
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(int(os.environ.get("BROWSER_PATIENCE_MS", PATIENCE_MS)))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", note_console)
        page.on(
            "response",
            lambda response: response.status >= 500 and faults.append(f"{response.status} at {response.url}"),
        )
        page.on(
            "request",
            lambda request: request.url.startswith((base_url, "data:", "blob:", "file:")) or faults.append(request.url),
        )
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(new_page, site, analyst):
    """Signed in, at the home page."""
    opened = new_page()
    opened.context.add_cookies([{"name": "sessionid", "value": analyst.cookies["sessionid"], "url": site.url}])
    opened.goto("/")
    return opened
