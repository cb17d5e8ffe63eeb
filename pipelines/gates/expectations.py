"""Running checks in Great Expectations, which takes seconds to import.

The figures are aggregates, taken in one pass beforehand: an expectation run on the events
themselves would cost a Spark job each.
"""

import os

import pandas as pd

os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
from great_expectations.data_context.types.base import ProgressBarsConfig


def out_of_bounds(
    rows: list[dict[str, float]], bounds: dict[str, tuple[float | None, float | None]]
) -> set[tuple[int, str]]:
    """The row number and the column of each value that lies outside its column's bounds."""
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    batch = context.data_sources.add_pandas("gates").read_dataframe(pd.DataFrame(rows))
    expectations = [
        gx.expectations.ExpectColumnValuesToBeBetween(column=name, min_value=low, max_value=high)
        for name, (low, high) in bounds.items()
    ]
    suite = gx.ExpectationSuite("gates", expectations)
    return {
        (row, result.expectation_config.kwargs["column"])  # type: ignore[union-attr]
        for result in batch.validate(suite, result_format="COMPLETE").results
        for row in result.result["unexpected_index_list"]
    }
