"""`gotogether init`: write a commented config for a shop's own files, and try it."""

import shlex
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from pipelines.commands.options import config_from
from pipelines.config import Config, validate
from pipelines.errors import DataError, UsageError
from pipelines.inputs.load import survey
from pipelines.onboarding.commented_yaml import commented_yaml, inline
from pipelines.onboarding.guesses import Guess, guess
from pipelines.onboarding.inspection import require_usable
from pipelines.onboarding.names import usual_names
from pipelines.readers.sources import open_table
from pipelines.readers.table import Table
from pipelines.spark.session import start_spark


def run(args: Namespace) -> None:
    config, out = config_from(args), Path(args.out)
    if not config.events.path:
        raise UsageError("init needs your events: --events PATH")
    if out.exists():
        raise UsageError(f"{out} exists. Delete it, or name another file with --out.")
    spark = start_spark(config.events.is_small(), with_workers=True, only_reads=True).result()
    tables = [
        open_table(spark, source, name, usual_names(name))
        for name, source in (("events", config.events), ("catalog", config.catalog))
        if source.path
    ]
    guessed = guess(tables, config.model_dump(mode="json", exclude_defaults=True))
    try:
        out.write_text(_heading(tables) + commented_yaml(guessed.settings, Config), "utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}.") from None
    for table in tables:
        print(*_report(table, guessed), sep="\n")

    config = validate(guessed.settings)
    try:
        inputs = survey(spark, config, args.as_of).inputs
        with inputs.kept:
            print(*inputs.summary.lines(), sep="\n")
        require_usable(inputs.summary, config)
    except DataError as error:
        raise DataError(f"{error}\nWrote {out}, which cannot work yet: correct it there.") from None
    print(f"Wrote {out}. Correct any wrong guess, then run:")
    print(f"  gotogether build --config {shlex.quote(str(out))}")


def _heading(tables: list[Table]) -> str:
    lines = [
        "Written by `gotogether init`. The column names are guesses; null means none was found.",
        *(inline(f"{table.label}. {table.listing}")[1:-1] for table in tables),
    ]
    return "".join(f"# {line}\n" for line in lines) + "\n"


def _report(table: Table, guessed: Guess) -> Iterator[str]:
    section, reasons = guessed.settings[table.name], guessed.reasons[table.name]
    yield f"{table.label}:"
    for role, name in section["columns"].items():
        if field := table.find(name):
            yield f"  {role:<13} {field.name:<24} {reasons[role]}"
    for setting in ("exclude", "returns"):
        for column, pattern in section.get(setting, {}).items():
            yield f"  {setting:<13} {column:<24} where it is {pattern}"
