"""In Chromium: how long a model's page takes until every chart is drawn, for a small model and a large one."""

import atexit
import shutil
from functools import cache, partial

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.harness import Row, SkipCase, Suite, best_time
from benchmarks.scenarios import SCENARIOS, network
from benchmarks.visits import site
from tests.browser.conftest import QUIET

suite = Suite("drawing")
random = np.random.default_rng()

_COUNT_DRAWN = "window.drawn = 0; addEventListener('drawn', () => window.drawn++)"
_ALL_DRAWN = """() => window.drawn >= document.querySelectorAll("plotly-chart").length
    && [...document.querySelectorAll(".plot")].every((plot) => plot.querySelector(".main-svg"))"""

_CLICK = """(name) => new Promise((resolve) => {
    const button = () => document.querySelector(`[aria-label="${name}"]`), start = performance.now();
    const look = () => button()?.title.includes("100%") ? resolve(performance.now() - start) : setTimeout(look);
    button().click();
    look();
})"""


@cache
def tab():
    if not (path := shutil.which("chromium")):
        raise SkipCase("needs Chromium")
    # With a profile, as a user has, the browser keeps plotly.js compiled from its third page on.
    options = {"executable_path": path, "args": QUIET, "viewport": {"width": 1360, "height": 900}}
    profile, playwright = site().server.home / "browser", sync_playwright().start()
    atexit.register(playwright.stop)
    page = playwright.chromium.launch_persistent_context(profile, **options).new_page()
    page.context.add_cookies(
        [{"name": "sessionid", "value": site().api.cookies["sessionid"], "url": site().server.url}]
    )
    page.add_init_script(_COUNT_DRAWN)
    return page


def open_and_draw(address):
    tab().goto(address)
    tab().wait_for_function(_ALL_DRAWN)


def seconds_to_draw(scenario):
    fit, _ = site().fit(scenario)
    return best_time(partial(open_and_draw, fit()["page"]), before_each=partial(tab().goto, "about:blank"))


def page_case(name):
    make, small, large, unit = SCENARIOS[name]
    tiny, huge = (seconds_to_draw(make(size, random)) for size in (small, 10 * large))
    job = f"{name.replace('_', ' ').capitalize()}: {10 * large:,} {unit}"
    yield Row(job, huge, f"{small:,} {unit}", tiny, huge / tiny, 2, at_most=True)


@suite.case
def evidence():
    fit, _ = site().fit(network(12, random))
    open_and_draw(fit()["page"])
    tab().evaluate("window.stayed = true")
    seconds = [tab().evaluate(_CLICK, f"v4 = {state}") / 1000 for state in ("yes", "no") * 4]
    assert tab().evaluate("window.stayed")
    yield Row("A click on a state of a network of 12 nodes, until it is redrawn", np.median(seconds), note="No reload")


for _name in SCENARIOS:
    suite.case(partial(page_case, _name), _name)

if __name__ == "__main__":
    suite.main()
