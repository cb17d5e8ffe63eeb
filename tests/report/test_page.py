import shutil

import numpy as np
import polars as pl
from deltalake import DeltaTable
from playwright.sync_api import expect

from pipelines.experiments.design import Experiment
from pipelines.experiments.results import Figure, Interval, Results
from pipelines.publishing import experiments
from pipelines.report.figures import coverage
from pipelines.warehouse.experiments import StoredExperiment
from pipelines.warehouse.records import now
from pipelines.warehouse.store import Warehouse


def visit(page, address):
    page.goto(f"{page.url.partition('#')[0]}#{address}")


def drivers(page):
    return page.locator(".driver .name")


def test_search_forgives_spelling_and_ranks_by_words_then_sales(page):
    for query, titles in {
        "reeses": ["Reese's Cups"],
        "REESE\u2019S": ["Reese's Cups"],
        "coca-cola": ["Coca Cola"],
        "cocacola": ["Coca Cola"],
        "strawberry, organic": ["Organic Strawberries"],
        "ham": ["Smoked Black Forest Ham", "Shampoo"],
        "hershey": ["Reese's Cups"],
        "b2": ["Organic Strawberries"],
        "zeppelin (": [],
    }.items():
        page.fill("#search", query)
        expect(drivers(page)).to_have_text(titles)
    page.fill("#search", "fluid milk")
    expect(page.locator(".driver .facts")).to_have_text(
        ["A2 · dairy · in 900 carts", "A1 · dairy · in 40 carts"]
    )


def test_the_address_the_title_and_back_follow_a_search(page):
    page.locator("#search").press_sequentially("bag organic bananas")
    page.reload()
    expect(drivers(page)).to_have_text(["Bag of Organic Bananas"])
    expect(page).to_have_title("bag organic bananas · Bundles")
    page.click(".card .name")
    expect(page).to_have_title("Fluid Milk · Bundles")
    assert page.url.endswith("#A2")
    page.go_back()
    expect(page.locator("#search")).to_have_value("bag organic bananas")
    page.go_back()
    expect(page.locator("#found")).to_have_text("73 products, best sellers first")


def test_an_id_opens_its_own_product_or_none(page):
    visit(page, "d2")
    expect(page.locator("#bundle h2")).to_have_text("Coca Cola")
    visit(page, "Z9%")
    expect(page.locator("#found")).to_contain_text("No product has the id “Z9%”")
    expect(drivers(page)).to_have_count(0)


def test_a_bundle_shows_prices_evidence_and_the_causes_of_changes(page):
    visit(page, "A2")
    bundle = page.locator("#bundle")
    expect(bundle.locator(".card .name")).to_have_text(
        ["Bag of Organic Bananas", "Reese's Cups", "Rye Bread", "Organic Strawberries"]
    )
    expect(bundle.locator(".evidence").first).to_have_text(
        "observed together in 120 carts of 90 customers, 3.0 times chance"
    )
    expect(page.locator("header")).to_contain_text("carts of 2026-03-01 to 2026-03-01")
    expect(bundle.locator(".total")).to_have_text("12.50 for all 5")
    expect(bundle.locator("li:has(del)")).to_contain_text("Spinach dropped by the block of G1")
    expect(bundle.locator("ins")).to_have_text("Organic Strawberries")
    expect(page.locator(".heading h2")).to_have_text("Offered in 2 bundles")
    visit(page, "C2")
    expect(bundle.locator(".evidence").first).to_contain_text("by the pin rule in row 2 (=SUM")


def test_filters_list_their_products_with_the_reason(page):
    for name, titles, reasons in (
        ("Only predicted", ["Bag of Organic Bananas"], []),
        ("Restricted", ["Lager"], ["restricted: alcohol"]),
        ("Changed", ["Fluid Milk"], []),
        (
            "Never offered",
            ["Shampoo", "Recalled Spinach", "Free Gift"],
            ["block rule in row 3 (Dispute)", "(<b>Recall</b>)", "free of charge"],
        ),
    ):
        page.click(f"#filters >> text={name}")
        expect(drivers(page)).to_have_text(titles)
        assert page.locator(".driver .tag").count() == len(reasons)
        for tag, reason in zip(page.locator(".driver .tag").all(), reasons, strict=True):
            expect(tag).to_contain_text(reason)
    page.click("#filters >> text=No bundle")
    page.select_option("#category", "produce")
    expect(drivers(page)).to_have_text(["Organic Strawberries"])
    expect(page.locator(".empty")).to_contain_text("No bundle: too few customers")


def test_a_category_is_paged_to_its_end_best_sellers_first(page):
    page.click("#tabs >> text=Coverage")
    page.click("#coverage >> text=drinks")
    for start in (-1, 24, 49):
        teas = [f"Tea {n}" if n >= 0 else "Lager" for n in range(start, min(start + 25, 60))]
        expect(drivers(page)).to_have_text(teas)
        if start < 49:
            page.click(".pager >> text=Next")


