import json

from pipelines.config import Config, flatten, validate
from pipelines.warehouse.migrations import (
    FORMAT_VERSION,
    STEPS,
    Step,
    migrate_rules,
    migrate_run,
    migrate_settings,
)
from pipelines.warehouse.store import Warehouse

STEPS_OF_A_FUTURE = {
    2: Step(
        settings={"slots": "old.size", "tuning.knob": None},
        earlier_runs={"bundles.within_category": True},
        run_fields={"inputs.lines": "inputs.rows"},
    ),
    3: Step(settings={"old.size": "bundles.size"}, rule_columns={"maker": "brand"}),
}


def test_settings_follow_every_rename_since_their_version():
    old = {"slots": 2, "tuning": {"knob": 1}, "seed": 5}
    now = {"bundles": {"size": 2}, "seed": 5}
    assert migrate_settings(old, 1, STEPS_OF_A_FUTURE) == (now, ["tuning.knob"])
    assert migrate_settings(now, 3, STEPS_OF_A_FUTURE) == (now, [])


def test_an_earlier_run_keeps_its_behaviour_and_a_later_build_does_not_inherit_it():
    record = {"given": {"slots": 2}, "settings": {"slots": 2}, "inputs": {"lines": 9}}
    assert migrate_run(record, STEPS_OF_A_FUTURE) == {
        "format_version": 1,
        "given": {"bundles": {"size": 2}},
        "settings": {"bundles": {"size": 2, "within_category": True}},
        "inputs": {"rows": 9},
    }


def test_a_rules_column_follows_its_rename():
    assert migrate_rules({"sheet": [{"maker": "A"}]}, STEPS_OF_A_FUTURE)["sheet"] == [
        {"brand": "A"}
    ]


def test_what_no_step_mentions_is_forgotten_aloud_and_the_rest_is_kept(tmp_path, caplog):
    settings = {"bundles": {"size": 2, "gone": 1}, "gates": {"closures": ["?"]}, "was": {"a": 1}}
    record = {"format_version": 1, "id": "x", "synthetic": False, "settings": settings}
    (file := tmp_path / "warehouse.json").write_text(json.dumps(record))
    assert validate(Warehouse(str(tmp_path)).identity().settings).bundles.size == 2
    assert json.loads(file.read_text()) == record
    with caplog.at_level("INFO", "gotogether"):
        Warehouse(str(tmp_path)).claim(synthetic=False, settings={})
    assert "forgot the setting bundles.gone" in caplog.text
    upgraded = {"format_version": FORMAT_VERSION, "settings": {"bundles": {"size": 2}}}
    assert json.loads(file.read_text()) == record | upgraded


def test_the_latest_step_leads_to_settings_that_exist():
    step, known = STEPS[FORMAT_VERSION], flatten(Config())
    for key in (*filter(None, step.settings.values()), *step.earlier_runs):
        assert any(name == key or name.startswith(f"{key}.") for name in known)
