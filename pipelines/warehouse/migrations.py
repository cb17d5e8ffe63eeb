"""Reading what earlier versions stored: run records, remembered settings and rules.

To rename or remove anything stored, add a line to the step of the present format version.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from pydantic import ValidationError

from pipelines.config import Config, Layer, merge

FORMAT_VERSION = 2

Renames = Mapping[str, str | None]
"""From a dotted key to its new name, or to None if it was removed."""


class Step(NamedTuple):
    """What changed with one format version."""

    settings: Renames = {}
    earlier_runs: Mapping[str, Any] = {}
    """For new settings, the values under which earlier runs' bundles stay as they were."""
    run_fields: Renames = {}
    rule_columns: Renames = {}


STEPS = {
    2: Step(
        settings={},
        earlier_runs={
            "bundles.within_category": True,
            "bundles.observed_customers": 1,
            "bundles.observed_p_value": None,
        },
    ),
}


def migrate_run(record: Layer, steps: Mapping[int, Step] = STEPS) -> Layer:
    """The record keeps its `format_version`, which says how the run's tables were made."""
    version = record.get("format_version", 1)
    given, _ = migrate_settings(record["given"], version, steps)
    settings = record["settings"]
    for step in _since(version, steps):
        record = _renamed(record, step.run_fields)
        earlier = (_nested(key, value) for key, value in step.earlier_runs.items())
        settings = merge(*earlier, _renamed(settings, step.settings))
    settings, _ = _accepted(settings)
    return record | {"format_version": version, "given": given, "settings": settings}


def migrate_settings(
    settings: Layer, version: int, steps: Mapping[int, Step] = STEPS
) -> tuple[Layer, list[str]]:
    """A user's settings under today's names, and the keys of those that no longer apply."""
    removed = []
    for step in _since(version, steps):
        gone = (old for old, new in step.settings.items() if not new)
        removed += [key for key in gone if _take(deepcopy(settings), key.split("."))]
        settings = _renamed(settings, step.settings)
    settings, refused = _accepted(settings)
    return settings, removed + refused


def migrate_rules(record: Layer, steps: Mapping[int, Step] = STEPS) -> Layer:
    sheet = record.get("sheet", [])
    for step in _since(record.get("format_version", 1), steps):
        sheet = [_renamed(rule, step.rule_columns) for rule in sheet]
    return record | {"sheet": sheet}


def _since(version: int, steps: Mapping[int, Step]) -> list[Step]:
    return [step for number, step in sorted(steps.items()) if number > version]


def _renamed(record: Layer, renames: Renames) -> Layer:
    record = deepcopy(record)
    for old, new in renames.items():
        if (taken := _take(record, old.split("."))) and new:
            record = merge(record, _nested(new, taken[0]))
    return record


def _accepted(settings: Layer) -> tuple[Layer, list[str]]:
    """Without whatever today's config refuses, so that a forgotten line cannot stop a recall."""
    settings = deepcopy(settings)
    try:
        Config.model_validate(merge(Config().model_dump(), settings))
    except ValidationError as error:
        path = [str(part) for part in error.errors()[0]["loc"]]
        while path and not _take(settings, path):  # an item of a list takes the list with it
            path.pop()
        if path:
            settings, refused = _accepted(settings)
            return settings, [".".join(path), *refused]
    return settings, []


def _take(record: Layer, path: Sequence[str]) -> list[Any]:
    """Remove a nested key, and any section that this empties. Returns its value, in a list."""
    key, *rest = path
    if not rest:
        return [record.pop(key)] if key in record else []
    taken = _take(record[key], rest) if isinstance(record.get(key), dict) else []
    if taken and not record[key]:
        del record[key]
    return taken


def _nested(key: str, value: Any) -> Layer:
    for part in reversed(key.split(".")):
        value = {part: value}
    return value
