"""The Delta tables of a warehouse: their columns and partitions."""

from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa

TEXT, INT, REAL = pl.String(), pl.Int32(), pl.Float32()


@dataclass(frozen=True)
class Table:
    name: str
    partitions: tuple[str, ...]
    schema: pl.Schema

    def arrow_schema(self, without: str = "") -> pa.Schema:
        """The columns as Spark's Python workers must return them."""
        return pa.schema(
            (name, _arrow(dtype)) for name, dtype in self.schema.items() if name != without
        )

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Exactly this table's columns; those that `frame` lacks are null."""
        return frame.select(
            (pl.col(name) if name in frame.columns else pl.repeat(None, pl.len()))
            .cast(dtype)
            .alias(name)
            for name, dtype in self.schema.items()
        )


def _arrow(dtype: Any) -> pa.DataType:
    if isinstance(dtype, pl.List):
        return pa.list_(_arrow(dtype.inner))
    return pa.string() if dtype == TEXT else pl.Series(dtype=dtype).to_arrow().type


PRODUCTS = Table(
    "products",
    ("run_id",),
    pl.Schema(
        {
            **dict.fromkeys(("run_id", "graph", "category", "product_id", "title"), TEXT),
            **dict.fromkeys(("subcategory", "product_type", "brand", "parent_id"), TEXT),
            "price": pl.Float64(),
            "available": pl.Boolean(),
            "attributes": TEXT,
            "family": TEXT,
            "substitutes": pl.List(TEXT),
            **dict.fromkeys(("image_url", "url", "withheld", "restricted"), TEXT),
            "fits": pl.List(TEXT),
            "carts": INT,
        }
    ),
)
GRAPHS = Table(
    "graphs",
    ("run_id",),
    pl.Schema(
        {
            **dict.fromkeys(("run_id", "graph", "period", "kind", "source_id"), TEXT),
            "target_ids": pl.List(TEXT),
            "weights": pl.List(REAL),
            "target_customers": pl.List(INT),
            "target_carts": pl.List(INT),
            "customers": INT,
            **dict.fromkeys(("views", "after", "share", "share_month", "share_week"), REAL),
            "taste": pl.List(REAL),
            **dict.fromkeys(
                ("habit_weights", "preceding_weights", "recent_weights"), pl.List(REAL)
            ),
            **dict.fromkeys(("before", "recent", "share_leading"), REAL),
        }
    ),
)
EVIDENCE = {
    "origin": TEXT,
    "via_id": TEXT,
    "carts": INT,
    "customers": INT,
    "lift": REAL,
    "habit_lift": REAL,
}
RESERVES = Table(
    "reserves",
    ("run_id", "graph"),
    pl.Schema(
        {
            **dict.fromkeys(("run_id", "graph", "driver_id", "product_id"), TEXT),
            "score": pl.Float64(),
            **EVIDENCE,
        }
    ),
)
BUNDLES = Table(
    "bundles",
    ("category",),
    pl.Schema(
        {
            "category": TEXT,
            "driver_id": TEXT,
            "rank": INT,
            "product_id": TEXT,
            "score": pl.Float64(),
            "source": TEXT,
            "run_id": TEXT,
            **EVIDENCE,
        }
    ),
)
ARM_BUNDLES = Table(
    "arm_bundles", ("category",), pl.Schema({"experiment": TEXT, "arm": TEXT, **BUNDLES.schema})
)
RUN_TABLES = (PRODUCTS, GRAPHS, RESERVES)


def row_numbers(products: pl.DataFrame, ids: pl.Series) -> pl.Series:
    """Where each id stands in `products`, or null."""
    rows = products.select(id="product_id", row=pl.int_range(pl.len(), dtype=pl.Int32))
    return ids.to_frame("id").join(rows, "id", "left", maintain_order="left")["row"]
