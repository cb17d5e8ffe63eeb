"""Arms through the publish, on hand-written runs."""

from datetime import timedelta

import polars as pl
import pytest

from pipelines.errors import GateError, UsageError
from pipelines.experiments.assignment import assign
from pipelines.experiments.design import Experiment
from pipelines.publishing.experiments import start
from pipelines.site.reader import Reader
from pipelines.tables import ARM_BUNDLES, BUNDLES, RESERVES
from pipelines.warehouse.records import now
from pipelines.warehouse.retention import clean_up
from tests.publishing.conftest import CATALOG
from tests.site.test_server import ids, serving

ARMS = ["counts:method=co_cart", "short:bundles.size=1", "off"]
TRIAL = Experiment.parse("trial", ARMS, 0.01, now())
CUSTOMER = {assign("trial", TRIAL.arm_names, str(n)): str(n) for n in range(50)}
COUNTS = {"bun": {"ketchup": 3, "burger": 2, "mustard": 1}, "frank": {"roll": 1}}
BUNS = {
    "control": ["frank", "mustard"],
    "counts": ["ketchup", "burger"],
    "short": ["frank"],
    "off": [],
}


def score_counts(store, run, scores=COUNTS):
    variant = run.under(TRIAL.arms[0])
    rows = pl.DataFrame(
        {"graph": CATALOG[driver]["category"], "driver_id": driver, "product_id": x, "score": score}
        for driver, own in scores.items()
        for x, score in own.items()
    ).with_columns(run_id=pl.lit(variant.reserves_id), origin=pl.lit("type"))
    store.warehouse.replace(RESERVES, rows, run_id=[variant.reserves_id])
    store.warehouse.mark_scored(variant, list(run.graphs))


def build(store, id, day, counts=COUNTS, **options):
    score_counts(store, store.score(id, day, **options), counts)
    return store.build(id, day, **options)


def buns(store):
    """The bun's bundle in each arm, on which both readers and both tables must agree."""
    store.say("export", "--reserves", "--out", file := store.folder / "all.parquet")
    control = store.warehouse.read(BUNDLES).with_columns(arm=pl.lit("control"))
    rows = pl.concat([control, store.warehouse.read(ARM_BUNDLES)], how="diagonal").sort("rank")
    found = {arm: rows.filter(arm=arm, driver_id="bun")["product_id"].to_list() for arm in CUSTOMER}
    for reader in (Reader.from_export(file), Reader.from_warehouse(store.warehouse.uri)):
        for arm, id in CUSTOMER.items():
            bundle = reader.bundle("bun", customer_id=id)
            assert (bundle.experiment, bundle.arm) == ("trial", arm)
            assert [offer.product_id for offer in bundle] == found[arm]
    return found


@pytest.fixture
def running(store):
    score_counts(store, store.warehouse.run("first"))
    start(store.warehouse, TRIAL)
    return store


def test_each_customer_gets_their_arm_and_everyone_else_the_control(store):
    before = store.bundles()
    score_counts(store, store.warehouse.run("first"))
    start(store.warehouse, TRIAL)
    assert (buns(store), store.bundles()) == (BUNS, before)
    for command in ("show", "explain"):
        assert "ketchup" in store.say(command, "bun", "--arm", "counts")
        assert "ketchup" not in store.say(command, "bun")
    reader = Reader.from_warehouse(store.warehouse.uri)
    assert reader.bundle("bun").arm is reader.bundle("bun", customer_id="").arm is None
    carts = {arm: reader.complete(["bun"], customer_id=id) for arm, id in CUSTOMER.items()}
    assert {x.arm: [offer.product_id for offer in x] for x in carts.values()} == BUNS
    assert store.live.in_arm("counts").bundles(driver_id=["frank"])["product_id"].item() == "roll"


def test_blocks_and_rules_reach_every_arm(running):
    running.say("block", "ketchup")
    running.load("action,driver_id,product_id\npin,bun,mustard\n")
    assert buns(running) == {
        "control": ["mustard", "frank"],
        "counts": ["mustard", "burger"],
        "short": ["mustard"],
        "off": [],
    }


