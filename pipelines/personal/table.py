"""The Delta table of each customer's bundles: the only one that holds customer ids."""

from enum import StrEnum

import polars as pl

from pipelines.tables import INT, REAL, TEXT, Table


class Reason(StrEnum):
    """Why a customer is offered a bundle. The first that applies, in this order, is given."""

    TAKEN_BEFORE = "taken_before"
    BOUGHT_BEFORE = "bought_before"
    """They bought one of its products, named in `because_id`."""
    TASTE = "taste"
    POPULAR = "popular"


PERSONAL = Table(
    "personal",
    ("part",),
    pl.Schema(
        {
            "customer_id": TEXT,  # null for the store's best
            "rank": INT,
            "bundle_id": TEXT,
            "driver_id": TEXT,  # null for a kit
            "product_ids": pl.List(TEXT),
            "restricted": pl.List(TEXT),  # the kinds that it held, all of which they had bought
            "score": REAL,
            "reason": TEXT,
            "because_id": TEXT,
            "run_id": TEXT,
            "part": TEXT,  # some thousands of whole customers
        }
    ),
)
