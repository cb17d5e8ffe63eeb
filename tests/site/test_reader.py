import subprocess
import sys
from collections import Counter
from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.bundles.config import BundleConfig
from pipelines.bundles.rules.model import Rule, Rules
from pipelines.bundles.selection import judge
from pipelines.errors import UsageError
from pipelines.publishing.live import Live
from pipelines.site.export import prioritised, with_facts
from pipelines.site.reader import GoTogether, Reader
from pipelines.site.snapshot import KINDS, Snapshot, Terms, allowed
from pipelines.tables import PRODUCTS, RESERVES
from pipelines.warehouse.store import Warehouse

SCORES = {
    "pasta": {"sauce": 8, "pesto": 7, "cheese": 5, "wine": 4, "basil": 1},
    "bread": {"butter": 6, "cheese": 5, "jam": 3, "spread": 2},
}
IDS = sorted({*SCORES, *SCORES["pasta"], *SCORES["bread"]})
products = PRODUCTS.conform(
    pl.DataFrame(
        {
            "product_id": id,
            "product_type": {"pesto": "sauce"}.get(id, id),
            "substitutes": {"butter": ["spread", "basil"]}.get(id),
            "available": True,
        }
        for id in IDS
    )
)


def judged(*pins):
    reserves = pl.DataFrame(
        {"driver_id": driver, "product_id": id, "score": score, "origin": "type"}
        for driver, scores in SCORES.items()
        for id, score in scores.items()
    )
    rules = Rules(sheet=[Rule(row=2, action="pin", driver_id=a, product_id=b) for a, b in pins])
    return judge(RESERVES.conform(reserves), products, rules, BundleConfig(size=2), date.today())


def reader_of(offers):
    return Reader(Snapshot(allowed(offers), products.with_columns(slots=2), Terms(), {}))


def ids(offers):
    return [offer.product_id for offer in offers]


@pytest.fixture(scope="module", params=["warehouse", "released export"])
def reader(request, tmp_path_factory):
    if request.param == "warehouse":
        return reader_of(judged())
    file = tmp_path_factory.mktemp("site") / "bundles.parquet"
    with_facts(prioritised(allowed(judged())), products, KINDS).write_parquet(file)
    return Reader.from_export(file)


@pytest.fixture(scope="module")
def sample(built):
    return Reader.from_warehouse(built)


def test_an_excluded_slot_is_refilled_under_the_diversity_rule(reader):
    assert ids(reader.bundle("pasta")) == ["sauce", "cheese"]
    assert ids(reader.bundle("pasta", exclude={"sauce"})) == ["pesto", "cheese"]
    assert ids(reader.bundle("pasta", exclude=["cheese"])) == ["sauce", "wine"]


def test_scores_add_up_over_a_cart_and_repeats_count_once(reader):
    offers = reader.complete(["pasta", "bread", "bread", "unknown"])
    assert [(x.product_id, x.score) for x in offers] == [("cheese", 10), ("sauce", 8)]
    assert offers[1] == GoTogether("sauce", 8, "predicted", "pasta")


def test_a_cart_shuts_out_its_products_and_their_substitutes(reader):
    cart = ["pasta", "bread", "pesto", "spread", "cheese"]
    assert ids(reader.complete(cart, size=9)) == ["wine", "jam", "basil"]


def test_nothing_known_gives_nothing(reader):
    assert reader.bundle("unknown") == reader.bundle("jam") == reader.complete([]) == []


def test_pins_lead_and_the_latest_products_pin_is_first():
    reader = reader_of(judged(("pasta", "jam"), ("bread", "wine")))
    assert [(x.product_id, x.source, x.driver_id) for x in reader.complete(["pasta", "bread"])] == [
        ("wine", "pinned", "bread"),
        ("jam", "pinned", "pasta"),
    ]


@pytest.mark.parametrize(("cart", "exclude"), [("pasta", ()), ([7], ()), (["pasta"], "sauce")])
def test_ids_of_the_wrong_shape_are_refused(reader, cart, exclude):
    with pytest.raises(TypeError, match="product ids"):
        reader.complete(cart, exclude)


def test_every_bundle_is_the_published_one(gotogether, built, sample, tmp_path):
    file = tmp_path / "bundles.parquet"
    gotogether("export", "--warehouse", built, "--out", file, "--reserves")
    exported, bundles = Reader.from_export(file), Live(Warehouse(str(built))).bundles()
    for (driver,), slots in bundles.group_by("driver_id"):
        expected = slots.select(GoTogether._fields).rows()
        assert sample.bundle(driver) == exported.bundle(driver) == expected


def test_without_a_cart_model_complete_agrees_with_a_plain_reference(built):
    live = Live(Warehouse(str(built)))
    sample = Reader(Snapshot.of_live(live)._replace(cart_model={}))
    offers = allowed(live.offers()).rows_by_key("driver_id", named=True)
    types = dict(live.products.select("product_id", "product_type").rows())
    some = st.lists(st.sampled_from(sorted(types)), unique=True, max_size=12)

    @given(some, some, st.integers(0, 40))
    def check(cart, exclude, size):
        totals, taken, expected = Counter(), {types[id] for id in cart}, []
        for driver in cart:
            totals.update({offer["product_id"]: offer["score"] for offer in offers[driver]})
        for id in sorted(totals, key=lambda id: (-totals[id], id)):
            if id not in exclude and types[id] not in taken:
                taken.add(types[id])
                expected.append(id)
        assert ids(sample.complete(cart, exclude, size)) == expected[:size]

    check()


def test_an_export_without_reserves_is_refused(gotogether, built, tmp_path):
    gotogether("export", "--warehouse", built, "--out", file := tmp_path / "plain.parquet")
    with pytest.raises(UsageError, match="--reserves"):
        Reader.from_export(file)


def test_readers_of_the_warehouse_import_no_heavy_library(built):
    script = f"""
import sys, pipelines.commands.export, pipelines.commands.report
from pipelines.site.reader import Reader
assert Reader.from_warehouse({str(built)!r}).bundle("KITCHEN-0001")
print(sorted({{"pyspark", "torch", "numba", "mlflow"}} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
