"""Pools of like products, whose carts are counted together so that rare ones can borrow."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pipelines.graphs.title_vectors import singular

# Where the catalog names no brand, the title's first word is the best guess.
BRAND = pl.coalesce("brand", pl.col("title").str.extract(r"(\w+)")).str.to_lowercase()

# "Tuna in Water" and "Blazer - Dark Blue" name their article before the qualifier.
_QUALIFIER = r"(.{6,}?)(,| with | in | for | - | \| | \().*"
_COMMON_IN_TYPE = 6


class Pool(NamedTuple):
    """A division of the catalog into groups, numbered in the order of their first products."""

    of: np.ndarray
    """Each product's group."""
    first: np.ndarray
    """Each group's first product."""

    @classmethod
    def by(cls, products: pl.DataFrame, *keys: str | pl.Expr) -> Pool:
        firsts = products.with_row_index().select(pl.min("index").over(*keys)).to_series()
        first, of = np.unique(firsts.to_numpy(), return_inverse=True)
        return cls(of.astype(np.int32), first.astype(np.int32))

    @property
    def size(self) -> int:
        return len(self.first)

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.of, values, self.size).astype(np.float32)


class Pools(NamedTuple):
    """From the finest to the coarsest. No pool spans two graphs, except the last two."""

    product: Pool
    article: Pool
    """One type and one head word: all the mustards among the condiments."""
    brand: Pool
    """One type and one brand."""
    type: Pool
    category: Pool
    """One subcategory, if the catalog has them."""
    graph: Pool
    substitutes: Pool
    """One type, or one family among products without a type."""

    name: Pool
    """One head word and one word before it, in any type: "hamburger buns" in two aisles."""

    @classmethod
    def of(cls, products: pl.DataFrame) -> Pools:
        untyped = pl.when(pl.col("product_type").is_null()).then("family")
        rows = products.select(
            "graph", "category", "subcategory", "product_type", untyped=untyped, brand=BRAND
        ).hstack(head_words(products))
        rows = rows.with_columns(
            pl.col("head").fill_null(products["family"]),
            nameless=pl.when(head="").then(pl.int_range(pl.len())),
        )
        itself = np.arange(len(rows), dtype=np.int32)
        return cls(
            product=Pool(itself, itself),
            article=Pool.by(rows, "graph", "product_type", "head"),
            brand=Pool.by(rows, "graph", "product_type", "brand"),
            type=Pool.by(rows, "graph", "product_type", "untyped"),
            category=Pool.by(rows, "category", "subcategory"),
            graph=Pool.by(rows, "graph"),
            substitutes=Pool.by(rows, "product_type", "untyped"),
            name=Pool.by(rows, "head", "modifier", "nameless"),
        )


def head_words(products: pl.DataFrame) -> pl.DataFrame:
    """`head`, the word of each title that says what the product is, and the `modifier` before it.

    The head comes late, is common in the product's type, and is rare in other types, unlike a
    colour or "organic". Without such a word it is "", or null if there is no type either.
    """
    title = pl.col("title").str.to_lowercase().str.replace(_QUALIFIER, "$1")
    words = title.str.extract_all(r"\w+").list.eval(
        singular(pl.element()).filter(pl.element().str.contains(r"^\D{3,}$"))
    )
    in_type = pl.len().over("product_type", "word")
    merit = (
        in_type.clip(upper_bound=_COMMON_IN_TYPE).log()
        + 0.4 * (in_type / pl.len().over("word")).log()
        - 0.9 * pl.col("from_end")
    )
    heads = (
        products.select("product_type", word=words.list.reverse().list.head(4))
        .with_row_index()
        .with_columns(
            from_end=pl.int_ranges(pl.col("word").list.len()),
            modifier=pl.col("word").list.shift(-1),
        )
        .explode("word", "from_end", "modifier")
        .drop_nulls("word")
        .with_columns(merit=merit, in_type=in_type)
        .filter(pl.col("in_type") > 1)
        .group_by("index")
        .agg(pl.col("word", "modifier").get(pl.col("merit").arg_max()))
    )
    only_type = pl.when(pl.col("product_type").is_not_null()).then(pl.lit(""))
    rows = products.select("product_type").with_row_index()
    return rows.join(heads, "index", "left", maintain_order="left").select(
        "modifier", head=pl.coalesce("word", only_type)
    )
