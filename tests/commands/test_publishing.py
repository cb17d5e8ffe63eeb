import polars as pl
from polars.testing import assert_frame_equal

from pipelines.tables import RUN_TABLES
from pipelines.warehouse.retention import clean_up


def test_a_halved_feed_is_stopped_until_it_is_forced(gotogether, shop, live):
    shop.events = shop.events.filter(pl.col("cart_id").hash() % 2 == 0)
    refused = gotogether("build", *shop.flags(), "--run-id=halved")
    assert refused.code == 4
    assert "volume" in refused.err
    assert "FAILED  inputs: volume" in (shop.warehouse / "runs/halved/input_gate.txt").read_text()
    assert live(shop.warehouse).publish.number == 1

    assert gotogether("build", *shop.flags(), "--run-id=halved", "--force").code == 0
    assert "forced: inputs: volume" in gotogether("history", "--warehouse", shop.warehouse).out


def test_neither_a_retry_nor_a_backfill_changes_anything(gotogether, shop, live):
    retry = gotogether("build", "--warehouse", shop.warehouse, "--run-id=first")
    backfill = gotogether(
        "build", "--warehouse", shop.warehouse, "--as-of=2025-11-30", "--category=kitchen"
    )
    assert (retry.code, backfill.code) == (0, 0)
    assert "newer data" in backfill.out
    assert live(shop.warehouse).version == 0


def test_a_block_outlasts_a_running_build_and_a_rollback_and_old_runs_go(gotogether, shop, live):
    def run(*args):
        result = gotogether(*args, "--warehouse", shop.warehouse)
        assert result.code == 0, result.err

    now = live(shop.warehouse)
    before, coloured = now.bundles(), now.products.drop_nulls("parent_id")
    recalled = (
        before.join(coloured, "product_id")
        .group_by("parent_id", "product_id")
        .len()
        .sort("len")
        .row(-1)
    )
    variants = coloured.filter(parent_id=recalled[0])["product_id"].to_list()
    assert len(variants) > 1

    run("graphs", "--run-id=second")
    run("score", "--run-id=second")
    run("block", recalled[1])
    assert live(shop.warehouse).bundles(product_id=variants).is_empty()
    for step in (["publish", "--run-id=second"], ["rollback", "--category=Kitchen"], ["rollback"]):
        run(*step)
        assert live(shop.warehouse).bundles(product_id=variants).is_empty()
        if step[0] == "publish":
            assert clean_up(now.warehouse, days=1) == []
            assert clean_up(now.warehouse, days=0) == []  # one is live, and the other previous
    run("unblock", variants[0])
    assert_frame_equal(live(shop.warehouse).bundles(), before)

    files = len(list(shop.warehouse.rglob("part-*.parquet")))
    assert clean_up(now.warehouse, days=1) == []
    assert clean_up(now.warehouse, days=0) == ["second"]
    assert all(set(now.warehouse.read(table)["run_id"]) == {"first"} for table in RUN_TABLES)
    assert len(list(shop.warehouse.rglob("part-*.parquet"))) < files
    assert_frame_equal(live(shop.warehouse).bundles(), before)
    run("build", "--category=kitchen")