def test_the_most_offered_products_lead(page):
    expect(page.locator("#totals")).to_contain_text("offer Reese's Cups")
    page.click("#tabs >> text=Most offered")
    expect(page.locator(".offered .name").first).to_have_text("Reese's Cups")
    expect(page.locator(".reach").first).to_have_text("62 bundles, 95.4%")
    page.select_option("#category", "produce")
    expect(page.locator(".reach")).to_have_text(["2 bundles, 100.0%"])


def test_the_first_go_together_is_one_tab_from_a_result(page):
    page.fill("#search", "lager")
    page.keyboard.press("Enter")
    expect(drivers(page)).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.locator(".card .name")).to_be_focused()


def test_a_phone_shows_every_view_whole(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for view in ("browse", "offered", "rules", "coverage"):
        page.click(f"#tabs [data-view={view}]")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#coverage tbody td").nth(2)).to_be_in_viewport(ratio=1)


def test_pictures_load_only_when_asked_and_only_from_web_addresses(page, requests, shop_site):
    page.fill("#search", "bananas")
    expect(page.locator("a.shop")).to_have_attribute("href", f"{shop_site}/milk")
    assert not requests
    page.check("#pictures")
    expect(page.locator("img")).to_have_js_property("naturalWidth", 3)
    assert set(requests) == {f"{shop_site}/milk.png"}
    requests.clear()


def test_a_shops_text_stays_text(page):
    page.fill("#search", "<script> creme")
    drivers(page).click()
    expect(page.locator("#bundle h2")).to_contain_text("</script><script>alert(1)</script><img")
    expect(page.locator("img, b")).to_have_count(0)


def test_of_70_000_products_only_a_page_is_drawn(page, by_hand, report_of, tmp_path):
    row, random = pl.int_range(70_000), np.random.default_rng(0)
    products = pl.select(
        product_id=row.cast(pl.String),
        title=pl.format("Organic whole grain product number {}", row),
        category=pl.format("aisle {}", row % 3),
    )
    reserves = pl.select(
        driver_id=(pl.int_range(280_000) // 4).cast(pl.String),
        product_id=(pl.int_range(280_000) * 7919 % 70_000).cast(pl.String),
        score=pl.lit(9),
        origin=pl.lit("co_cart"),
        **{name: random.integers(5, 99, 280_000) for name in ("carts", "customers", "lift")},
    )
    page.goto(report_of(by_hand(tmp_path / "large", products, reserves)).as_uri())
    expect(drivers(page)).to_have_count(25)


def test_an_experiment_that_was_read_back_has_a_view(page, first, report_of, tmp_path):
    expect(page.get_by_role("link", name="Experiments")).to_have_count(0)
    warehouse = Warehouse(str(path := shutil.copytree(first, tmp_path / "trial")))
    experiments.start(warehouse, Experiment.parse("spring", ["off"], 0.01, now()))
    figure = Figure(Interval(9, 8, 10), Interval(-0.1, -0.15, -0.05))
    results = Results(
        **dict.fromkeys(("first_day", "last_day"), "2026-03-01"),
        synthetic=False,
        sums={},
        figures={"order_value": {"off": figure}},
        verdict=("different", "Verdict: off earns less."),
        notes=[],
    )
    StoredExperiment(warehouse, "spring").save_results(results)
    page.goto(report_of(path).as_uri())
    page.get_by_role("link", name="Experiments").click()
    expect(page.get_by_text("Verdict: off earns less.")).to_be_visible()
    expect(page.locator("tr:has-text('order value') .fell")).to_have_text(
        "-10.0% (-15.0% to -5.0%)"
    )


def test_the_sample_store_is_said_to_be_synthetic(gotogether, built, tmp_path):
    gotogether("report", "--warehouse", built, "--out", file := tmp_path / "report.html")
    assert "Synthetic sample store" in file.read_text()


def test_a_first_publish_has_nothing_to_compare_with(report_of, first):
    assert "no earlier publish" in report_of(first).read_text()


def test_a_vacuumed_publish_is_said_to_be_gone(report_of, grocer, tmp_path):
    path = shutil.copytree(grocer, tmp_path / "warehouse")
    DeltaTable(path / "bundles").vacuum(0, dry_run=False, enforce_retention_duration=False)
    assert "publish 2 are no longer kept" in report_of(path).read_text()


def test_coverage_counts_a_category_without_bundles():
    products = pl.DataFrame({"category": ["a", "b", "b", "b"]})
    bundles = pl.DataFrame(
        {"category": "b", "driver_id": ["1", "1", "2"], "source": ["observed", *["predicted"] * 2]}
    )
    assert coverage(products, bundles).rows() == [("b", 3, 2, 3, 1, 2, 0), ("a", 1, 0, 0, 0, 0, 0)]
