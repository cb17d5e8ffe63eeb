"""Put the verdicts of experiments to the test, on the real customers and spend of a shop.

    python benchmarks/replay_experiments.py [--config complete_journey] [--splits 1000] [--arms 2]

A customer is exposed at their first event of the last four weeks. The read-back's own Spark job
gives each day's row per customer. Every split is an experiment of another name, with the product's
hash, sums and verdict.
"""

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable
from datetime import timedelta

import numpy as np
import polars as pl

from pipelines.config import read_file, validate
from pipelines.experiments.assignment import assign
from pipelines.experiments.customers import caps_of
from pipelines.experiments.design import CONTROL, Arm, Experiment
from pipelines.experiments.metrics import REVENUE
from pipelines.experiments.purchases import read_activity
from pipelines.experiments.read_back import customers_of
from pipelines.experiments.results import Status
from pipelines.experiments.statistics import boundary, change, detectable
from pipelines.experiments.sums import Caps, Sums, uncapped_share
from pipelines.experiments.verdict import conclude
from pipelines.inputs.window import Window
from pipelines.spark.arrow import Kept, to_polars
from pipelines.spark.session import spark_session
from pipelines.tables import PRODUCTS
from pipelines.warehouse.records import now

DAYS, TREATED = 28, "arm1"
IS_TREATED = pl.col("arm") == TREATED
Day = tuple[pl.DataFrame, Caps]
Split = tuple[Experiment, dict[str, str]]


def read_days(preset: str) -> list[Day]:
    days, config = [], validate(read_file(preset))
    with Kept() as kept:
        activity = read_activity(
            spark_session(True), config, None, PRODUCTS.schema.to_frame(), kept
        )
        first = activity.latest(DAYS).start
        for day in range(DAYS):
            customers = kept.add(customers_of(activity, Window(first, first + timedelta(day))))
            days.append((to_polars(customers), caps_of(customers)))
    print(f"{len(days[-1][0]):,} customers, {first} to {activity.days.end}")
    return days


def split(number: int, arms: int, ids: pl.Series) -> Split:
    others = [Arm(name=f"arm{n}") for n in range(1, arms)]
    experiment = Experiment(name=f"replay-{number}", arms=others, started=now())
    names = experiment.arm_names
    return experiment, {id: assign(experiment.name, names, id) for id in ids}


def placed(customers: pl.DataFrame, arm_of: dict[str, str]) -> pl.DataFrame:
    return customers.with_columns(arm=pl.Series([arm_of[id] for id in customers["customer_id"]]))


def no_difference(days: list[Day], splits: list[Split]) -> None:
    ever: Counter = Counter()
    for experiment, arm_of in splits:
        seen: set[str] = set()
        for day, (customers, caps) in enumerate(days, 1):
            sums = Sums.by_arm(placed(customers, arm_of), caps)
            seen.add(conclude(experiment, sums, day, 0).status)
            plain = "plain" not in seen and change(REVENUE, sums[CONTROL], sums[TREATED], 1.96)
            if plain and not plain.low <= 0 <= plain.high:
                seen.add("plain")
        ever.update(seen)
    print("A/A, read daily. Splits that on any day had:")
    for what, key in (
        ("a false verdict", Status.DIFFERENT),
        ("a false refusal", Status.REFUSED),
        ("a false win or loss by a plain 95% interval, for one arm", "plain"),
    ):
        print(f"  {what}: {ever[key] / len(splits):.1%}")


def planted(customers: pl.DataFrame, splits: list[Split], uplift: float) -> None:
    found, verdicts = [], 0
    for experiment, arm_of in splits:
        rows = placed(customers, arm_of).with_columns(pl.col("revenue") * (1 + uplift * IS_TREATED))
        sums = Sums.by_arm(rows, Caps(*(cap(rows[name]) for name in Caps._fields)))
        errors = boundary(DAYS, len(experiment.arms))
        found.append(change(REVENUE, sums[CONTROL], sums[TREATED], errors))
        verdicts += conclude(experiment, sums, DAYS, 0).status == Status.DIFFERENT
    value, low, high = np.array(found).T
    print(
        f"  {uplift:+.1%}: covered in {np.mean((low <= uplift) & (uplift <= high)):.1%}, mean "
        f"estimate {value.mean():+.1%}, a verdict in {verdicts / len(splits):.1%}"
    )


def cap(spend: pl.Series) -> float:
    """As `caps_of` finds it in Spark."""
    spend = spend.filter(spend > 0)
    return float(np.quantile(spend, uncapped_share(len(spend)), method="inverted_cdf"))


def broken(day: Day, splits: list[Split], fault: str, spoil: Callable) -> None:
    refused, random = 0, np.random.default_rng(0)
    for experiment, arm_of in splits:
        rows = spoil(placed(day[0], arm_of).with_columns(draw=random.random(len(day[0]))))
        sums = Sums.by_arm(rows.drop_nulls("arm"), day[1])
        verdict = conclude(experiment, sums, DAYS, rows["arm"].null_count())
        refused += verdict.status == Status.REFUSED
    print(f"  {fault}: refused in {refused / len(splits):.1%}")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="complete_journey")
    parser.add_argument("--splits", type=int, default=1000)
    parser.add_argument("--arms", type=int, default=2, help="with the control")
    args = parser.parse_args()
    days = read_days(args.config)
    customers, caps = last = days[-1]
    splits = [split(n, args.arms, customers["customer_id"]) for n in range(args.splits)]
    no_difference(days, splits)

    promised = detectable(Sums.by_arm(customers, caps)[CONTROL], args.arms, DAYS) or 0
    print(f"An uplift planted in one arm, on day {DAYS}. `start` says it detects {promised:.1%}:")
    for uplift in (0.02, 0.1, promised):
        planted(customers, splits, uplift)

    draw, earlier, arm = pl.col("draw"), pl.col("earlier"), pl.col("arm")
    is_heavy = earlier > earlier.median()
    by_spend = pl.when(is_heavy).then(pl.lit(TREATED)).otherwise(pl.lit(CONTROL))
    faults = {
        "an arm logs 30% too few": lambda x: x.filter(~IS_TREATED | (draw > 0.3)),
        "an arm logs 10% too few": lambda x: x.filter(~IS_TREATED | (draw > 0.1)),
        "1% are in two arms": lambda x: x.with_columns(pl.when(draw > 0.01).then(arm)),
        "30% are placed by their spend": lambda x: x.with_columns(
            arm=pl.when(draw < 0.3).then(by_spend).otherwise(arm)
        ),
    }
    print(f"A broken split, on day {DAYS}:")
    for fault, spoil in faults.items():
        broken(last, splits, fault, spoil)


if __name__ == "__main__":
    main()
