"""Products as TF-IDF vectors of their words, and each product's nearest neighbours among them."""

import numpy as np
import polars as pl

from pipelines.graphs.sparse_rows import Rows, keep_best
from seal.jit import kernel

REACH = 48
"""A word links a product to this many on each side of it in the word's list, so the search is
linear in the size of a category. Lists are sorted by brand and title: the closest are in reach."""


def word_vectors(products: pl.DataFrame, *attributes: str, within: tuple[str, ...] = ()) -> Rows:
    """Unit vectors over the words of titles, with each of `attributes` as one more word.

    Words are weighted by their rarity. Products that differ in a column of `within` share no word.
    """
    words = pl.col("title").fill_null("").str.to_lowercase().str.extract_all(r"\w+")
    tags = (f"{name}=" + pl.col(name) for name in attributes)
    row = pl.col("index").cast(pl.Int32)
    entries = (
        products.with_row_index()
        .select(
            row=row,
            group=row.min().over(within) if within else 0,
            word=pl.concat_list(
                words.list.eval(singular(pl.element())).list.unique(maintain_order=True), *tags
            ),
        )
        .explode("word")
        .drop_nulls()
        .with_columns(pl.col("word").rank("dense"))
        .select(
            "row",
            word=(pl.col("group").cast(pl.Int64) * 2**32 + pl.col("word")).rank("dense") - 1,
            value=(1 + len(products) / pl.len().over("word")).log(),
        )
    )
    rows, word, value = (column.to_numpy() for column in entries)
    return Rows.of(rows, word, value / np.sqrt(np.bincount(rows, value**2))[rows], len(products))


def singular(word: pl.Expr) -> pl.Expr:
    return pl.when(word.str.len_bytes() > 3).then(word.str.strip_suffix("s")).otherwise(word)


def nearest(
    products: pl.DataFrame,
    vectors: Rows,
    wanted: np.ndarray,
    count: int,
    groups: np.ndarray | None = None,
) -> Rows:
    """For each `wanted` product, the `count` closest others and their cosines, closest first.

    With `groups`, those of its own group are left out.
    """
    ranked = products.select(pl.arg_sort_by("brand", "title", "product_id"))
    order = ranked.to_series().to_numpy().astype(np.int32)
    place = np.argsort(order).astype(np.int32)
    places = place[vectors.row_of_entry()]
    by_place = np.argsort(places, kind="stable")
    words = vectors.columns.max(initial=0) + 1
    lists = Rows.of(vectors.columns[by_place], places[by_place], vectors.values[by_place], words)
    by_place_groups = np.arange(len(order), dtype=np.int32) if groups is None else groups[order]
    offsets, found, cosines = _nearest(vectors, lists, place, wanted, count, by_place_groups)
    return Rows(offsets, order[found], cosines.clip(max=1))


@kernel
def _nearest(
    vectors: Rows, lists: Rows, place: np.ndarray, wanted: np.ndarray, count: int, group: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sums, touched = np.zeros(len(place), np.float32), np.empty(len(place), np.int32)
    offsets = np.zeros(len(wanted) + 1, np.int64)
    best = np.empty(len(wanted) * count, np.int32)
    cosines = np.empty(len(best), np.float32)
    for i, product in enumerate(wanted):
        found, own = 0, group[place[product]]
        for entry in range(vectors.offsets[product], vectors.offsets[product + 1]):
            word = vectors.columns[entry]
            low, high = lists.offsets[word], lists.offsets[word + 1]
            at = low + np.searchsorted(lists.columns[low:high], place[product])
            for j in range(max(low, at - REACH), min(high, at + REACH + 1)):
                other = lists.columns[j]
                if group[other] != own:
                    touched[found] = other
                    found += sums[other] == 0
                    sums[other] += vectors.values[entry] * lists.values[j]
        start, held = offsets[i], 0
        for other in touched[:found]:
            held = keep_best(best, cosines, start, held, count, other, sums[other])
            sums[other] = 0
        offsets[i + 1] = start + held
    return offsets, best[: offsets[-1]], cosines[: offsets[-1]]


@kernel
def cosines(vectors: Rows, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The cosine of each pair of products."""
    out = np.zeros(len(first), np.float32)
    for i in range(len(out)):
        for a in range(vectors.offsets[first[i]], vectors.offsets[first[i] + 1]):
            for b in range(vectors.offsets[second[i]], vectors.offsets[second[i] + 1]):
                if vectors.columns[a] == vectors.columns[b]:
                    out[i] += vectors.values[a] * vectors.values[b]
    return out
