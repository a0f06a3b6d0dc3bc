import pytest
from playwright.sync_api import expect

PASTE = """(input, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text", text);
  input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def editor(page):
    page.goto("/new/graphs/")
    return page


def settled(page):
    page.wait_for_selector("[data-busy]", state="detached")


def type_edges(page, text):
    page.get_by_role("textbox", name="What depends on what").fill(text)
    settled(page)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settled(page)


def cells(page):
    return page.locator(".numbers input:not([type])")


def numbers(page):
    return cells(page).evaluate_all("inputs => inputs.map(input => input.value)")


def fill(page, variable, values):
    click(page, f"Edit {variable}")
    for place, value in enumerate(values):
        cells(page).nth(place).fill(value)


def save(page):
    page.get_by_role("button", name="Save").click()
    page.wait_for_selector(".instrument .plot svg")


def expect_belief(page, variable, state, shown):
    button = page.get_by_role("button", name=f"{variable} = {state}", exact=True)
    expect(button).to_have_attribute("title", f"{state}: {shown}")


def test_a_diagnosis_is_built_from_nothing_and_a_scenario_is_sent_to_a_colleague(editor, new_page, site, analyst):
    page = editor
    type_edges(page, "flu, cold -> cough\nflu -> fever")
    page.get_by_label("From", exact=True).fill("cold")
    page.get_by_label("To", exact=True).fill("sneezing")
    click(page, "Add")
    expect(page.locator(".factorization")).to_contain_text("p(cough|flu,cold)")

    fill(page, "flu", ["", "10%"])
    fill(page, "cold", ["", "1/5"])
    fill(page, "sneezing", ["", "0.05", "", "0,8"])
    click(page, "Edit fever")
    cells(page).first.evaluate(PASTE, "flu\tno\tyes\r\nyes\t0.1\t0.9\r\nno\t0.95\t0.05\r\n")
    click(page, "Next: cough")
    page.get_by_label("Form of p(cough | flu, cold)").select_option("noisy-or")
    page.get_by_label("Strength of flu").fill("0.8")
    page.get_by_label("Strength of cold").fill("0.5")
    expect(page.get_by_text("Every table is filled in.")).to_be_visible()
    save(page)

    expect_belief(page, "cough", "yes", "17.2%")
    click(page, "fever = yes")
    expect_belief(page, "flu", "yes", "66.7%, from 10%")
    click(page, "Send this scenario")
    link = page.locator("[data-part=link] pre").inner_text()

    colleague = site.account("clinician")
    colleague.sign_in()
    workspace = analyst.get("workspaces/").json()["results"][0]["id"]
    invitation = analyst.post(f"workspaces/{workspace}/invitations/", json={"role": "viewer"}).json()
    colleague.post(invitation["page"]).raise_for_status()
    theirs = new_page()
    theirs.context.add_cookies([{"name": "sessionid", "value": colleague.cookies["sessionid"], "url": site.url}])
    theirs.goto(link)
    expect_belief(theirs, "flu", "yes", "66.7%, from 10%")
    click(theirs, "fever = yes")
    expect_belief(theirs, "flu", "yes", "10%")


def test_numbers_outlast_changes_of_edges_names_and_states(editor):
    page, typed = editor, ["0.9", "0.1", "0.2", "0.8"]
    type_edges(page, "rain -> wet")
    fill(page, "wet", typed)
    type_edges(page, "rain -> wet\nhose -> wet")
    assert numbers(page) == typed[:2] * 2 + typed[2:] * 2
    click(page, "Remove rain → wet")
    expect(page.get_by_text("the numbers that you gave for rain = no")).to_be_visible()
    type_edges(page, "rain -> wet")
    type_edges(page, "storm -> wet")
    assert numbers(page) == typed

    click(page, "Edit storm")
    page.get_by_label("State 1", exact=True).fill("none")
    click(page, "Add a state")
    page.keyboard.type("heavy")
    click(page, "Edit wet")
    assert numbers(page) == [*typed, "", ""]

    save(page)
    expect(page.locator(".finding")).to_contain_text("2 tables still to fill in")
    page.get_by_role("link", name="fill in the tables").click()
    click(page, "Edit wet")
    expect(page.get_by_label("wet = yes, storm = none")).to_have_value("0.1")
    expect(page.get_by_label("wet = yes, storm = heavy")).to_have_value("")


def test_a_cycle_and_a_wrong_row_are_explained_and_nothing_is_lost(editor):
    page = editor
    type_edges(page, "a -> b")
    fill(page, "a", ["0.5", "0.2"])
    expect(page.locator(".fault")).to_have_text("sums to 0.7")
    type_edges(page, "a -> b -> a")
    expect(page.locator(".error")).to_contain_text("cycle: a -> b -> a")
    type_edges(page, "a -> b")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".error")).to_contain_text("sums to 0.7")
    assert numbers(page) == ["0.5", "0.2"]


def test_a_field_takes_a_scope_of_ones_own_and_scores(editor):
    page = editor
    type_edges(page, "a -- b -- c")
    page.get_by_text("Another table").click()
    page.get_by_label("b", exact=True).and_(page.locator("[type=checkbox]")).check()
    page.get_by_label("c", exact=True).and_(page.locator("[type=checkbox]")).check()
    click(page, "Add the table")
    expect(page.get_by_text("Added a -- c")).to_be_visible()
    page.get_by_label("Form of φ(a, b, c)").select_option("log-linear")
    click(page, "Add a feature")
    page.get_by_label("Weight of feature 1").fill("2")
    cells(page).last.fill("1")
    save(page)
    expect(page.locator(".figures")).to_contain_text("2.666")  # log(7 + e²)


def test_editing_a_saved_graph_and_saving_changes_nothing(page, analyst):
    noisy = [0, 1, 0.5, 0.5, 0.1, 0.9]
    factors = [
        {"scope": ["a"], "values": [1 / 3, 2 / 3]},
        {"scope": ["a", "b"], "rule": "noisy-max", "order": ["yes", "no"], "values": noisy},
        {"scope": ["b", "a", "c;"], "rule": "and", "active": {"a": ["2"]}},
        {"scope": ["c;", "d"], "features": [{"name": "same", "weight": -0.5, "values": [1, 0, 0, 1]}]},
    ]
    edges = 'a -> b; a, b -> "c;" -> d'
    graph = analyst.run("graphs/", edges=edges, variables={"a": ["2", "1"]}, labels={"d": "Dee"}, factors=factors)
    before = analyst.get(f"{graph['url']}export/?to=bif").text
    page.goto(f"{graph['page']}edit/")
    expect(page.get_by_text("Every table is filled in.")).to_be_visible()
    save(page)
    expect(page.locator(".crumbs").first).to_contain_text("version 2")
    expect(page.get_by_role("button", name="Dee", exact=True)).to_be_visible()
    assert analyst.get(f"{graph['url']}export/?to=bif").text == before


def test_a_file_of_edges_opens_as_a_family_tree(editor):
    page, content = editor, b"parent,child\nAnn,Bo\nBo,Cy\n"
    page.get_by_label("Open a file").check()
    page.get_by_label("Network file").set_input_files({"name": "kin.csv", "mimeType": "text/csv", "buffer": content})
    save(page)
    click(page, "Cy")
    page.locator(".details").get_by_role("button", name="Ancestors").click()
    expect(page.locator("#answer")).to_contain_text("Cy has 2 ancestors")


def test_a_network_file_dropped_on_the_home_page_opens_as_a_graph(page):
    content = b"variable coin { type discrete [2] { heads, tails }; } probability (coin) { table 0.6, 0.4; }"
    page.get_by_label("Choose files").set_input_files({"name": "coin.bif", "mimeType": "text/plain", "buffer": content})
    expect_belief(page, "coin", "heads", "60%")
