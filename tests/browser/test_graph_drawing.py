import re

from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"


def chain(analyst, names, first=0.5, stays=0.9):
    """Each variable copies the one before it, with the chance `stays`."""
    copy = [stays, 1 - stays, 1 - stays, stays]
    factors = [{"scope": names[place : place + 2], "values": copy} for place in range(len(names) - 1)]
    return analyst.run("graphs/", factors=[{"scope": names[:1], "values": [1 - first, first]}, *factors])


def state(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_forcing_a_state_leaves_its_causes_alone_and_weights_tilt_them(page, analyst):
    page.goto(chain(analyst, ["a", "b", "c"])["page"])
    page.get_by_label("Force").check()
    state(page, "b = yes").click()
    expect(state(page, "c = yes")).to_have_attribute("title", "yes: 90%, from 50%")
    expect(state(page, "a = yes")).to_have_attribute("title", "yes: 50%")

    state(page, "a").click(position={"x": 20, "y": 10})
    page.get_by_label("Weight of yes").fill("3")
    state(page, "Apply the weights").click()
    page.reload()
    expect(state(page, "a = yes")).to_have_attribute("title", "yes: 75%, from 50%")

    page.get_by_text("Likeliest explanation").click()
    page.locator("[data-operation=explain] button.primary").click()
    expect(page.locator("#answer .finding")).to_contain_text("b forced to yes and uncertain evidence on a")


def test_one_in_a_million_is_not_zero_and_names_stay_text(page, analyst):
    page.goto(chain(analyst, [MARKUP, "__proto__"], first=1e-6, stays=1)["page"])
    expect(page.locator(".plot")).to_contain_text("0.0001%")
    expect(page.locator(".plot")).to_contain_text("<img src=x")
    state(page, "__proto__ = yes").click()
    expect(state(page, f"{MARKUP} = yes")).to_have_attribute("title", "yes: 100%, from 0.0001%")

    state(page, f"{MARKUP} = no").press("Enter")
    expect(page.locator(".instrument .error")).to_contain_text(re.compile("impossible", re.IGNORECASE))
    state(page, "Clear all").click()
    expect(page.locator(".instrument .error")).to_have_count(0)


def test_a_large_network_is_explored_by_search_through_a_shared_link(new_page, analyst):
    graph = chain(analyst, [f"v{index}" for index in range(400)])
    visitor = new_page()
    visitor.goto(analyst.post(f"{graph['url']}links/", json={}).json()["page"])
    assert visitor.evaluate("document.getElementById('blanket-node').list.options.length") == 400
    visitor.get_by_label("Find a variable").fill("v300")
    visitor.get_by_label("Find a variable").press("Enter")
    state(visitor, "v301 = yes").click()
    visitor.reload()
    expect(state(visitor, "v300 = yes")).to_have_attribute("title", "yes: 90%, from 50%")


def test_the_screensaver_moves(page, analyst):
    graph = chain(analyst, ["a", "b"])
    page.goto("/examples/")
    page.get_by_role("link", name="Screensaver").click()
    with page.expect_navigation():
        page.get_by_label("Graph").select_option(graph["id"])
    first = page.evaluate("document.querySelector('canvas').toDataURL()")
    for _ in range(2):
        page.wait_for_function("seen => document.querySelector('canvas').toDataURL() !== seen", arg=first)
        first = page.evaluate("document.querySelector('canvas').toDataURL()")
    assert '"labels":["a","b"]' in page.locator("#balls").text_content()
