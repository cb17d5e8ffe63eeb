"""Why a driver has no bundle."""

import polars as pl

from pipelines.bundles.config import BundleConfig
from pipelines.bundles.filters import Verdict

_DROPPED = {
    Verdict.RULE: "rules or blocks drop its candidates",
    Verdict.UNAVAILABLE: "its candidates are unavailable",
    Verdict.SUBSTITUTE: "its candidates are its own variants or substitutes",
    Verdict.WITHHELD: "its candidates are withheld from all bundles",
    Verdict.RESTRICTED: "its candidates are restricted goods",
    Verdict.MISFIT: "its candidates are made for other models",
    Verdict.PRICE: "its candidates cost too much beside it (bundles.max_price_ratio)",
    Verdict.OTHER_CATEGORY: "its candidates are in other categories (bundles.within_category)",
    Verdict.LOW_SCORE: "no candidate scores high enough to be worth a slot (bundles.min_score)",
}


def why_empty(
    drivers: pl.Series, offers: pl.DataFrame, products: pl.DataFrame, config: BundleConfig
) -> pl.DataFrame:
    """The `product_id` and `reason` of each of `drivers` for which `offers` show nothing.

    Where there were candidates, the reason is the verdict that most of them got.
    """
    filled = offers.drop_nulls("rank").select(product_id="driver_id")
    commonest = (
        offers.group_by("verdict", product_id="driver_id")
        .len()
        .sort("len", "verdict")
        .unique("product_id", keep="last")
        .select("product_id", dropped=pl.col("verdict").replace_strict(_DROPPED, default=None))
    )
    return (
        products.select("product_id", lack=_lack_of_candidates(config))
        .filter(pl.col("product_id").is_in(drivers.implode()))
        .join(filled, "product_id", "anti")
        .join(commonest, "product_id", "left")
        .select("product_id", reason=pl.coalesce("dropped", "lack"))
    )


def _lack_of_candidates(config: BundleConfig) -> pl.Expr:
    """For each product of a catalog, the first cause that would leave it without candidates."""
    place = "its category" if config.within_category else "the catalog"

    def in_reach(total: pl.Expr, *alike: str) -> pl.Expr:
        groups = ["graph", *alike] if config.within_category else list(alike)
        return total.over(groups) if groups else total

    on_offer = pl.col("available") & pl.col("withheld").is_null()
    offered, carts = in_reach(on_offer.sum()), pl.col("carts")
    price = pl.col("price")
    least, second = (
        in_reach(price.fill_null(0).filter(on_offer).bottom_k(count).max()) for count in (1, 2)
    )
    cheapest_other = pl.when(on_offer & (price == least)).then(second).otherwise(least)
    causes = {
        f"it is the only product in {place}": in_reach(pl.len()) == 1,
        f"nothing else in {place} can be offered": offered == on_offer.cast(pl.UInt32),
        f"everything on offer in {place} is of its own type": pl.col("product_type").is_not_null()
        & (offered == in_reach(on_offer.sum(), "product_type")),
        f"everything in {place} costs too much beside it (bundles.max_price_ratio)": cheapest_other
        > config.max_price_ratio * price,
        "nothing in its category has sold": carts.max().over("category") == 0,
        "it has not sold, and nothing like it has a go-together": carts == 0,
    }
    last = "too few customers bought it, or products like it, with anything else"
    return pl.coalesce(
        *(pl.when(x).then(pl.lit(cause)) for cause, x in causes.items()), pl.lit(last)
    )
