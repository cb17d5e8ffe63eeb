"""From one graph's candidates to its rows of `reserves`."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from pipelines.graphs.padded import PaddedGraph
from pipelines.ranking.candidates import Candidates, Origin
from pipelines.ranking.evidence import Evidence
from pipelines.ranking.method import Method

_ORIGIN_NAMES = pl.Series([origin.name.lower() for origin in Origin])


def blocks(size: int) -> list[np.ndarray]:
    """A graph's drivers, cut by its size alone, so that scores are the same on any cluster."""
    step = int(np.clip(size // 8, 128, 4096))
    return [np.arange(start, min(start + step, size)) for start in range(0, size, step)]


def reserves(
    graph: PaddedGraph, drivers: list[np.ndarray], method: Method
) -> Iterator[pl.DataFrame]:
    """Score each block of `drivers`."""
    evidence = Evidence(graph)
    for block in drivers:
        found, scores = method.rank(evidence, block)
        if len(found.driver):
            best = _best(found, scores, graph, method.ranking.reserves)
            yield _describe(found.where(best), scores[best], evidence)


def _best(found: Candidates, scores: np.ndarray, graph: PaddedGraph, count: int) -> np.ndarray:
    """The rows to keep: each type's best two first, so that a bundle can be refilled."""
    ranked = pl.DataFrame(
        {"driver": found.driver, "type": graph.nodes.type[found.product], "score": scores}
    )
    place = pl.int_range(pl.len())
    return (
        ranked.with_row_index()
        .sort("score", descending=True, maintain_order=True)
        .sort(place.over("driver", "type") >= 2, maintain_order=True)
        .filter(place.over("driver") < count)["index"]
        .sort()
        .to_numpy()
    )


def _describe(found: Candidates, scores: np.ndarray, evidence: Evidence) -> pl.DataFrame:
    """Name each pair, and say what it rests on."""
    own, ids, driver, product = (
        evidence.graph.own,
        evidence.graph.products["product_id"],
        found.driver,
        found.product,
    )
    observed = found.rates[:, Origin.CO_CART] > 0
    strongest = (found.rates * evidence.blend.mix[driver]).argmax(axis=1)
    origin = np.where(observed, Origin.CO_CART, strongest)
    expected = np.full(len(origin), np.nan, np.float32)
    for level, after in evidence.after.items():
        np.multiply(after[driver], own.share[product], out=expected, where=origin == level)
    lift = found.rates[np.arange(len(origin)), origin] / np.where(expected > 0, expected, np.nan)
    lender = pl.Series(np.where(origin == Origin.SIMILAR, found.lender, -1)).replace(-1, None)
    counts = {
        name: pl.Series(own.of_edges(f"target_{name}", driver, product))
        .cast(pl.Int32)
        .replace(0, None)
        for name in ("carts", "customers")
    }
    return pl.DataFrame(
        {
            "graph": evidence.graph.products["graph"].gather(driver),
            "driver_id": ids.gather(driver),
            "product_id": ids.gather(product),
            "score": scores.astype(np.float64),
            "origin": _ORIGIN_NAMES.gather(origin),
            "via_id": ids.gather(lender),
            **counts,
            "lift": pl.Series(lift, dtype=pl.Float32, nan_to_null=True),
        }
    )
