"""What `personalize` starts from: the bundles, the customers, and their activity."""

from typing import NamedTuple

import polars as pl
from pyspark.sql import DataFrame, SparkSession

from pipelines.config import Config
from pipelines.errors import DataError
from pipelines.inputs.load import Inputs
from pipelines.inputs.summary import counted
from pipelines.personal import activity
from pipelines.personal.bundles import Bundles, of_drivers, of_kits, wholly_within
from pipelines.personal.sources import read_customers, read_interactions, read_kits
from pipelines.progress import say
from pipelines.publishing.live import Live
from pipelines.site.shelf import Shelf
from pipelines.site.snapshot import Terms
from pipelines.stages import cutoffs
from pipelines.warehouse.forgotten import Forgotten


class Prepared(NamedTuple):
    bundles: Bundles
    customers: pl.DataFrame
    activities: DataFrame
    """Objects, kept on the executors for as long as the inputs are."""
    sample: activity.Activity
    is_dated: bool


def prepare(spark: SparkSession, inputs: Inputs, live: Live, config: Config) -> Prepared:
    own, blocks, interactions = config.personal, inputs.events, None
    bundles = _on_offer(spark, inputs.catalog, live, config)
    timeline = cutoffs.timeline(inputs.summary, config, with_labels=False)
    is_dated = timeline.is_dated
    if own.interactions.path:
        interactions = read_interactions(spark, own.interactions, config, not own.bundles.path)
        blocks = activity.with_interactions(blocks, interactions, bundles, timeline)
        kept, rows = blocks.size - inputs.events.size, counted(interactions.count(), "row")
        say(f"Interactions: kept {kept:,} of {rows}, those of a bundle on offer and in the window")
        if not (is_dated := is_dated and "event_time" in interactions.columns):
            say("without dates, interactions are held out at random, which flatters the figures")
    customers = read_customers(inputs.lines, interactions, config)
    customers = customers.filter(~Forgotten.of(live.warehouse).among(customers["customer_id"]))
    to_find = None if own.interactions.path else bundles
    plan = activity.Plan(customers["customer"], to_find, timeline, inputs.events.size, config.carts)
    shared = spark.sparkContext.broadcast(plan)
    inputs.kept.callback(shared.destroy)
    activities = inputs.kept.add(activity.by_task(blocks, shared))
    sample = activity.sample(activities, own.max_lines / blocks.size)
    if not len(sample.takes):
        raise DataError(_nothing_taken(config))
    return Prepared(bundles, customers, activities, sample, is_dated)


def _on_offer(spark: SparkSession, catalog: pl.DataFrame, live: Live, config: Config) -> Bundles:
    shelf, kits = (
        Shelf(live.products, Terms(day=live.day, rules=live.rules)),
        config.personal.bundles,
    )
    if kits.path:
        listing = of_kits(read_kits(spark, kits, config), catalog)
    else:
        listing = of_drivers(live.bundles().filter(~pl.col("driver_id").is_in(shelf.withheld)))
    kinds, in_stock = set(shelf.restricted.values()), catalog.filter("available")["product_id"]
    kept = wholly_within(listing, [id for id in in_stock if shelf.offers(id, kinds)])
    if len(left_out := listing.join(kept, "bundle_id", "anti")["bundle_id"]):
        say(
            f"left out {counted(len(left_out), 'bundle')}, such as {left_out.min()!r}, with a "
            "product that is blocked, out of stock or not in the last build's catalog"
        )
    if not len(kept):
        raise DataError(
            f"None of the bundles in {kits.path or live.warehouse.uri} can be offered. "
            "Check that their product ids are the catalog's, and run `gotogether build`."
        )
    return Bundles.of(kept, catalog, shelf.restricted)


def _nothing_taken(config: Config) -> str:
    if path := config.personal.interactions.path:
        return (
            f"{path} has no row with a customer, a bundle on offer and a date in the events' "
            "window. Its bundle ids must be those of --bundles, or else the ids of drivers."
        )
    return (
        "No customer with an id had two products of a bundle in one cart, so there is nothing to "
        "learn from. Say who took which bundle with --interactions PATH."
    )
