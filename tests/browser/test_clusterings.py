import csv
import io

from playwright.sync_api import expect

from tests.clusterings.data import BIRDS, CORNERS, NEW_BIRDS


def as_file(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def start_clustering(page, name, content):
    page.locator("drop-zone input[type=file]").set_input_files(as_file(name, content))
    page.wait_for_url("**/datasets/*/")
    page.get_by_role("link", name="Clustering").first.click()


def classify_file(page, name, content):
    page.get_by_label("Upload a dataset").set_input_files(as_file(name, content))
    expect(page.get_by_label("New rows", exact=True)).to_contain_text(name.split(".")[0])
    page.get_by_role("button", name="Ask").first.click()
    return page.get_by_role("region", name="Answer")


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))


def test_cluster_one_file_and_see_where_the_points_of_another_belong(page):
    start_clustering(page, "cmeans.txt", CORNERS.encode())
    page.get_by_label("Number of clusters").fill("2")
    page.get_by_role("button", name="Find clusters").click()
    expect(page.locator(".finding")).to_contain_text("6 rows fall into 2 clusters")
    expect(page.locator("[data-figure=scatter] .scatterlayer .point")).to_have_count(6 + 2)

    page.get_by_label("Neighbours").fill("3")
    answer = classify_file(page, "knn.txt", b"0.5 0.5\n3.5 3.5\n20 20\n")
    expect(answer.locator("[data-table=predictions] td:nth-child(2)")).to_have_text(["1", "2", "2"])
    expect(answer).to_contain_text("Flagged as an outlier")
    expect(answer.locator(".scatterlayer .point")).to_have_count(6 + 3)


def test_cluster_birds_name_them_classify_new_ones_and_get_spreadsheets(page):
    start_clustering(page, "birds.csv", BIRDS)
    expect(page.get_by_label("wing_mm").first).to_be_checked()
    expect(page.get_by_label("Compare with")).to_have_value("species")
    page.get_by_role("button", name="Find clusters").click()

    page.get_by_text("Name the clusters").click()
    expect(page.get_by_role("textbox", name="Cluster 1")).to_have_value("Rock finch")
    page.get_by_role("textbox", name="Cluster 3").fill("Big beaks")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("list", name="Clusters")).to_contain_text("Big beaks")

    answer = classify_file(page, "new-birds.csv", NEW_BIRDS)
    new = downloaded(page, answer.locator("[data-table=predictions]").get_by_text("Download CSV"))
    assert [(bird["ring"], bird["label"]) for bird in new[:2]] == [("N-01", "Rock finch"), ("N-02", "Big beaks")]
    old = downloaded(page, page.get_by_role("link", name="Download with clusters"))
    assert {bird["cluster"] for bird in old if bird["species"] == "Great finch"} == {"Big beaks"}


def test_the_textbook_loop_plays_and_other_axes_are_drawn(page, analyst):
    dataset = analyst.upload(BIRDS)["id"]
    page.goto(analyst.run("clusterings/", dataset=dataset, clusters=3, method="cmeans-alternating")["page"])
    steps = page.locator("[data-figure=steps]")
    steps.get_by_text("▶ Play").click()
    expect(steps.locator(".slider-group > .slider-label")).to_contain_text("rows join the nearest centre")

    page.get_by_text("Choose the axes").click()
    page.get_by_label("Across").select_option("wing_mm")
    page.get_by_role("button", name="Ask").click()
    expect(page.locator("#answer .xtitle")).to_have_text("wing_mm")


def test_another_number_of_clusters_is_one_click_away(page, analyst):
    page.goto(analyst.run("clusterings/", dataset=analyst.upload(BIRDS)["id"])["page"])
    page.get_by_role("button", name="2 clusters").click()
    expect(page.locator(".finding")).to_contain_text("fall into 2 clusters")
