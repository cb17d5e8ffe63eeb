import shutil

import polars as pl
import pytest
from deltalake import DeltaTable
from playwright.sync_api import expect, sync_playwright

from pipelines.publishing.live import Live
from pipelines.report.figures import coverage
from pipelines.warehouse.store import Warehouse

MIXER, PINNED = "KITCHEN-0001", "KITCHEN-0049"
MARKUP = "</script><script>alert(1)</script><img src=x> =SUM(A1) Crème"


@pytest.fixture(scope="module")
def changed(gotogether, built, tmp_path_factory):
    """The sample store, with a title that looks like markup, and then a second publish."""
    folder = tmp_path_factory.mktemp("report")
    path = shutil.copytree(built, folder / "warehouse")
    DeltaTable(path / "products").update(
        new_values={"title": MARKUP}, predicate=f"product_id = '{PINNED}'"
    )
    rows = f"action,driver_id,product_id,brand\npin,{MIXER},{PINNED},\nblock,,,Waggleby"
    (sheet := folder / "<b>.csv").write_text(rows)
    assert gotogether("rules", sheet, "--warehouse", path).code == 0
    return path


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def report(gotogether, changed):
    file = changed.with_name("report.html")
    assert gotogether("report", "--warehouse", changed, "--out", file).code == 0
    return file


@pytest.fixture
def page(browser, report):
    """Fails its test on any request, dialog or error."""
    page, trouble = browser.new_page(), []
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request))
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert not trouble


def test_a_search_shows_the_bundle_with_prices_total_and_evidence(page, changed):
    live = Live(Warehouse(str(changed)))
    slots = live.bundles(driver_id=[MIXER]).join(live.products, "product_id", maintain_order="left")
    page.fill("#search", "red HEARTHWELL stand")
    expect(page.locator("#bundle h2")).to_have_text("Hearthwell Classic Stand Mixer, Red")
    expect(page.locator("#bundle li a")).to_have_text(slots["title"].to_list())
    expect(page.locator("#bundle li .tag")).to_have_text(slots["source"].to_list())
    expect(page.locator("#bundle li .price")).to_have_text([f"{x:.2f}" for x in slots["price"]])
    expect(page.locator("#bundle li").nth(1)).to_contain_text(f"in {slots['carts'][1]} carts")
    total = slots["price"].sum() + live.products.filter(product_id=MIXER)["price"].item()
    expect(page.locator(".total .price")).to_have_text(f"{total:,.2f}")


def test_a_predicted_pair_is_not_said_to_be_bought_together(page):
    page.fill("#search", "KITCHEN-NEW")
    expect(page.locator("#bundle li .tag")).to_have_text(["predicted"] * 4)
    expect(page.locator("#bundle")).not_to_contain_text("together in")


def test_a_shops_text_stays_text(page):
    page.fill("#search", "<script> creme")
    expect(page.locator("#bundle h2")).to_have_text(MARKUP)
    expect(page.locator("header")).to_contain_text("rules <b>.csv")
    expect(page.locator("img, b")).to_have_count(0)


def test_a_search_can_find_nothing(page):
    page.fill("#search", "zeppelin (")
    expect(page.locator("#found")).to_have_text("0 found")
    expect(page.locator("#bundle li")).to_have_count(0)


def test_changes_are_listed_a_page_at_a_time_and_link_to_their_bundles(page):
    expect(page.locator("#changed li")).to_have_count(25)
    while page.is_visible("#more"):
        page.click("#more")
    expect(page.locator("#changed li")).to_have_count(int(page.inner_text("#changes strong")))
    page.fill("#search", "tent")
    page.click(f"#changed li > a[href='#{MIXER}']")
    expect(page.locator("#bundle ins")).to_have_text(MARKUP)


def test_the_page_says_that_it_is_synthetic_and_charts_every_category(page):
    expect(page.locator("#synthetic")).to_be_visible()
    expect(page.locator("#coverage tbody tr")).to_have_count(6)
    expect(page.locator("#coverage .bar .pinned")).to_have_attribute("title", "1 pinned")


def test_a_first_publish_has_nothing_to_compare_with(gotogether, built, tmp_path):
    gotogether("report", "--warehouse", built, "--out", file := tmp_path / "report.html")
    assert "no earlier publish" in file.read_text()


def test_a_vacuumed_publish_is_said_to_be_gone(gotogether, changed, tmp_path):
    path = shutil.copytree(changed, tmp_path / "warehouse")
    DeltaTable(path / "bundles").vacuum(0, dry_run=False, enforce_retention_duration=False)
    gotogether("report", "--warehouse", path, "--out", file := tmp_path / "report.html")
    assert "publish 1 are no longer kept" in file.read_text()


def test_coverage_counts_a_category_without_bundles():
    products = pl.DataFrame({"category": ["a", "b", "b", "b"]})
    bundles = pl.DataFrame(
        {"category": "b", "driver_id": ["1", "1", "2"], "source": ["observed", *["predicted"] * 2]}
    )
    assert coverage(products, bundles).rows() == [("b", 3, 2, 3, 1, 2, 0), ("a", 1, 0, 0, 0, 0, 0)]
