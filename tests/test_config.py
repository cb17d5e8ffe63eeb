from argparse import Namespace
from pathlib import Path

import pytest

from pipelines.commands.options import overrides_from
from pipelines.config import parse_assignments, validate
from pipelines.errors import UsageError
from pipelines.overrides import given_settings
from pipelines.reference import reference


def given(remembered, *assignments, **flags):
    return given_settings(
        remembered, flags.get("config"), overrides_from(Namespace(set=assignments, **flags))
    )


def test_one_setting_leaves_its_neighbours_at_their_defaults():
    network = validate(parse_assignments(["model.network.layers=1"])).model.network
    assert network == validate({}).model.network.model_copy(update={"layers": 1})


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("bundles.sise=3", "Did you mean bundles.size"),
        ("bundles.size=many", "bundles.size.*'many'"),
        ("size", "KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_named(assignment, message):
    with pytest.raises(UsageError, match=message):
        validate(parse_assignments([assignment]))


def test_flags_go_over_what_is_remembered_and_paths_become_absolute():
    settings = given({"seed": 3, "window_days": 9}, "seed=4", events="orders.csv")
    assert settings == {
        "seed": 4,
        "window_days": 9,
        "events": {"path": str(Path("orders.csv").absolute())},
    }


def test_a_config_file_replaces_what_is_remembered_except_the_paths(tmp_path):
    (file := tmp_path / "shop.yaml").write_text("seed: 5")
    remembered = {"window_days": 9, "events": {"path": "/data/orders.csv", "delimiter": ";"}}
    assert given(remembered, config=str(file)) == {
        "seed": 5,
        "events": {"path": "/data/orders.csv"},
    }


def test_the_reference_is_up_to_date():
    assert (Path(__file__).parents[1] / "docs/config.md").read_text() == reference(), (
        "run: make docs"
    )
