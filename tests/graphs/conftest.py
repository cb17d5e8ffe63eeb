import numpy as np
import pytest

from pipelines.graphs.events import from_columns
from pipelines.inputs.kinds import EventKind

_TYPES = (np.int64, np.int64, np.int32, np.int64, np.int32, np.int8)


@pytest.fixture(scope="session")
def events():
    """From rows of (customer, cart, item, time, position, kind). The last three are optional."""

    def make(rows):
        defaults = (0, 0, 0, 0, -1, EventKind.PURCHASE)
        table = np.array([(*row, *defaults[len(row) :]) for row in rows], np.int64)
        return from_columns(tuple(x.astype(kind) for x, kind in zip(table.T, _TYPES, strict=True)))

    return make