def test_a_rollback_restores_every_arm_and_retention_removes_them_with_their_run(running):
    build(running, "second", 11, {"bun": {"mustard": 1}})
    assert buns(running)["counts"] == ["mustard"]
    running.say("rollback")
    running.warehouse.run_folder("second").write("started", (now() - timedelta(9)).isoformat())
    assert clean_up(running.warehouse, 7) == ["second"]
    assert buns(running) == BUNS
    left = set(running.warehouse.read(RESERVES)["run_id"])
    assert len(left) == 2 and all(id.startswith("first") for id in left)


def test_a_category_that_fails_in_one_arm_is_held_in_all(running):
    result = build(running, "second", 11, {"bun": {"mustard": float("inf")}})
    assert "bakery: score: in arm counts, " in result.report.complaint()
    assert running.live.publish.live == {"bakery": "first", "meat": "second", "sauces": "second"}
    assert buns(running) == BUNS


def test_an_arm_is_compared_with_its_own_live_bundles(running, monkeypatch):
    monkeypatch.setattr("pipelines.gates.bundles._MIN_LIVE_SLOTS", 1)
    assert not build(running, "second", 11).report.failures
    [failure] = build(running, "third", 12, COUNTS | {"frank": {"mustard": 1}}).report.failures
    assert str(failure).startswith("meat: change: in arm counts")


def test_an_experiment_starts_in_all_categories_or_none(store):
    score_counts(store, store.warehouse.run("first"), {"bun": {"mustard": float("inf")}})
    with pytest.raises(GateError, match="has not started"):
        start(store.warehouse, TRIAL)
    assert (store.live.publish.number, store.live.publish.experiment) == (1, None)


def test_nobody_is_in_an_arm_until_every_arm_has_bundles(store):
    start(store.warehouse, TRIAL)
    assert "paused until the next" in store.say("history")
    assert Reader.from_warehouse(store.warehouse.uri).arm(CUSTOMER["off"]) is None
    assert "build` first" in store.command("experiment", "stop", "trial", "--keep=counts").err
    build(store, "second", 11)
    assert buns(store) == BUNS
    assert "paused until the next" in store.say("rollback")


@pytest.mark.parametrize("keep", ["counts", "short", "control"])
def test_the_arm_that_is_kept_is_live_at_once(running, keep):
    running.say("experiment", "stop", "trial", "--keep", keep)
    assert running.bundles()["bun"] == BUNS[keep]
    assert running.warehouse.read(ARM_BUNDLES).is_empty()
    assert Reader.from_warehouse(running.warehouse.uri).arm(CUSTOMER["off"]) is None
    if keep == "short":
        assert running.warehouse.identity().settings == {"bundles": {"size": 1}}
        running.say("rollback")
        assert running.bundles()["bun"] == BUNS["control"]


def test_names_are_checked_and_never_used_twice(running):
    for flags, complaint in (
        (["stop", "other"], "Its experiments: trial"),
        (["stop", "trial", "--keep=long"], "Its arms: control, counts, short, off"),
        (["stop", "trial", "--keep=off"], "cannot be kept"),
        (["start", "other", "--arm=off"], "trial is running"),
        (["simulate", "trial", f"--out={running.folder}"], "a real shop's"),
    ):
        assert complaint in running.command("experiment", *flags).err
    running.say("experiment", "stop", "trial")
    assert "was stopped on" in running.command("experiment", "stop", "trial").err
    with pytest.raises(UsageError, match="another name"):
        start(running.warehouse, TRIAL)


def test_the_server_names_the_arm(running, tmp_path):
    with serving(tmp_path / "log", "--warehouse", running.warehouse.uri) as client:
        for arm, id in CUSTOMER.items():
            page = client.get("/v1/bundles/bun", customer_id=id)
            for answer in (page, client.post(json={"cart": ["bun"], "customer_id": id})):
                assert (answer.json()["arm"], ids(answer)) == (arm, BUNS[arm])
        assert client.get("/v1/bundles/bun").json()["arm"] is None
