import os
import subprocess
import sys
import venv
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from pipelines.sample.assortment import ACCESSORIES, NEVER_SOLD
from pipelines.tables import RESERVES
from pipelines.warehouse.store import Warehouse
from pipelines.warehouse.tracking import Tracker

BIN, ROOT = Path(sys.executable).parent, Path(__file__).parents[2]


@pytest.fixture(scope="module")
def typed(built, live):
    """The sample store's bundles, with the type of both products."""
    types = live(built).products.select("product_id", "product_type")
    return (
        live(built)
        .bundles()
        .join(types, "product_id")
        .join(types.rename({"product_id": "driver_id", "product_type": "driver_type"}), "driver_id")
    )


def test_mixers_get_their_attachments_and_not_the_reverse(typed):
    attachments = ACCESSORIES["stand mixer"]
    mixers = typed.filter(driver_type="stand mixer")
    assert mixers["product_type"].is_in(attachments).mean() > 0.9
    assert (
        "stand mixer" not in typed.filter(pl.col("driver_type").is_in(attachments))["product_type"]
    )


def test_a_mixer_that_never_sold_gets_them_too_as_predictions(typed):
    bundle = typed.filter(driver_id=NEVER_SOLD["stand mixer"])
    assert bundle["rank"].to_list() == [1, 2, 3, 4]
    assert bundle["product_type"].is_in(ACCESSORIES["stand mixer"]).all()
    assert set(bundle["source"]) == {"predicted"}


def test_go_togethers_come_from_other_categories_too(typed):
    for driver, partner in (("television", "tv wall mount"), ("aquarium", "surge protector")):
        bundles = typed.filter(driver_type=driver)
        assert (bundles["product_type"] == partner).sum() > 0.9 * bundles["driver_id"].n_unique()


def test_every_product_has_a_bundle_drawn_from_its_reserves(built, live):
    now = live(built)
    reserves = now.warehouse.read(RESERVES)
    assert now.bundles()["driver_id"].n_unique() == len(now.products)
    assert (
        now.bundles()
        .join(reserves, ["run_id", "driver_id", "product_id", "score"], "anti")
        .is_empty()
    )
    assert reserves.group_by("driver_id").len()["len"].max() == 20
    assert now.bundles().filter(source="observed")["customers"].min() >= 2


def test_mlflow_has_the_settings_figures_and_model(built):
    tracker = Tracker(Warehouse(str(built)))
    run = tracker.find("first")
    assert run.info.status == "FINISHED"
    assert run.data.params["bundles.size"] == "4"
    assert {
        "seconds.graphs",
        "seconds.score",
        "carts",
        "bundles.slots",
        "seal.validation_loss",
    } <= set(run.data.metrics)
    assert set(tracker.model_files(run.info.run_id)) == {
        "model.json",
        "weights.safetensors",
        "trained_with.json",
    }


def test_the_stages_one_by_one_give_the_same_bundles_as_build(gotogether, built, live, tmp_path):
    run = ["--warehouse", tmp_path, "--run-id", "first"]
    assert gotogether("graphs", *run).code == 0
    assert "has no model yet" in gotogether("score", *run).err
    assert gotogether("train", *run).code == 0
    assert gotogether("score", *run, "--category", "KITCHEN").code == 0

    partial = gotogether("publish", *run)
    assert partial.code == 4
    assert "home: not scored" in partial.err
    assert set(live(tmp_path).bundles()["category"]) == {"kitchen"}

    assert gotogether("score", *run).code == gotogether("publish", *run).code == 0
    assert_frame_equal(live(tmp_path).bundles(), live(built).bundles(), check_exact=True)


