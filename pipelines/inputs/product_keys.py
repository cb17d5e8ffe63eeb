"""Which product of the catalog an event means: by its id as written, or else by its name."""

from dataclasses import dataclass

import polars as pl
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from pipelines.spark.arrow import to_spark

NOT_MERCHANDISE = -1
"""The `item` of a product that is known, and left out of the catalog."""

_KEY, _ITEM = pl.col("key"), pl.col("item")


@dataclass(frozen=True)
class ProductKeys:
    """`ids` and `names` give each `key` its `item`, the product's row number in the catalog."""

    ids: pl.DataFrame
    names: pl.DataFrame
    zeros_matter: bool
    """Whether some ids of the catalog differ only in leading zeros, as 7 and 007 do."""

    @classmethod
    def of(cls, products: pl.DataFrame, left_out: pl.Series, names: pl.DataFrame) -> ProductKeys:
        """`names` has a `product_id` and a `product_name`. A product may have several."""
        placed = products.with_columns(item=pl.int_range(pl.len(), dtype=pl.Int32))
        gone = left_out.to_frame().with_columns(item=pl.lit(NOT_MERCHANDISE, pl.Int32))
        known = pl.concat(
            [placed.select("product_id", "parent_id", "available", "item"), gone], how="diagonal"
        )
        exact = known.select(key="product_id", item=_ITEM)
        bare = exact.with_columns(_KEY.str.strip_chars_start("0"))
        accented = exact.filter(_KEY.str.len_bytes() != _KEY.str.len_chars())
        spellings = [
            exact,
            bare.filter(_KEY.is_unique()),
            *(accented.with_columns(_KEY.str.normalize(form)) for form in ("NFC", "NFD")),
        ]
        ids = pl.concat(spellings).unique("key", keep="first")
        return cls(
            ids, _by_name(known.join(names, "product_id")), bare["key"].is_duplicated().any()
        )

    def find(self, ids: pl.Expr, names: pl.Expr | None = None) -> pl.Expr:
        """The `item`, or null. `names` are those of `name_key`."""
        written = ids if self.zeros_matter else ids.str.strip_chars_start("0")
        items = [
            key.replace_strict(lookup["key"], lookup["item"], default=None, return_dtype=pl.Int32)
            for key, lookup in ((written, self.ids), (names, self.names))
            if key is not None
        ]
        return pl.coalesce(items)

    def with_item(self, rows: DataFrame) -> DataFrame:
        """Add what `find` gives, to events with a `product_id` and perhaps a `product_name`."""
        id = F.col("product_id")
        if not self.zeros_matter:
            id = F.when(id.startswith("0"), F.ltrim(id, F.lit("0"))).otherwise(id)
        rows = _look_up(rows, id, self.ids, "item")
        if "product_name" not in rows.columns:
            return rows
        rows = _look_up(rows, name_key(F.col("product_name")), self.names, "named")
        return rows.withColumn("item", F.coalesce("item", "named"))


def name_key(name: Column) -> Column:
    return F.lower(F.regexp_replace(name, r"(?U)\s+", " "))


def name_keys() -> pl.Expr:
    """`name_key` of a polars column `product_name`."""
    return pl.col("product_name").str.replace_all(r"\s+", " ").str.to_lowercase()


def _by_name(named: pl.DataFrame) -> pl.DataFrame:
    """A name that unrelated products share means the one that is available, or else none."""
    named = named.drop_nulls("product_name").with_columns(
        key=name_keys(), family=pl.coalesce("parent_id", "product_id")
    )
    available = pl.col("available").fill_null(True)
    likeliest = named.filter(available | ~available.any().over(_KEY))
    clear = likeliest.filter(pl.col("family").n_unique().over(_KEY) == 1)
    parent_first = _ITEM.sort_by(pl.col("parent_id").is_not_null(), _ITEM).first()
    return clear.group_by(_KEY).agg(parent_first)


def _look_up(rows: DataFrame, text: Column, lookup: pl.DataFrame, name: str) -> DataFrame:
    # A join on 64-bit hashes is twice as fast as one on text. Among a million products, the
    # chance that any two collide is 3 in 100 million.
    hashed = to_spark(rows.sparkSession, lookup).select(
        F.xxhash64("key").alias("key"), F.col("item").alias(name)
    )
    keyed = rows.withColumn("key", F.xxhash64(text))
    return keyed.join(F.broadcast(hashed), "key", "left").drop("key")
