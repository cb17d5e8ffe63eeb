"""A shop's own Great Expectations suites, as checks of a gate."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import fsspec
import polars as pl
import yaml

from pipelines.errors import UsageError
from pipelines.gates.checks import Check, Figure, Outcome
from pipelines.gates.expectations import Suite, parse_suite, run_suite

_COLUMN_ARGUMENTS = ("column", "column_A", "column_B")
_EXAMPLES = 3


def read_suite(path: str) -> Suite:
    """From JSON as Great Expectations saves it, or the same in YAML."""
    try:
        files, name = fsspec.url_to_fs(path)
        content = files.cat_file(name)
        record = json.loads(content) if path.lower().endswith(".json") else yaml.safe_load(content)
        return parse_suite(record)
    except OSError as error:
        problem = error.strerror or "it does not exist"
    except (ValueError, ImportError, yaml.YAMLError) as error:
        problem = str(error)
    raise UsageError(
        f"Cannot use the suite {path}: {problem}\nCorrect it, or take it out of `gates`."
    )


def check_suites(paths: list[str], subjects: Mapping[str, pl.DataFrame]) -> Iterator[Outcome]:
    """An outcome for each suite and subject. An expectation of lower severity only warns."""
    for suite in map(read_suite, paths):
        check = Check(f"suite {suite.name}", "the number of failed expectations", high=0)
        for subject, rows in subjects.items():
            validation = run_suite(suite, _with_attributes(rows, suite).to_pandas())
            unmet = [result for result in validation.results if not result.success]
            failed = sum(map(_is_critical, unmet))
            figure = Figure(failed, "; ".join(map(_describe, unmet)))
            yield Outcome(subject, check, figure, not failed, validation)


def _with_attributes(rows: pl.DataFrame, suite: Suite) -> pl.DataFrame:
    """Add the catalog's further columns that the suite names. A misspelt one stays missing."""
    named = {name for x in suite.expectations for name in _columns(x.configuration.kwargs)}
    if not (wanted := sorted(named - set(rows.columns))):
        return rows
    found = rows["attributes"].str.json_decode(pl.Struct(dict.fromkeys(wanted, pl.String)))
    columns = found.struct.unnest()
    return rows.with_columns(x for x in columns if x.is_empty() or x.is_not_null().any())


def _columns(arguments: Mapping[str, Any]) -> list[str]:
    single = [arguments[name] for name in _COLUMN_ARGUMENTS if name in arguments]
    return [*single, *arguments.get("column_list", ())]


def _error(result: Any) -> str | None:
    """Why the expectation could not be judged. It is filed flat, or under the metric at fault."""
    info = result.exception_info or {}
    reports = [info] if "raised_exception" in info else info.values()
    return next((x["exception_message"] for x in reports if x["raised_exception"]), None)


def _is_critical(result: Any) -> bool:
    return bool(_error(result)) or result.expectation_config.severity == "critical"


def _describe(result: Any) -> str:
    expectation, found = result.expectation_config, result.result
    if error := _error(result):
        finding = error.strip().partition("\n")[0]
    elif "unexpected_count" in found:
        values = dict.fromkeys(map(repr, found.get("partial_unexpected_list", ())))
        examples = ", ".join([*values][:_EXAMPLES])
        finding = f"{found['unexpected_count']:,} unexpected, such as {examples}"
    else:
        finding = f"found {found.get('observed_value')}"
    warning = "" if _is_critical(result) else "only a warning: "
    return f"{warning}{expectation.type}({', '.join(_columns(expectation.kwargs))}): {finding:.300}"
