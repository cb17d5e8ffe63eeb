import subprocess
import sys
from datetime import date, timedelta

import pytest

from pipelines.bundles.rules.model import Block, Rule, Rules
from pipelines.tables import BUNDLES
from pipelines.warehouse.records import now
from pipelines.warehouse.store import PUBLISH_KEY
from pipelines.warehouse.tracking import Tracker

FIRST = {
    "bun": ["frank", "mustard"],
    "roll": ["burger"],
    "frank": ["bun", "mustard"],
    "mustard": ["frank"],
}
NO_MUSTARD = FIRST | {"bun": ["frank", "ketchup"], "frank": ["bun", "ketchup"]}
CAKES = {f"cake{i}": {"category": "cakes"} for i in range(24)}


def ring(step):
    """Enough slots for the gate to compare."""
    return {"bun": {"frank": 1}} | {f"cake{i}": {f"cake{(i + step) % 24}": 1} for i in range(24)}


def failed(result):
    return [(outcome.subject, outcome.check.name) for outcome in result.report.failures]


@pytest.mark.parametrize("edit", [{"available": False}, {"withheld": "returned"}, None])
def test_what_the_newest_catalog_withdraws_leaves_every_category_until_a_rollback(store, edit):
    result = store.build("second", 11, only=["meat"], edits={"mustard": edit})
    assert (result.categories, result.swept) == (["meat"], ["bakery"])
    assert store.bundles() == NO_MUSTARD
    store.say("block", "burger")
    store.say("unblock", "burger")
    assert store.bundles() == NO_MUSTARD
    store.say("rollback")
    assert store.bundles() == FIRST


def test_a_product_that_moves_has_one_bundle(store):
    scores = {"roll": {"mustard": 1}}
    store.build("second", 11, only=["meat"], edits={"roll": {"category": "meat"}}, scores=scores)
    assert store.bundles()["roll"] == ["mustard"]
    assert store.live.bundles(driver_id=["roll"])["category"].to_list() == ["meat"]
    store.say("rollback")
    assert store.bundles() == FIRST


def test_a_category_that_would_collapse_keeps_its_bundles(empty_store):
    store = empty_store
    store.build("first", 10, edits=CAKES, scores=ring(1))
    before, sold_out = store.bundles(), {x: y | {"available": False} for x, y in CAKES.items()}
    result = store.build("second", 11, edits=sold_out, scores=ring(1))
    assert failed(result) == [("cakes", "coverage"), ("cakes", "change")]
    store.say("block", "ketchup")
    assert store.bundles() == before
    assert store.live.publish.live["bakery"] == "second"


def test_a_category_that_changes_too_much_stays_but_loses_what_is_sold_out(empty_store):
    store, edits = empty_store, CAKES | {"cake1": {"category": "cakes", "available": False}}
    store.build("first", 10, edits=CAKES, scores=ring(1))
    assert failed(store.build("second", 11, edits=edits, scores=ring(2))) == [("cakes", "change")]
    bundles = store.bundles()
    assert (bundles.get("cake0"), bundles["cake1"]) == (None, ["cake2"])


@pytest.mark.parametrize("old", [{"format_version": 1}, {"bundles": {"within_category": True}}])
def test_an_upgrade_or_a_new_reach_is_not_compared_with_the_live_bundles(empty_store, old):
    empty_store.build("first", 10, edits=CAKES, scores=ring(1), **old)
    assert failed(empty_store.build("second", 11, edits=CAKES)) == []


def test_a_block_whose_publish_was_killed_holds_everywhere(store):
    recall = Block(product_id="mustard", variants=["mustard"], day=date.today())
    store.warehouse.save_rules(Rules(blocks=[recall]))
    assert store.bundles() == NO_MUSTARD
    assert "mustard" not in store.say("show", "bun")
    store.build("second", 11, only=["sauces"])
    assert store.warehouse.read(BUNDLES, product_id=["mustard"]).is_empty()


