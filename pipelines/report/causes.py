"""Why a product is never offered, why a slot is filled, and why a bundle changed, in words."""

from functools import cache
from typing import Any

import polars as pl

from pipelines.bundles import wording
from pipelines.bundles.rules.model import Rules, objections
from pipelines.publishing.live import OFFERS, Live
from pipelines.report.figures import Since

_PAIR = ["driver_id", "product_id"]
_DRIVERS_AT_ONCE = 125_000


def with_status(live: Live) -> pl.DataFrame:
    """The catalog with `why_none` (no bundle), and why a product is `barred` or `withheld`."""
    products = live.products
    everywhere = [
        rule
        for rule in live.rules.active("block", live.day)
        if not rule.driver_id and not rule.category
    ]
    rows = pl.int_range(len(products), eager=True)
    pairs = pl.DataFrame({"driver": rows, "product": rows})
    block = objections(pairs, products, Rules(sheet=everywhere, blocks=live.rules.blocks), live.day)
    withheld = {kind: wording.withheld(kind) for kind in products["withheld"].drop_nulls().unique()}
    return products.with_columns(
        barred=pl.coalesce(
            "kept out by " + block, pl.when(~pl.col("available")).then(pl.lit("unavailable"))
        ),
        withheld=pl.col("withheld").replace(withheld),
    ).join(live.reasons().rename({"reason": "why_none"}), "product_id", "left")


def with_evidence(live: Live, bundles: pl.DataFrame) -> pl.DataFrame:
    """`bundles` with a sentence of `evidence`, which for a pin names its rule."""
    names = wording.Names(live.products)
    name, driver = cache(names), cache(names.row)
    pins = _offers(live, bundles.filter(source="pinned")).select(*_PAIR, "rule")
    slots = bundles.join(pins, _PAIR, "left", maintain_order="left").iter_rows(named=True)
    said = [wording.evidence(x, name, driver(x["driver_id"])) for x in slots]
    return bundles.with_columns(evidence=pl.Series(said, dtype=pl.String))


def explained_changes(live: Live, since: Since | None, slots: pl.DataFrame) -> list[dict[str, Any]]:
    """Each changed bundle's `driver`, and the ids `removed` and `added`, each with its cause."""
    if not since or since.changed is None:
        return []
    name = cache(wording.Names(live.products))
    lost = since.changed.select("driver_id", product_id="removed").explode("product_id")
    verdicts = {
        (offer["driver_id"], offer["product_id"]): wording.verdict(offer, name)
        for offer in _offers(live, lost.drop_nulls()).iter_rows(named=True)
    }
    pinned = slots.filter(source="pinned").select(*_PAIR, "evidence")
    pins = {(driver, id): evidence for driver, id, evidence in pinned.rows()}
    rebuilt = {
        name for name, run in live.publish.live.items() if since.publish.live.get(name) != run
    }
    renewed = set(slots.filter(pl.col("category").is_in(rebuilt))["driver_id"])

    def cause_of_loss(driver: str, id: str) -> str:
        unlisted = (
            "not a candidate of this build"
            if driver in renewed
            else "no longer pinned or a candidate"
        )
        return verdicts.get((driver, id), unlisted)

    def cause_of_gain(driver: str, id: str) -> str:
        ranked = (
            "chosen by this build"
            if driver in renewed
            else "the best reserve under today's rules and stock"
        )
        return pins.get((driver, id), ranked)

    return [
        {
            "driver": driver,
            "removed": [(id, cause_of_loss(driver, id)) for id in removed],
            "added": [(id, cause_of_gain(driver, id)) for id in added],
        }
        for driver, removed, added in since.changed.select("driver_id", "removed", "added").rows()
    ]


def _offers(live: Live, pairs: pl.DataFrame) -> pl.DataFrame:
    """What the selection made of these pairs. Only some drivers' reserves are held at a time."""
    drivers = pairs["driver_id"].unique().to_list()
    starts = range(0, len(drivers), _DRIVERS_AT_ONCE)
    parts = (live.offers(driver_id=drivers[start : start + _DRIVERS_AT_ONCE]) for start in starts)
    found = [part.join(pairs, _PAIR, "semi") for part in parts]
    return pl.concat([OFFERS.to_frame(), *found], how="diagonal_relaxed")
