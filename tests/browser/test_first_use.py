import re

import pytest
from playwright.sync_api import expect

from tests.server import serving

PASSWORD = "a long test password"
WEATHER = "day;weather\n" + "".join(
    f"2026-03-{day:02};{word}\n" for day, word in enumerate(["sun", "sun", "rain"] * 6, 1)
)


def create_account(page, name):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.get_by_role("button", name="Create the account").click()


def fit_weather(page):
    page.locator("drop-zone [type=file]").set_input_files(
        {"name": "weather.csv", "mimeType": "text/csv", "buffer": WEATHER.encode()}
    )
    page.locator("a.tile", has_text="Markov chain").click()
    page.locator("#fit .submit button").click()
    expect(page.locator("plotly-chart.drawn").first).to_be_visible()


def forecast(page):
    panel = page.locator("[data-operation=forecast]")
    panel.evaluate("panel => panel.open = true")
    panel.get_by_role("button", name="Ask", exact=True).click()
    return page.locator("#answer")


@pytest.fixture
def new_site():
    with serving(MARKOVSITE_WARM_UP="false") as server:
        yield server


def test_from_the_first_account_link_to_a_forecast(new_page, new_site):
    page = new_page(new_site.url)
    page.goto(re.search(r"http\S+/welcome/\S+", new_site.log.read_text())[0])
    create_account(page, "founder")
    fit_weather(page)
    expect(forecast(page).locator(".finding")).to_contain_text("sun")
    with page.expect_download() as download:
        page.locator("#answer").get_by_role("button", name="Download CSV").first.click()
    assert download.value.path().read_text("utf-8-sig").startswith("step,")


def test_invite_join_fit_share_ask_and_revoke(page, new_page):
    page.get_by_role("link", name="Team").click()
    page.get_by_role("button", name="Make an invitation link").click()
    invitation = page.locator("[data-revealed] pre")
    expect(invitation).to_contain_text("/join/")

    colleague = new_page()
    colleague.goto(invitation.inner_text())
    create_account(colleague, "colleague")
    expect(colleague.get_by_role("heading", name="Models in analyst’s workspace")).to_be_visible()
    fit_weather(colleague)
    colleague.get_by_role("link", name="Share").click()
    colleague.get_by_role("button", name="Make a link").click()
    link = colleague.locator(".shared-link pre").inner_text()

    visitor = new_page()
    visitor.goto(link)
    expect(forecast(visitor).locator("table")).to_contain_text("rain")
    expect(visitor.get_by_text("Download CSV")).to_have_count(0)

    colleague.get_by_role("button", name="Revoke").click()
    expect(colleague.locator(".shared-link")).to_have_count(0)
    visitor.reload()
    expect(visitor.get_by_text("expired or was revoked")).to_be_visible()


def test_a_refusal_stands_beside_its_field_and_keeps_the_input(page, analyst):
    page.goto(analyst.run("chains/", text="332312131")["page"] + "edit/")
    page.locator("[name=order]").evaluate("input => input.closest('details')?.setAttribute('open', '')")
    page.locator("[name=order]").fill("many")
    page.get_by_role("button", name="Save as a new version").click()
    expect(page.locator("[data-field=order] .error")).to_contain_text("whole number")
    expect(page.locator("[name=text]")).to_have_value("332312131")
    page.locator("[name=order]").fill("2")
    page.get_by_role("button", name="Save as a new version").click()
    expect(page.locator(".crumbs").first).to_contain_text("version 2")


def test_rename_delete_and_restore(page, analyst):
    page.goto(analyst.run("chains/", text="abab")["page"] + "settings/")
    page.get_by_label("Name").fill("Worth keeping")
    page.get_by_label("Tags").fill("demo")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="Worth keeping")).to_be_visible()
    page.get_by_role("button", name="Move to the bin").click()
    page.get_by_role("button", name="Yes").click()
    expect(page.locator("drop-zone")).to_be_visible()
    expect(page.get_by_text("Worth keeping")).to_have_count(0)
    page.goto("/bin/")
    page.locator("li", has_text="Worth keeping").get_by_role("button", name="Restore").click()
    expect(page.get_by_text("Worth keeping")).to_have_count(0)
    assert analyst.get("models/?tag=demo").json()["results"][0]["name"] == "Worth keeping"


def test_a_long_fit_shows_its_progress_and_can_be_cancelled(page, analyst):
    slow = {"text": "0112021012210" * 3000, "states": 30, "restarts": 50, "tolerance": 1e-12}
    page.goto(analyst.post("hmms/", json=slow).json()["page"])
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("cancelled")
    expect(page.get_by_role("link", name="Change the options and try again")).to_be_visible()
