from playwright.sync_api import expect

from tests.graph_engine.test_learning_through_the_api import voyage


def open_form(page, analyst):
    page.goto(analyst.upload(voyage().encode(), "voyage.csv")["page"])
    page.get_by_role("link", name="Graphical model").first.click()


def test_a_network_is_learned_in_two_clicks_from_its_dataset(page, analyst):
    open_form(page, analyst)
    columns = page.get_by_role("group", name="Columns to connect")
    expect(columns.get_by_label("fare")).to_be_checked()
    expect(columns.get_by_label("name")).not_to_be_checked()
    page.locator("#fit button.primary").click()
    expect(page.get_by_text("learned from 600 rows")).to_be_visible()
    expect(page.get_by_text("Left out: 'ticket id', 'name'")).to_be_attached()


def test_a_mistaken_constraint_is_named_beside_its_field(page, analyst):
    open_form(page, analyst)
    page.get_by_text("More options").click()
    page.get_by_label("Edges that must be there").fill("class -> price")
    page.locator("#fit button.primary").click()
    expect(page.locator("[data-field=required]")).to_contain_text("no variable 'price'")
