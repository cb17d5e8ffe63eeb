"""A small grocer, published by hand without Spark. Its ids do not name their category."""

import shutil
import threading
from datetime import date
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest
from matplotlib.image import imsave
from playwright.sync_api import expect, sync_playwright

from pipelines.config import Config
from pipelines.inputs.summary import InputSummary
from pipelines.publishing.publish import publish
from pipelines.tables import PRODUCTS, RESERVES
from pipelines.warehouse.records import Release, Run
from pipelines.warehouse.store import Warehouse

MARKUP = "</script><script>alert(1)</script><img src=x> Crème"
CATALOG = [
    ("A1", "Fluid Milk", "dairy", "milk", 1.0, 40),
    ("A2", "Fluid Milk", "dairy", "milk", 2.0, 900),
    ("B1", "Bag of Organic Bananas", "produce", "bananas", 2.0, 800),
    ("B2", "Organic Strawberries", "produce", "berries", 4.0, 700),
    ("C1", "Shampoo", "household", "hair", 5.0, 600),
    ("C2", "Smoked Black Forest Ham", "deli & more", "cold cuts", 6.0, 50),
    ("D1", "Reese's Cups", "snacks", "candy", 1.5, 500),
    ("D2", "Coca Cola", "snacks", "soda", 1.0, 400),
    ("007", "Rye Bread", "bakery", "bread", 3.0, 300),
    ("=E1", MARKUP, "bakery", "cake", 3.0, 200),
    ("F1", "Lager", "drinks", "beer", 2.0, 100),
    ("G1", "Recalled Spinach", "produce", "greens", 2.0, 90),
    ("H1", "Free Gift", "household", "gift", None, 80),
    *((f"T{n}", f"Tea {n}", "drinks", "tea", 3.0, 60 - n) for n in range(60)),
]
RESERVED = {
    "A2": ["B1", "G1", "D1", "007", "B2"],
    "B1": ["A2"],
    "G1": ["A2"],
    "F1": ["D1"],
    "C2": ["007"],
    **{f"T{n}": ["D1"] for n in range(60)},
}
SHEET = """action,driver_id,product_id,brand,end,note
pin,C2,=E1,,2099-01-01,"=SUM(A1), ""Spring"" campaign"
block,,,+Plus,,Dispute
"""


def publish_by_hand(path, products, reserves):
    warehouse, categories = Warehouse(str(path)), products["category"].unique().to_list()
    day = date(2026, 3, 1)
    inputs = InputSummary(
        **dict.fromkeys(("rows", "kept", "products", "categories"), 1),
        **dict.fromkeys(("ordered", "has_views", "synthetic"), False),
        **dict.fromkeys(("window_start", "window_end"), day),
        dropped={},
        rows_per_day={day: 1},
    )
    run = Run(
        **dict.fromkeys(("id", "fingerprint", "tracking_id"), "first"),
        given={},
        settings=Config().model_dump(mode="json"),
        inputs=inputs,
        carts=1,
        graphs={name: [name] for name in categories},
        is_full=True,
        seen_until=0,
    )
    warehouse.claim(False, {})
    warehouse.save_run(run)
    products = products.with_columns(run_id=pl.lit(run.id), graph="category", available=True)
    drivers = products.select("run_id", "graph", driver_id="product_id")
    warehouse.replace(PRODUCTS, products, run_id=[run.id])
    warehouse.replace(RESERVES, reserves.join(drivers, "driver_id"), run_id=[run.id])
    releases = {name: [Release(run_id=run.id, since=1)] for name in categories}
    publish(warehouse, "build first", lambda _: releases).require_passed()
    return path


@pytest.fixture(scope="session")
def by_hand():
    return publish_by_hand


@pytest.fixture(scope="session")
def shop_site(tmp_path_factory):
    """The address of a server that has one picture."""
    folder = tmp_path_factory.mktemp("site")
    imsave(folder / "milk.png", [[0, 1, 0]])
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def first(tmp_path_factory, shop_site):
    columns = ["product_id", "title", "category", "product_type", "price", "carts"]
    extras = {
        "brand": {"C1": "+Plus", "D1": "Hershey"},
        "family": {"A1": "milk", "A2": "milk"},
        "restricted": {"F1": "alcohol"},
        "withheld": {"H1": "free"},
        "image_url": {"A2": f"{shop_site}/milk.png", "B1": "javascript:alert(1)"},
        "url": {"A2": f"{shop_site}/milk", "B1": " JavaScript:alert(1)"},
    }
    products = pl.DataFrame(CATALOG, columns, orient="row").with_columns(
        pl.col("product_id").replace_strict(values, default=None).alias(name)
        for name, values in extras.items()
    )
    observed = {"origin": "co_cart", "carts": 120, "customers": 90, "lift": 3.0}
    reserves = pl.DataFrame(
        {"driver_id": driver, "product_id": id, "score": 9 - rank}
        | ({"origin": "type", "customers": 0} if driver == "B1" else observed)
        for driver, ids in RESERVED.items()
        for rank, id in enumerate(ids)
    )
    return publish_by_hand(tmp_path_factory.mktemp("report") / "first", products, reserves)


@pytest.fixture(scope="session")
def grocer(gotogether, first):
    """After a sheet of rules, and then a recall."""
    path = shutil.copytree(first, first.with_name("grocer"))
    (sheet := first.with_name("rules.csv")).write_text(SHEET)
    for command in (("rules", sheet), ("block", "G1", "--note", "<b>Recall</b>")):
        result = gotogether(*command, "--warehouse", path)
        assert result.code == 0, result.err
    return path


@pytest.fixture(scope="session")
def report_of(gotogether):
    def write(warehouse):
        file = warehouse.with_suffix(".html")
        if not file.exists():
            result = gotogether("report", "--warehouse", warehouse, "--out", file)
            assert result.code == 0, result.err
        return file

    return write


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def requests():
    """The addresses that the page asked for. Any that a test leaves here fails it."""
    asked = []
    yield asked
    assert not asked


@pytest.fixture
def page(browser, grocer, report_of, requests):
    """The grocer's report. Fails its test on any alert or error."""
    page, trouble = browser.new_page(), []
    page.set_default_timeout(10_000)
    page.on("request", lambda asked: asked.is_navigation_request() or requests.append(asked.url))
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.goto(report_of(grocer).as_uri())
    expect(page.locator("#search")).to_be_enabled()
    yield page
    page.close()
    assert not trouble
