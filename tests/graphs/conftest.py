import polars as pl
import pytest

from pipelines.inputs.event_arrays import ROWS, from_rows
from pipelines.inputs.event_kinds import EventKind


@pytest.fixture(scope="session")
def events():
    """From rows of (customer, cart, item, time, position, kind). The last three are optional."""

    def make(rows):
        defaults = (0, 0, 0, 0, -1, EventKind.PURCHASE)
        full = [(*row, *defaults[len(row) :]) for row in rows]
        return from_rows(pl.DataFrame(full, pl.Schema(ROWS), orient="row"))

    return make
