import polars as pl
import pytest

from pipelines.inputs.kinds import EventKind
from pipelines.inputs.moments import ROWS, from_rows


@pytest.fixture(scope="session")
def events():
    """From rows of (customer, cart, item, time, position, kind). The last three are optional."""

    def make(rows):
        defaults = (0, 0, 0, 0, -1, EventKind.PURCHASE)
        full = [(*row, *defaults[len(row) :]) for row in rows]
        return from_rows(pl.DataFrame(full, pl.Schema(ROWS), orient="row"))

    return make
