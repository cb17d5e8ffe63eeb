"""Guess the settings that describe a shop's files: from a preset that fits, else from values."""

from typing import NamedTuple

from pipelines.config import Layer, merge, read_file
from pipelines.onboarding.catalog_guesses import guess_catalog
from pipelines.onboarding.choices import Choices
from pipelines.onboarding.event_guesses import further_settings, guess_events
from pipelines.onboarding.product_guesses import guess_product
from pipelines.onboarding.samples import sample
from pipelines.readers.table import Table

_PRESETS = (
    "shopify",
    "woocommerce",
    "square",
    "ga4",
    "online_retail",
    "instacart",
    "complete_journey",
)
_SAMPLE_ROWS = {"events": 100_000, "catalog": 2_000_000}


class Guess(NamedTuple):
    settings: Layer
    reasons: dict[str, dict[str, str]]
    """Why each column was chosen, by table and role."""


def guess(tables: list[Table], given: Layer) -> Guess:
    """`given` is what the user has already said, which stands. The events come first."""
    presets: Layer = {}
    choices: dict[str, Choices] = {}
    for table in tables:
        name, preset = _preset_for(table)
        presets = merge(presets, preset)
        choices[table.name] = own = Choices(table.name, sample(table, _SAMPLE_ROWS[table.name]))
        _settle(own, table, preset, f"the preset {name}")
        _settle(own, table, given, "your setting")
    events, catalog = choices["events"], choices.get("catalog")
    joined_by_name = any(_is_complete(presets.get(name, {})) for name in choices)
    guessed = guess_product(events, None if joined_by_name and _has_key(catalog) else catalog)
    if not _is_complete(presets.get("events", {})):
        guess_events(events, has_catalog=catalog is not None)
        guessed = merge(guessed, {"events": further_settings(events)})
    if catalog and not _is_complete(presets.get("catalog", {})):
        guess_catalog(catalog)
    for table in tables:
        names = {role: column.name for role, column in choices[table.name].chosen.items()}
        columns = dict.fromkeys(table.source.column_names()) | names
        guessed = merge(guessed, {table.name: {"columns": columns}})
    paths = {table.name: {"path": table.source.absolute()} for table in tables}
    reasons = {name: own.reasons for name, own in choices.items()}
    return Guess(merge(guessed, presets, given, paths), reasons)


def _is_complete(section: Layer) -> bool:
    """A platform's preset knows all its columns, so the others must not be guessed at."""
    return "platform" in section or "product_name" in section.get("columns", {})


def _has_key(choices: Choices | None) -> bool:
    return choices is not None and "product_id" in choices.reasons


def _settle(choices: Choices, table: Table, settings: Layer, reason: str) -> None:
    for role, name in settings.get(table.name, {}).get("columns", {}).items():
        field = table.find(name)
        sampled = (column for column in choices.columns if field and column.name == field.name)
        choices.chosen.pop(role, None)
        choices.settle(role, next(sampled, None), reason)


def _preset_for(table: Table) -> tuple[str | None, Layer]:
    """What the first preset whose columns are all in the table says about it."""
    for name in _PRESETS:
        preset = read_file(name)
        section = preset.get(table.name, {})
        columns = filter(None, section.get("columns", {}).values())
        needed = [x for x in columns if isinstance(x, str) or None not in x]
        if len(needed) > 2 and all(map(table.find, needed)):
            for setting in section.keys() & {"exclude", "returns"}:
                section[setting] = {k: v for k, v in section[setting].items() if table.find(k)}
            general = {key: preset[key] for key in preset.keys() - {"events", "catalog"}}
            return name, general | {table.name: section}
    return None, {}
