from datetime import date

ALL = ("bakery", "meat", "sauces")
NO_SAUCES = {"edits": {"mustard": None, "ketchup": None}}


def test_only_a_whole_build_removes_a_category(store):
    store.build("part", 11, only=["meat"], **NO_SAUCES)
    assert store.live.publish.live == {"bakery": "first", "meat": "part", "sauces": "first"}
    store.build("whole", 12, **NO_SAUCES)
    assert store.live.publish.live == {"bakery": "whole", "meat": "whole"}


def test_older_data_replaces_newer_only_by_force(store):
    assert store.build("old", 9).categories == []
    assert store.build("forced", 8, force=True).categories == list(ALL)


def test_the_repair_of_a_feed_that_was_cut_short_replaces_it(store):
    store.build("cut", 13, as_of=date(2030, 1, 16), forced=["stale_feed"])
    store.build("repair", 15)
    assert store.live.publish.live == dict.fromkeys(ALL, "repair")


def test_a_retry_adds_no_step_to_roll_back(store):
    store.build("second", 11)
    store.build("second", 11)
    assert store.live.publish.number == 2
    store.say("rollback")
    assert store.live.publish.live == dict.fromkeys(ALL, "first")


def test_a_rollback_undoes_arrivals_and_departures_and_stops_at_the_first(store):
    before = store.bundles()
    store.build("second", 11, edits={x: {"category": "jars"} for x in ("mustard", "ketchup")})
    assert "jars: removed" in store.say("rollback")
    assert (store.live.publish.live, store.bundles()) == (dict.fromkeys(ALL, "first"), before)
    assert "no earlier publish of bakery, meat, sauces" in store.command("rollback").err


def test_a_rollback_takes_the_categories_named_and_needs_their_run(store):
    store.build("second", 11)
    store.say("rollback", "--category=Meat")
    assert store.live.publish.live == {"bakery": "second", "meat": "first", "sauces": "second"}
    store.warehouse.run_folder("first").remove()
    assert store.command("rollback", "--category=bakery").code == 2


def test_an_evaluation_is_never_published(store):
    store.score("trial", 11, holdout=0)
    refused = store.command("publish", "--run-id=trial", "--force")
    assert (refused.code, store.live.publish.number) == (2, 1)
    assert "is an evaluation" in refused.err
