"""Each driver's best candidates, and what each rests on."""

import numpy as np
import polars as pl

from pipelines.graphs.kinds import Kind
from pipelines.graphs.title_vectors import cosines
from pipelines.ranking.candidates import Pairs, best
from pipelines.ranking.estimates import Estimates
from pipelines.ranking.method import Method
from pipelines.ranking.pooled_counts import Counts

_MATCHING_TITLES = 0.25
_WORTH_CITING = 1.2
_LEAST_WEIGHT = 0.5
"""An edge that weighs less rests on wholesale orders, or has lapsed, and is no evidence."""


def reserves(estimates: Estimates, drivers: np.ndarray, method: Method) -> pl.DataFrame:
    """Rows of `reserves`, with `driver`, `product` and `via` as row numbers in place of ids."""
    pairs, scores = method.rank(estimates, drivers)
    types, count = (
        estimates.graph.catalog.pools.substitutes.of[pairs.product],
        method.ranking.reserves,
    )
    # Each type's best two go first, so that a bundle can be refilled.
    merit = scores.astype(np.float64)
    merit[best(pairs.driver, types, merit, 2, count)] += np.ptp(merit) + 1 if len(merit) else 0
    kept = best(pairs.driver, types, merit, count, count)
    pairs = pairs.where(kept)
    table = pl.DataFrame({**pairs._asdict(), "score": scores[kept]})
    return table.hstack(_evidence(estimates, pairs, method))


def _evidence(estimates: Estimates, pairs: Pairs, method: Method) -> pl.DataFrame:
    """The pair's own edge, or else the first of the method's kinds that speaks for it."""
    kinds = list(dict.fromkeys([Kind.CO_CART, *method.reads]))
    names = [*map(_origin, kinds), method.otherwise]
    origin, via = np.full((2, len(pairs.driver)), -1, np.int32)
    lift, habit_lift = np.full((2, len(origin)), np.nan, np.float32)
    for number, kind in enumerate(kinds):
        rows = np.flatnonzero(origin < 0)
        if kind == Kind.TITLES:
            closeness = cosines(estimates.graph.catalog.words, *pairs.where(rows))
            origin[rows[closeness >= _MATCHING_TITLES]] = number
            continue
        counts = estimates.level(kind).counts(pairs.where(rows))
        enough = np.maximum(_LEAST_WEIGHT, _WORTH_CITING * counts.chance * (kind != Kind.CO_CART))
        speaks = (counts.customers > (0 if kind == Kind.SIMILAR else 1)) & (
            counts.followed >= enough
        )
        rows, counts = rows[speaks], Counts(*(column[speaks] for column in counts))
        origin[rows], lift[rows] = number, counts.followed / counts.chance.clip(min=1e-9)
        # Where customers have one cart, habit is chance over again, and says nothing more.
        habit = counts.habit + counts.chance_without_edge
        is_known = (habit >= 0.5) & (np.abs(habit - counts.chance) > 0.05 * counts.chance)
        habit_lift[rows[is_known]] = counts.followed[is_known] / habit[is_known]
        via[rows] = counts.source if kind == Kind.SIMILAR else -1
    own, is_own = estimates.level(Kind.CO_CART).counts(pairs), origin == 0
    return pl.DataFrame(
        {
            "via": via,
            "carts": own.carts * is_own,
            "customers": own.customers * is_own,
            "lift": lift,
            "habit_lift": habit_lift,
        },
        nan_to_null=True,
    ).with_columns(
        pl.col("via").replace(-1, None),
        pl.col("carts", "customers").round().cast(pl.Int32).replace(0, None),
        origin=pl.Series(names, dtype=pl.Enum([*dict.fromkeys(names)])).gather(origin),
    )


def _origin(kind: Kind) -> str:
    return {Kind.ARTICLE_PAIR: "article", Kind.CATEGORY: "taste"}.get(kind, kind.value)