def test_spark_submit_with_a_promoted_model_replaces_one_category_with_the_same_bundles(
    gotogether, warehouse, built, live
):
    assert (
        "Promoted as version 1"
        in gotogether("promote", "--warehouse", warehouse, "--run-id", "first").out
    )
    done = subprocess.run(
        ["spark-submit", ROOT / "jobs/build_bundles.py", "--category", "kitchen"],
        cwd=warehouse.parent,
        env=os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "using version 1" in done.stdout
    assert "synthetic" in done.stdout
    assert len((done.stdout + done.stderr).splitlines()) < 30
    assert "WARNING" not in done.stdout + done.stderr
    after = live(warehouse).bundles()
    assert set(after.filter(pl.col("run_id") != "first")["category"]) == {"kitchen"}
    assert_frame_equal(after.drop("run_id"), live(built).bundles().drop("run_id"), check_exact=True)


def test_odd_shops_groups_robots_and_huge_carts(gotogether, new_shop, live, tmp_path):
    shop, odd = new_shop(tmp_path), 'Küche & "Bad"/it\'s 100% \\ ${x}'
    shop.catalog = shop.catalog.with_columns(pl.col("category").replace("kitchen", odd))
    shop.stock("lonely", ["only"])
    shop.stock("unsold", ["u1", "u2"])
    shop.stock("robotic", ["r1", "r2", "r3"])
    shop.buy("robot", 1000, ["r1", "r2", "r3"])
    shop.stock("bulk", bulk := [f"b{i}" for i in range(5000)])
    shop.buy("buyer", 1, bulk)
    shop.buy("another buyer", 1, bulk)

    result = gotogether(
        "build",
        *shop.flags(),
        "--set=category_groups.living=[electronics, home]",
        "--set=bundles.within_category=true",
    )
    assert result.code == 0, result.err
    assert "left out 2 with over 150 products" in result.out
    assert "burst" not in result.out
    assert all(f"no bundles in {x}." in result.out for x in ("bulk, unsold", "lonely", "robotic"))
    now = live(shop.warehouse)
    assert len(now.bundles(category=[odd])) > 100
    graph_of = dict(now.products.select("product_id", "graph").rows())
    pairs = now.bundles().select("driver_id", "product_id").rows()
    assert all(graph_of[driver] == graph_of[product] for driver, product in pairs)
    television = now.bundles(driver_id=[NEVER_SOLD["television"]])
    assert set(television["category"]) == {"electronics"}
    assert "tv wall mount" in now.products.join(television, "product_id", "semi")["product_type"]


def test_no_cart_or_customer_id_is_kept(built, spark):
    from pipelines.sample.config import SampleConfig
    from pipelines.sample.store import generate

    ids = generate(SampleConfig()).events.drop_nulls().row(0, named=True)
    prefixes = [ids[name].rstrip("0123456789").encode() for name in ("cart_id", "customer_id")]
    files = [path for path in built.rglob("*") if path.is_file()]
    assert len(files) > 20
    for path in files:
        content = path.read_bytes()
        if path.suffix == ".parquet" and "_delta_log" not in path.parts:
            table = pl.read_parquet(path)
            assert pl.Int64 not in table.dtypes, path  # ids are hashed to that type
            content = table.write_ndjson().encode()
        assert not any(prefix in content for prefix in prefixes), path


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (["--category", "kitchn"], 2, "There is no category 'kitchn'. The categories: "),
        (["--set", "bundle.size=3"], 2, "Did you mean bundles.size?"),
        (["--events", "nowhere.csv"], 3, "nowhere.csv"),
        (["--set", "events.columns.product_id=sku"], 3, "product_id"),
        (
            ["--set", "events.path=null", "--set", "catalog.path=null", "--force"],
            2,
            "holds real data",
        ),
        (["--run-id", "first", "--set", "seed=9"], 2, "Run first exists"),
    ],
)
def test_a_mistake_gets_a_short_message_and_changes_nothing(
    gotogether, shop, live, flags, code, message
):
    result = gotogether("build", "--warehouse", shop.warehouse, *flags)
    assert (result.code, message in result.err) == (code, True), result.err
    assert len(result.err.splitlines()) <= 3
    assert live(shop.warehouse).publish.number == 1


def test_missing_java_is_named(tmp_path):
    done = subprocess.run(
        [BIN / "gotogether", "build"],
        cwd=tmp_path,
        env={"PATH": str(BIN)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 5
    assert "Spark needs Java" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.spark
def test_workers_without_gotogether_are_named(tmp_path):
    venv.create(tmp_path / "bare")
    done = subprocess.run(
        [BIN / "gotogether", "check", "--set=sample.scale=0.2"],
        cwd=tmp_path,
        env=os.environ | {"PYSPARK_PYTHON": str(tmp_path / "bare/bin/python")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 5
    assert "workers cannot start" in done.stderr
    assert "No module named 'pipelines'" in done.stderr


def test_a_shop_with_few_carts_trains_no_model_and_ranks_as_the_padded_graph(
    gotogether, shop, live
):
    before = live(shop.warehouse).bundles(category=["kitchen"]).drop("run_id")
    few = [
        "--set=method=seal",
        "--set=model.min_carts=5000",
        "--as-of=2025-12-30",
        "--category=kitchen",
    ]
    result = gotogether("build", "--warehouse", shop.warehouse, *few)
    assert "too few later carts" in result.out
    assert live(shop.warehouse).publish.number == 2
    assert_frame_equal(live(shop.warehouse).bundles(category=["kitchen"]).drop("run_id"), before)
