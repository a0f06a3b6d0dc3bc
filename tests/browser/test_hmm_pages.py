import numpy as np
from playwright.sync_api import expect

from models_app.compute.hmm.gaussian import Gaussian
from models_app.compute.hmm.model import Hmm


def eruptions():
    """A made-up geyser with three regimes, in which a short wait is always followed by a long one."""
    moves = np.array([[0, 0, 1], [0.3, 0.6, 0.1], [0.7, 0.3, 0]])
    waits = Gaussian(np.array([[50.0], [70], [90]]), np.full((3, 1, 1), 16.0), np.ones(1))
    minutes = [*Hmm(np.full(3, 1 / 3), moves, waits).simulate(1, 200, 0)[1][0].round(), 90, 49]
    return "\n".join(["waiting,duration", *(f"{wait:.0f},{6.5 - wait / 23:.2f}" for wait in minutes)])


def upload(page, text):
    page.locator("drop-zone [type=file]").set_input_files(
        {"name": "data.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )


def click_when_loaded(page, name):
    button = page.get_by_role("button", name=name, exact=True)
    button.wait_for()
    page.wait_for_load_state()
    button.click()


def test_from_an_upload_to_the_regimes_the_present_one_and_the_next(page):
    upload(page, eruptions())
    page.get_by_role("link", name="Find the regimes in waiting").click()
    expect(page.get_by_role("checkbox", name="waiting")).to_be_checked()
    click_when_loaded(page, "Fit")
    expect(page.locator(".finding")).to_contain_text("best described by 3 hidden states. It is now in State 1")
    expect(page.locator(".finding")).to_contain_text("move to State 3")
    expect(page.locator("[data-figure=timeline] .scatterlayer .point").first).to_be_visible()
    click_when_loaded(page, "Ask")
    expect(page.locator("#answer .finding")).to_contain_text("Expect waiting of about")

    page.get_by_text("Name the states", exact=True).click()
    page.get_by_label("State 1").fill("Short wait")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".finding").first).to_contain_text("It is now in Short wait")


def test_a_model_is_typed_by_hand_and_decodes_typed_observations(page):
    page.goto("/new/hmms/")
    page.get_by_label("Type a model").check()
    for field, rows in (("matrix", [[0.7, 0.3], [0.4, 0.6]]), ("emissions", [["90%", "10%"], ["1/5", "4/5"]])):
        grid = page.locator(f"[data-field={field}]")
        for row, cells in enumerate(rows, 1):
            if field == "matrix":
                grid.get_by_label(f"Name of row {row}").fill(("dry", "wet")[row - 1])
            for column, cell in enumerate(cells, 1):
                grid.get_by_label(f"Row {row}, column {column}").fill(str(cell))
    for column, name in enumerate(("hat", "umbrella"), 1):
        grid.get_by_label(f"Name of column {column}").fill(name)
    click_when_loaded(page, "Fit")
    page.get_by_text("Find the states", exact=True).click()
    page.locator("#decode-text").fill("hat hat umbrella")
    click_when_loaded(page, "Ask")
    expect(page.locator("#answer .finding")).to_contain_text("dry > dry > wet")


def test_the_game_learns_a_habit_survives_a_reload_and_is_saved(page):
    page.goto("/examples/")
    page.get_by_role("link", name="Play rock-paper-scissors").click()
    expect(page.locator("#outcome")).to_contain_text("has chosen")
    page.keyboard.type("012" * 4)
    expect(page.locator("#rounds li")).to_have_count(12)
    page.reload()
    expect(page.locator("#rounds li")).to_have_count(12)
    page.get_by_role("button", name="Scissors").click()
    expect(page.locator("#outcome")).to_have_text("Your scissors against its rock. The model wins.")
    assert page.locator("#rounds li").all_inner_texts()[5:] == ["L"] * 8
    expect(page.locator("#learnt")).to_contain_text("rock > paper")
    page.get_by_role("button", name="Save as a model").click()
    expect(page.get_by_text("After 2 > 0, the most likely next symbol is 1")).to_be_visible()


def test_the_backtest_leads_to_its_winner(page):
    upload(page, "\n".join(["weather", *["sun", "sun", "rain", "sun", "fog"] * 40]))
    page.get_by_role("link", name="Which model is best?").click()
    click_when_loaded(page, "Compare")
    expect(page.locator(".finding")).to_contain_text("It names 100% of next steps")
    page.locator(".links a").first.click()
    click_when_loaded(page, "Fit")
    expect(page.get_by_role("heading", name="Ask")).to_be_visible()


def test_choosing_a_dataset_keeps_what_was_typed(page, analyst):
    dataset = analyst.upload("level\n" + "\n".join(["0.5", "0.7", "9.5", "9.1"] * 5), "levels.csv")
    matrix = {"low": {"low": 0.5, "high": 0.5}, "high": {"low": 0.5, "high": 0.5}}
    emissions = {"low": {"mean": 0, "sd": 3}, "high": {"mean": 8, "sd": 3}}
    page.goto(analyst.run("hmms/", matrix=matrix, emissions=emissions)["page"] + "edit/")
    page.locator("[data-field=matrix]").get_by_label("Name of row 1").fill("calm")
    page.get_by_label("Refine these numbers").check()
    page.get_by_label("A dataset", exact=True).check()
    page.get_by_label("Dataset", exact=True).select_option(dataset["id"])
    page.get_by_role("checkbox", name="level").check()
    click_when_loaded(page, "Save as a new version")
    expect(page.locator("[data-table=states]")).to_contain_text("calmlevel about 0.6")
