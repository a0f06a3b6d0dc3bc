from playwright.sync_api import expect

from models_app.kinds.chains.examples import clinic_log, shopper_paths


def fit_upload(page, file):
    """From the home page to the chain, taking every guess as it is."""
    payload = {"name": file.name, "mimeType": file.content_type, "buffer": file.content}
    page.locator("drop-zone input[type=file]").set_input_files(payload)
    page.locator("a.tile", has_text="Markov chain").first.click()
    page.get_by_role("button", name="Fit", exact=True).click()


def panel(page, operation):
    details = page.locator(f"[data-operation={operation}]")
    if details.get_attribute("open") is None:
        details.locator("summary").first.click()
    return details


def answer(page, details):
    details.get_by_role("button", name="Ask").click()
    return page.locator(".answer .finding")


def test_from_a_log_to_what_follows_triage_and_the_most_unusual_cases(page):
    fit_upload(page, clinic_log())
    expect(page.locator("[data-table=unusual] tbody tr").first).to_contain_text(" > ")

    forecast = panel(page, "forecast")
    forecast.get_by_label("After").select_option("Triage")
    expect(answer(page, forecast)).to_contain_text("After 'Triage', the next event is most likely 'Blood test'")
    expect(page.locator(".answer [data-figure=next] .main-svg").first).to_be_visible()
    expect(answer(page, panel(page, "score"))).to_contain_text("The most unusual of 400 is 'P")


def test_from_paths_to_the_channel_that_would_be_missed_most(page):
    fit_upload(page, shopper_paths())
    expect(page.locator(".finding").first).to_contain_text("You would miss 'Search' most")
    expect(page.locator("[data-figure=removal] .main-svg").first).to_be_visible()


def test_the_worked_example_comes_with_its_question(page):
    page.goto("/examples/")
    page.get_by_role("button", name="Who wins the next round?").click()
    expect(answer(page, panel(page, "forecast"))).to_contain_text("most likely '3' (41.7%)")


def test_pasted_sequences_can_be_asked_from_a_history_and_added_to(page):
    page.goto("/new/chains/")
    page.get_by_label("Sequences", exact=True).fill("010101101")
    page.get_by_label("Order").fill("2")
    page.get_by_role("button", name="Fit", exact=True).click()
    forecast = panel(page, "forecast")
    forecast.get_by_label("After").fill("0 > 1")
    expect(answer(page, forecast)).to_contain_text("most likely '0' (66.7%)")

    append = panel(page, "append")
    append.get_by_label("What came next").fill("1")
    append.get_by_role("button", name="Save").click()
    expect(page.locator(".crumbs").first).to_contain_text("version 2")


def test_a_typed_matrix_is_refused_beside_its_grid_until_it_adds_up(page):
    page.goto('/new/chains/?matrix={"sun":{"sun":0.9,"rain":0.1},"rain":{"sun":0.5,"rain":0.3}}')
    page.get_by_role("button", name="Fit", exact=True).click()
    expect(page.locator("[data-field=matrix] .error")).to_contain_text("from 'rain' add up to 0.8")
    page.locator("number-grid td input").nth(3).fill("1/2")
    page.get_by_role("button", name="Fit", exact=True).click()
    expect(page.locator(".finding").first).to_contain_text("'sun' is the commonest state, at 83.3%")
    expect(page.locator("[data-operation=append]")).to_have_count(0)
