"""Running checks in Great Expectations, which takes seconds to import.

The figures are aggregates, taken in one pass beforehand: an expectation run on the events
themselves would cost a Spark job each.
"""

# ruff: noqa: E402

import os
import sys
from typing import Any

import pandas as pd

os.environ["GX_ANALYTICS_ENABLED"] = "false"
# Great Expectations tries to import Spark Connect, which exits the process under `python -c`.
sys.modules.setdefault("pyspark.sql.connect", None)  # type: ignore[arg-type]

import great_expectations as gx
from great_expectations.core import ExpectationSuiteValidationResult as Validation
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.exceptions import GreatExpectationsError
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

if sys.modules["pyspark.sql.connect"] is None:
    del sys.modules["pyspark.sql.connect"]

Suite = gx.ExpectationSuite


def run_suite(suite: Suite, rows: pd.DataFrame, detail: str = "SUMMARY") -> Validation:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    batch = context.data_sources.add_pandas("gates").read_dataframe(rows)
    return batch.validate(suite, result_format=detail)  # type: ignore[call-overload]


def out_of_bounds(
    rows: list[dict[str, float]], bounds: dict[str, tuple[float | None, float | None]]
) -> tuple[set[tuple[int, str]], Validation]:
    """The row number and the column of each value that lies outside its column's bounds."""
    expectations = [
        gx.expectations.ExpectColumnValuesToBeBetween(column=name, min_value=low, max_value=high)
        for name, (low, high) in bounds.items()
    ]
    validation = run_suite(Suite("gotogether", expectations), pd.DataFrame(rows), "COMPLETE")
    return {
        (row, result.expectation_config.kwargs["column"])  # type: ignore[union-attr]
        for result in validation.results
        for row in result.result["unexpected_index_list"]
    }, validation


def parse_suite(record: Any) -> Suite:
    """Raises ValueError for an expectation that is wrong, which a Suite would only leave out."""
    entries = record.get("expectations") if isinstance(record, dict) else None
    if not (entries and isinstance(entries, list) and record.get("name")):
        raise ValueError("it needs a `name` and a list of `expectations`, as in version 1 suites")
    expectations = []
    for number, entry in enumerate(entries, 1):
        try:
            configuration = ExpectationConfiguration(**{"kwargs": {}} | entry | {"id": None})
            expectations.append(configuration.to_domain_obj())
        except (GreatExpectationsError, TypeError, ValueError) as error:
            raise ValueError(f"expectation {number} is wrong: {error}") from None
    return Suite(str(record["name"]), expectations, record.get("suite_parameters"))