def test_a_dated_pin_starts_in_every_category_with_any_publish(store):
    pin = Rule(row=2, action="pin", driver_id="roll", product_id="ketchup", start=date.today())
    store.warehouse.save_rules(Rules(sheet=[pin]))
    store.build("second", 11, only=["meat"])
    assert store.warehouse.read(BUNDLES, source=["pinned"])["driver_id"].to_list() == ["roll"]
    assert store.bundles()["roll"] == ["ketchup", "burger"]


def test_format_1_read_each_categorys_rules_on_the_day_of_its_own_publish(store):
    pin = Rule(row=2, action="pin", driver_id="roll", product_id="ketchup", start=date.today())
    store.warehouse.save_rules(Rules(sheet=[pin]))
    for days_ago, names in ((2, ["bakery", "meat", "sauces"]), (0, ["meat"])):
        time = now() - timedelta(days_ago)
        record = store.live.publish.model_copy(update={"time": time, "categories": names})
        note = PUBLISH_KEY + record.model_dump_json(exclude={"day", "rules_digest"})
        store.warehouse.replace(BUNDLES, BUNDLES.schema.to_frame(), note, category=["none"])
    assert store.bundles() == FIRST


def test_a_rule_can_name_the_go_togethers_category(store):
    store.load("action,category,product_category\nblock,Bakery,Sauces")
    assert store.bundles() == FIRST | {"bun": ["frank"]}


def test_pins_may_share_a_type_with_each_other_and_with_their_driver(empty_store):
    store, sauce = empty_store, {"product_type": "sauce"}
    store.build("first", 10, edits={"mustard": sauce, "ketchup": sauce})
    store.load("action,driver_id,product_id\npin,bun,ketchup\npin,bun,mustard\npin,mustard,ketchup")
    pinned = {"bun": ["ketchup", "mustard"], "mustard": ["ketchup", "frank"]}
    assert store.bundles() == FIRST | pinned


def test_a_build_names_what_it_keeps_out_its_bare_categories_and_blocks_that_are_lost(store):
    store.say("block", "burger")
    store.load("action,product_id\nblock,roll")
    edits = {"burger": None, "roll": None, "ketchup": {"withheld": "free"}}
    edits |= {"frank": {"restricted": "tobacco"}}
    store.score("second", 11, edits=edits, tracking_id=Tracker(store.warehouse).start("x", {}, {}))
    out = store.say("publish", "--run-id=second", "--force")
    assert f"the block of burger on {date.today()} no longer matches any product" in out
    assert "the block rule in row 2 no longer matches any product" in out
    assert "1 withheld as free of charge: ketchup" in out
    assert "1 restricted as tobacco, and offered only beside that kind: frank" in out
    assert "no bundles in sauces. For a product there, " in out
    assert "dropped because it is restricted as tobacco" in store.say("explain", "bun", "frank")
    assert "of this type (2030-01-01 to 2030-01-11)" in store.say("explain", "bun")
    assert "no bundle: its candidates are restricted goods" in store.say("show", "mustard")


def test_every_product_without_a_bundle_has_a_reason(empty_store):
    empty_store.build("first", 10, only=["bakery"], scores={"bun": {"frank": 1}})
    empty_store.build("second", 11, only=["meat"], edits={"scone": {"category": "bakery"}})
    reasons = dict(empty_store.live.reasons().rows())
    assert set(reasons) == {"roll", "burger", "mustard", "ketchup", "scone"}
    assert reasons["mustard"] == "its category is not built"
    assert reasons["scone"] == "it has come since its category was last built"
    assert reasons["roll"].startswith("too few customers")


def test_recalls_rules_and_rollbacks_import_nothing_heavy(store):
    store.build("second", 11)
    (store.folder / "rules.csv").write_text("action,product_id\nblock,roll")
    script = """
import sys; from pipelines.cli import main
for command in ("block bun", "unblock bun", "rules rules.csv", "rollback"):
    assert main(command.split()) == 0
heavy = {"pyspark", "torch", "numba", "mlflow", "great_expectations"}
sys.exit(", ".join(heavy & sys.modules.keys()) or 0)
"""
    subprocess.run([sys.executable, "-c", script], cwd=store.folder, check=True)
    assert store.live.publish.number == 6
