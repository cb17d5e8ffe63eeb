"""`personalize`: measure the methods, and write each customer's bundles by the best of them."""

from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

import polars as pl

from pipelines.config import Config, flatten, validate
from pipelines.errors import DataError
from pipelines.inputs.summary import counted
from pipelines.personal.config import MethodName
from pipelines.personal.history import History
from pipelines.personal.methods import Learner, Recipe
from pipelines.personal.scoring import as_rows, rank_customers, stores_best
from pipelines.personal.selection import Ranker
from pipelines.personal.trial import FEWEST_CUSTOMERS, TOP, Outcome, run_trial
from pipelines.progress import say
from pipelines.publishing.live import Live
from pipelines.stages.context import Context, Request
from pipelines.stages.inputs import accept_inputs
from pipelines.stages.personal_inputs import Prepared, prepare
from pipelines.warehouse.personal import PersonalTable
from pipelines.warehouse.retention import mark_started


class Personalized(NamedTuple):
    tracking_id: str
    method: str
    customers: int
    figures: dict[MethodName, dict[str, float]]
    """Empty if there was too little to measure on."""


def personalize(context: Context, request: Request, live: Live) -> Personalized:
    config, tracker = validate(request.given), context.tracker
    mark_started(context.warehouse, request.run_id)
    # Without the sources' settings, whose patterns may name customers.
    settings = config.personal.model_dump(exclude={"bundles", "interactions"})
    tracking_id = tracker.start(
        request.run_id, flatten({"personal": settings, "seed": config.seed}), {"kind": "personal"}
    )
    with context.stage("inputs", tracking_id):
        inputs, _ = accept_inputs(context, request, tracking_id)
    with inputs.kept:
        with context.stage("histories", tracking_id) as figures:
            prepared = prepare(context.spark, inputs, live, config)
            figures["bundles"] = len(prepared.bundles.table)
        with context.stage("measure", tracking_id) as figures:
            outcome = _measure(prepared, config, figures)
        with context.stage("rank", tracking_id) as figures:
            ranker = _fit(prepared, outcome.recipe, config)
            parts = rank_customers(prepared.activities, prepared.bundles, ranker)
            best, ids = stores_best(prepared.bundles, ranker), inputs.catalog["product_id"]
            rows = as_rows(best, parts, prepared.customers, prepared.bundles, ids)
            PersonalTable(context.warehouse).replace(
                (part.with_columns(run_id=pl.lit(request.run_id)) for part in rows),
                config.retention_days,
            )
            figures["customers"] = customers = sum(x["customer"].n_unique() for x in parts)
    tracker.tag(tracking_id, "method", outcome.recipe.name)
    tracker.finish(tracking_id, succeeded=True)
    return Personalized(tracking_id, outcome.recipe.name, customers, outcome.figures)


def _measure(prepared: Prepared, config: Config, figures: dict[str, float]) -> Outcome:
    learn = partial(_learner, prepared, config)
    if outcome := run_trial(prepared.sample, prepared.bundles, learn, config.personal, config.seed):
        for method, own in outcome.figures.items():
            figures |= {f"{method}.{name}_at_{TOP}": value for name, value in own.items()}
        figures["customers.measured"] = outcome.customers
        since = datetime.fromtimestamp(outcome.cutoff / 1000, UTC).date()
        dates = f" from {since} on" if prepared.is_dated else ", of those held out at random"
        say(f"on the bundles that {counted(outcome.customers, 'customer')} took{dates}")
        return outcome
    too_few = f"fewer than {2 * FEWEST_CUSTOMERS} customers came back for a new bundle"
    if (name := config.personal.method or "popular") == "blend":
        raise DataError(f"The blend cannot be fitted: {too_few}. Leave out personal.method.")
    say(f"nothing is measured, as {too_few}")
    return Outcome(Recipe(name), {}, 0, 0)


def _fit(prepared: Prepared, recipe: Recipe, config: Config) -> Ranker:
    """Again, now on the later carts too."""
    history = History.of(prepared.sample, prepared.bundles, config.personal.half_life_days)
    learner = _learner(prepared, config, history)
    return Ranker(learner.shortlist, learner.method(recipe), config.personal)


def _learner(prepared: Prepared, config: Config, history: History) -> Learner:
    return Learner(prepared.bundles, history, config.personal, config.seed, config.model.device)
