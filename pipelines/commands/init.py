"""`gotogether init`: write a commented config for a shop's own files."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from pipelines.commands.options import config_from
from pipelines.config import Config, Layer, merge, read_file
from pipelines.errors import UsageError
from pipelines.inputs.config import CatalogSource, EventSource
from pipelines.onboarding.commented_yaml import commented_yaml, inline
from pipelines.onboarding.guesses import guess_columns, guess_event_types, usual_names
from pipelines.readers.sources import open_table, reading
from pipelines.readers.table import Table
from pipelines.spark.session import spark_session

_PRESETS = ("shopify", "ga4", "online_retail", "instacart", "complete_journey")


def run(args: Namespace) -> None:
    config, out = config_from(args), Path(args.out)
    if not config.events.path:
        raise UsageError("init needs your events: --events PATH")
    if out.exists():
        raise UsageError(f"{out} exists. Delete it, or name another file with --out.")
    spark = spark_session(config.events.is_small())
    tables = [_open(spark, config.events, "events")]
    if config.catalog.path:
        tables.append(_open(spark, config.catalog, "catalog"))
    settings = _guess(tables, config)
    try:
        out.write_text(_heading(tables) + commented_yaml(settings, Config), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}.") from None
    for table in tables:
        print(*_report(table, settings[table.name]["columns"]), sep="\n")
    print(f"Wrote {out}. Correct any wrong guess, then run:")
    print(f"  gotogether check --config {shlex.quote(str(out))}")


def _open(spark: SparkSession, source: EventSource | CatalogSource, name: str) -> Table:
    """The header is the row that names the product column, which may yet be any usual one."""
    names = source.column_names()["product_id"] + usual_names(name, "product_id")
    columns = source.columns.model_copy(update={"product_id": names})
    return open_table(spark, source.model_copy(update={"columns": columns}), name)


def _guess(tables: list[Table], config: Config) -> Layer:
    """Guesses from the names, under a preset that fits, under what the user has already said."""
    guessed: Layer = {}
    preset: Layer = {}
    for table in tables:
        blank = dict.fromkeys(table.source.column_names())
        guessed[table.name] = {"columns": blank | guess_columns(table)}
        preset = merge(preset, _preset_for(table))
    paths = {table.name: {"path": table.source.absolute()} for table in tables}
    settings = merge(guessed, preset, config.model_dump(exclude_defaults=True), paths)
    events = tables[0]
    if kinds := events.find(settings["events"]["columns"]["event_type"]):
        with reading(events.label):
            settings = merge(
                {"events": {"event_types": guess_event_types(events, kinds)}}, settings
            )
    return settings


def _preset_for(table: Table) -> Layer:
    """What the first preset whose columns are all in the table says about it."""
    for preset in map(read_file, _PRESETS):
        section = preset.get(table.name, {})
        names = [*filter(None, section.get("columns", {}).values()), *section.get("exclude", {})]
        if len(names) > 1 and all(map(table.find, names)):
            general = {key: preset[key] for key in preset.keys() - {"events", "catalog"}}
            return general | {table.name: section}
    return {}


def _heading(tables: list[Table]) -> str:
    lines = [
        "Written by `gotogether init`. The column names are guesses; null means none was found.",
        *(inline(f"{table.label}. {table.listing}")[1:-1] for table in tables),
    ]
    return "".join(f"# {line}\n" for line in lines) + "\n"


def _report(table: Table, columns: dict[str, Any]) -> list[str]:
    found = {role: field.name for role, name in columns.items() if (field := table.find(name))}
    return [
        f"{table.label}:",
        *(f"  {role:<13} {name}" for role, name in found.items()),
        f"  not found: {', '.join(role for role in columns if role not in found) or 'nothing'}",
    ]
