import polars as pl
import pytest

from pipelines.bundles.config import BundleConfig
from pipelines.gates.bundles import Baseline, check_bundles
from pipelines.gates.config import GateConfig
from pipelines.tables import BUNDLES, PRODUCTS

IDS = [str(i) for i in range(40)]
CATALOG = PRODUCTS.conform(
    pl.DataFrame(
        {"product_id": IDS, "product_type": IDS, "family": IDS, "price": 1.0, "available": True}
    )
)


def bundles(shift=1, drivers=20):
    rows = [(str(d), rank, str((d + shift + rank) % 40)) for d in range(drivers) for rank in (1, 2)]
    frame = pl.DataFrame(rows, ["driver_id", "rank", "product_id"], orient="row")
    return BUNDLES.conform(
        frame.with_columns(category=pl.lit("c"), score=1.0, source=pl.lit("observed"))
    )


def changed(frame, row, **values):
    at = pl.int_range(pl.len()) == row
    return frame.with_columns(
        pl.when(at).then(pl.lit(x)).otherwise(name).alias(name) for name, x in values.items()
    )


def failed(new, products=CATALOG, force=False, reranked=()):
    baseline = Baseline(bundles(), set(reranked), GateConfig())
    report = check_bundles(new, products, ["c"], BundleConfig(), baseline, force)
    return [outcome.check.name for outcome in report.failures]


def test_good_bundles_pass():
    assert failed(bundles()) == []


@pytest.mark.parametrize(
    ("new", "products", "check"),
    [
        (changed(bundles(), 0, product_id="0"), CATALOG, "substitute"),
        (bundles(), changed(CATALOG, 0, substitutes=["2"]), "substitute"),
        (bundles(), changed(CATALOG, 3, product_type="2"), "diversity"),
        (bundles(), changed(CATALOG, 2, available=False), "unknown_product"),
        (changed(bundles(), 0, product_id="gone"), CATALOG, "unknown_product"),
        (bundles(), changed(CATALOG, 2, price=6.0), "price"),
        (bundles(), changed(CATALOG, 2, withheld="free"), "withheld"),
        (bundles(), changed(CATALOG, 2, restricted="tobacco"), "restricted"),
        (changed(bundles(), 0, rank=2), CATALOG, "rank"),
        (changed(bundles(), 0, score=float("nan")), CATALOG, "score"),
    ],
)
def test_force_does_not_override_an_invariant(new, products, check):
    assert failed(new, products, force=True) == [check]
    quick = check_bundles(new, products, ["c"], BundleConfig())
    assert [outcome.check.name for outcome in quick.failures] == [check]


def test_a_collapse_or_a_wholesale_change_fails_unless_it_is_meant():
    assert failed(bundles(drivers=10)) == ["coverage"]
    assert failed(bundles(shift=9)) == ["change"]
    assert failed(bundles(shift=9), force=True) == failed(bundles(shift=9), reranked=["c"]) == []
