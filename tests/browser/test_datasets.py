import json

from playwright.sync_api import expect

LOG = "user;day;state;spend\n" + "".join(
    f"u{user};0{day}/04/2026;{state};{user},5\n"
    for user in range(1, 21)
    for day, state in enumerate(["sun", "drizzle", "rain", "<img src=x onerror=alert(1)>"], 1)
)


def drop_in(page, text):
    page.set_input_files("drop-zone [type=file]", {"name": "log.csv", "mimeType": "text/csv", "buffer": text.encode()})


def test_an_open_question_is_answered_with_one_click(page):
    drop_in(page, LOG)
    expect(page.locator(".finding")).to_have_text("80 rows of 4 columns.")
    expect(page.locator(".understood")).to_contain_text("decimal commas in 'spend'")
    expect(page.locator(".preview")).to_contain_text("<img src=x")
    page.get_by_role("button", name="Month first").click()
    expect(page.locator(".profile")).to_contain_text("2026-01-04 to 2026-04-04")
    expect(page.locator(".question")).to_have_count(0)


def test_a_file_that_cannot_be_read_is_read_again_with_an_override(page):
    drop_in(page, "n,name\n1,Ann\n2,Smith, John\n3,Bo\n")
    expect(page.get_by_role("alert")).to_contain_text("Row 3")
    page.get_by_label("Layout").select_option("lines")
    page.get_by_role("button", name="Read again").click()
    expect(page.locator(".finding")).to_have_text("4 sequences.")


def test_rows_are_filtered_and_recoded_without_typing_json(page, analyst):
    dataset = analyst.upload(LOG, dates="day-first")
    page.goto(f"/new/chains/?dataset={dataset['id']}&value=state&group=user&time=day")
    page.get_by_text("More options").click()
    filters, recodes = page.locator("row-filters"), page.locator("row-recodes")
    filters.get_by_role("button", name="Add a filter").click()
    filters.get_by_label("Column").select_option("day")
    filters.get_by_label("Up to and including").fill("2026-04-03")
    recodes.get_by_role("button", name="Add a recode").click()
    recodes.get_by_label("Column").select_option("state")
    recodes.get_by_label("drizzle").check()
    recodes.get_by_label("Call them").fill("rain")
    page.get_by_role("button", name="Fit").click()
    expect(page.locator(".notes")).to_contain_text("dropped 20 rows of 80")
    model = analyst.get(f"chains/{page.url.rstrip('/').rpartition('/')[2]}/").json()
    assert sorted(model["summary"]["states"]) == ["rain", "sun"]

    page.goto(f"{page.url}edit/")
    page.get_by_text("More options").click()
    expect(recodes.get_by_label("drizzle")).to_be_checked()
    assert json.loads(filters.locator("[name=where]").input_value()) == {"day": {"max": "2026-04-03"}}
