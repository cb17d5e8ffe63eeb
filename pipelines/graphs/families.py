"""Which products stand in for each other, beyond sharing a type."""

import numpy as np
import polars as pl
from graphframes import GraphFrame
from pyspark.sql import SparkSession

from pipelines.graphs.title_vectors import nearest, word_vectors
from pipelines.spark.arrow import to_polars, to_spark

# Cosines of titles, used only where types are absent. Colours and patterns of one article share
# few words, but they cost the same.
SAME_ARTICLE, ALIKE, ALIKE_AT_SAME_PRICE = 0.8, 0.7, 0.2
_NEIGHBOURS = 40
_SAME_PRICE_BAND, _STEADY_SHARE, _MANY_AT_ONE_PRICE = 0.3, 0.6, 8


def with_substitutes(
    spark: SparkSession, catalog: pl.DataFrame, listed: pl.DataFrame | None
) -> pl.DataFrame:
    """Add `family`, whose members all stand in for each other, and `substitutes`, a list.

    Only close ties make a family, since A like B and B like C does not make A like C.
    """
    inferred = _alike_without_type(catalog)
    ties = pl.concat(
        [
            catalog.select(src="product_id", dst="parent_id").drop_nulls(),
            inferred.filter("same_article").select(src="product_id", dst="similar_id"),
            _same_phrase(catalog.filter(pl.col("product_type").is_null())),
        ]
    )
    pairs = [
        frame.select("product_id", "similar_id")
        for frame in (inferred, listed)
        if frame is not None
    ]
    lists = (
        pl.concat(pairs)
        .group_by("product_id")
        .agg(substitutes=pl.col("similar_id").unique().sort())
    )
    return (
        catalog.join(_components(spark, ties), "product_id", "left", maintain_order="left")
        .with_columns(family=pl.coalesce("family", "product_id"))
        .join(lists, "product_id", "left", maintain_order="left")
    )


def _components(spark: SparkSession, ties: pl.DataFrame) -> pl.DataFrame:
    """Each tied id with the least id that it is connected to."""
    if ties.is_empty():
        return ties.select(product_id="src", family="dst")
    ids = pl.concat([ties["src"], ties["dst"]]).unique().sort()
    edges = to_spark(
        spark, ties.select(pl.all().map_batches(ids.search_sorted).cast(pl.Int64))
    ).coalesce(1)
    graph = GraphFrame(spark.range(len(ids), numPartitions=1), edges)
    # Families are small and shallow, so Pregel settles them in a few steps, with no checkpoints.
    components = graph.connectedComponents(algorithm="graphx")
    found = to_polars(components)
    components.unpersist()
    return pl.DataFrame({"product_id": ids[found["id"]], "family": ids[found["component"]]})


def _alike_without_type(catalog: pl.DataFrame) -> pl.DataFrame:
    """Pairs with like titles, of which the first has no type."""
    untyped = catalog["product_type"].is_null()
    products = catalog.filter(
        untyped.to_frame().select(pl.first().any().over(catalog["graph"])).to_series()
    )
    schema = {"product_id": pl.String, "similar_id": pl.String, "same_article": pl.Boolean}
    if products.is_empty():
        return pl.DataFrame(schema=schema)
    wanted = np.flatnonzero(products["product_type"].is_null())
    found = nearest(products, word_vectors(products, within=("graph",)), wanted, _NEIGHBOURS)
    first, second = (products[rows] for rows in (wanted[found.row_of_entry()], found.columns))
    cosine, ratio = pl.Series(found.values), first["price"] / second["price"]
    same_price = ratio.is_between(0.98, 1 / 0.98)
    pairs = pl.DataFrame(
        [
            first["product_id"],
            second["product_id"],
            (cosine >= SAME_ARTICLE) & same_price.fill_null(False),
        ],
        schema,
    )
    return pairs.filter((cosine >= ALIKE) | (cosine >= ALIKE_AT_SAME_PRICE) & same_price)


def _same_phrase(untyped: pl.DataFrame) -> pl.DataFrame:
    """Tie together the products whose titles name one article, such as "hot water bottle".

    A pair of words names an article if most of its products cost about the same, or many exactly
    the same. One that names a pattern, such as "red polkadot", comes at every price.
    """
    word, price, group = pl.element(), pl.col("price").log(), ("graph", "phrase")
    words = pl.col("title").str.to_lowercase().str.extract_all(r"\w+")
    is_word = word.str.contains(r"^\D{3,}$")
    pairs = pl.when(is_word & is_word.shift(-1)).then(word + " " + word.shift(-1))
    is_steady = pl.col("typical") & (pl.col("size") >= 4) & (pl.col("steady") >= _STEADY_SHARE)
    return (
        untyped.select("graph", "product_id", "price", phrase=words.list.eval(pairs).list.unique())
        .explode("phrase")
        .drop_nulls()
        .with_columns(typical=(price - price.median().over(group)).abs() <= _SAME_PRICE_BAND)
        .with_columns(size=pl.len().over(group), steady=pl.col("typical").mean().over(group))
        .filter(is_steady | (pl.len().over(*group, "price") >= _MANY_AT_ONE_PRICE))
        .sort(pl.col("size") * pl.col("steady") ** 2, "phrase", descending=True)
        .unique("product_id", keep="first")
        .select(src="product_id", dst=pl.col("product_id").min().over(group))
    )
