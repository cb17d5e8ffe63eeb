from datetime import date

import pytest

from pipelines.errors import UsageError
from pipelines.inputs.summary import InputSummary
from pipelines.publishing.releases import new_releases, previous_releases
from pipelines.warehouse.records import Publish, Run
from pipelines.warehouse.store import Warehouse


class Releases:
    def __init__(self, warehouse):
        self.warehouse, self.latest = warehouse, Publish()

    def apply(self, changes):
        releases = self.latest.releases | changes
        self.latest = Publish(number=self.latest.number + 1, releases=releases)
        return self.latest.live

    def build(self, id, day, categories, whole=True, force=False):
        end = date(2030, 1, day)
        counts = dict.fromkeys(("rows", "kept", "products", "categories"), 1)
        flags = dict.fromkeys(("ordered", "has_views", "synthetic"), False)
        inputs = InputSummary(
            **counts, **flags, dropped={}, rows_per_day={end: 1}, window_start=end, window_end=end
        )
        rest = {"given": {}, "settings": {}, "fingerprint": "", "tracking_id": "", "seen_until": 0}
        graphs = {name: [name] for name in categories}
        run = Run(id=id, inputs=inputs, carts=1, graphs=graphs, is_full=whole, **rest)
        self.warehouse.save_run(run)
        return self.apply(
            new_releases(self.warehouse, self.latest, run, list(categories), whole, force)
        )

    def roll_back(self, *asked):
        return self.apply(previous_releases(self.warehouse, self.latest, list(asked)))


@pytest.fixture
def releases(tmp_path):
    releases = Releases(Warehouse(str(tmp_path)))
    releases.build("first", 10, "ab")
    return releases


def test_only_a_whole_build_removes_a_category(releases):
    assert releases.build("part", 11, "a", whole=False) == {"a": "part", "b": "first"}
    assert releases.build("whole", 12, "a") == {"a": "whole"}


def test_older_data_replaces_newer_only_by_force(releases):
    assert releases.build("old", 9, "ac") == {"a": "first", "b": "first", "c": "old"}
    assert releases.build("forced", 8, "a", force=True) == {"a": "forced"}


def test_a_retry_adds_no_step_to_roll_back(releases):
    releases.build("second", 11, "ab")
    releases.build("second", 11, "ab")
    assert releases.roll_back() == {"a": "first", "b": "first"}


def test_a_rollback_undoes_arrivals_and_departures_and_stops_at_the_first(releases):
    releases.build("second", 11, "ac")
    assert releases.roll_back() == {"a": "first", "b": "first"}
    with pytest.raises(UsageError, match="no earlier publish of a, b"):
        releases.roll_back()


def test_a_rollback_takes_the_categories_named_and_needs_their_run(releases):
    releases.build("second", 11, "ab")
    assert releases.roll_back("A") == {"a": "first", "b": "second"}
    releases.warehouse.run_folder("first").remove()
    with pytest.raises(UsageError, match="no earlier publish of b"):
        releases.roll_back("b")
