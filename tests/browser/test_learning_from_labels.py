import io

from PIL import Image
from playwright.sync_api import expect

from models_app.kinds.classifiers.examples import customers, sentences
from models_app.kinds.segmentations.examples import landscape_file
from models_app.kinds.taggers.examples import requests
from tests.graph_engine.test_learning_through_the_api import voyage


def drop(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("drop-zone input[type=file]").set_input_files(file)


def start(page, content, tile):
    drop(page, "data.csv", content)
    page.wait_for_url("**/datasets/*/")
    page.get_by_role("link", name=tile).first.click()


def ask(page):
    page.get_by_role("button", name="Ask", exact=True).click()
    return page.get_by_role("region", name="Answer")


def test_learn_a_network_and_compare_it_with_logistic_regression(page):
    start(page, voyage().encode(), "Graphical model")
    page.locator("#fit button.primary").click()
    page.get_by_role("link", name="Compare with logistic regression").click()
    page.get_by_label("Predict", exact=True).select_option("saved")
    page.get_by_role("button", name="Compare").click()

    expect(page.locator(".finding", has_text="does best")).to_be_visible()
    for method in ("Bayesian network", "Logistic regression"):
        expect(page.locator("[data-table=methods]")).to_contain_text(method)
    expect(page.locator(".notes")).to_contain_text("Left out: 'ticket id', 'name'")

    page.get_by_role("link", name="Fit: Logistic regression").click()
    page.get_by_role("button", name="Fit", exact=True).click()
    expect(page.locator(".finding", has_text="Logistic regression gets 'saved' right")).to_be_visible()


def test_classify_a_typed_row_and_open_naive_bayes_as_a_graph(page):
    start(page, customers().content, "Classifier Predict")
    page.get_by_label("Method").select_option(label="Naive Bayes")
    page.get_by_role("button", name="Fit", exact=True).click()
    page.get_by_role("combobox", name="contract").select_option("monthly")
    page.get_by_label("support_calls").fill("6")
    answer = ask(page)
    expect(answer).to_contain_text("Most likely 'left'")
    expect(answer.locator("[data-figure=reasons]")).to_contain_text("support_calls = 6")
    page.get_by_role("button", name="Open as a graph").click()
    expect(page.get_by_text("A Bayesian network of 6 variables")).to_be_visible()


def test_a_new_target_changes_places_with_the_old(page):
    start(page, customers(100).content, "Classifier Predict")
    page.get_by_label("Predict", exact=True).select_option("contract")
    columns = page.get_by_role("group", name="From")
    expect(columns.get_by_label("outcome")).to_be_checked()
    expect(columns.get_by_label("contract")).to_be_hidden()


def test_paste_a_text_and_see_its_language(page):
    start(page, sentences().content, "Classifier Predict")
    page.get_by_role("button", name="Fit", exact=True).click()
    page.get_by_label("Text", exact=True).fill("Nous allons voir nos amis demain.")
    expect(ask(page)).to_contain_text("Most likely 'French'")


def test_fit_a_tagger_tag_a_sentence_and_compare_the_twins(page):
    start(page, requests(100).content, "Tagger Learn")
    page.get_by_role("button", name="Fit", exact=True).click()
    page.get_by_role("textbox", name="Text").fill("A ticket to Madrid, please.")
    expect(ask(page).locator(".tagged > span", has_text="Madrid")).to_contain_text("B-TO")
    page.get_by_role("link", name="Compare CRF and HMM").click()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".finding", has_text="The CRF does best")).to_be_visible()


def test_segment_an_image_download_the_mask_and_refit(page):
    drop(page, "view.png", landscape_file(150, 100).content)
    expect(page.locator("[data-figure=after] image")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the mask").click()
    assert Image.open(io.BytesIO(download.value.path().read_bytes())).size == (150, 100)

    page.get_by_role("link", name="Edit and refit").click()
    page.get_by_label("Segments").fill("2")
    page.get_by_role("button", name="Save as a new version").click()
    expect(page.locator(".finding", has_text="2 segments")).to_be_visible()
