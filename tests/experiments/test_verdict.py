"""The statistics, on made-up customers. benchmarks/replay_experiments.py tries real ones."""

import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.experiments.design import Experiment
from pipelines.experiments.metrics import METRICS, REVENUE
from pipelines.experiments.results import Status
from pipelines.experiments.statistics import ALPHA, boundary, change, detectable, figures
from pipelines.experiments.sums import COLUMNS, Caps, Sums, uncapped_share
from pipelines.experiments.verdict import conclude
from pipelines.warehouse.records import now

TRIAL = Experiment.parse("trial", ["new:method=padded"], 0.01, now())
IS_NEW = pl.col("arm") == "new"


def customers(count=4000, uplift=0.0, noise=0.3):
    random, arms = np.random.default_rng(0), np.resize(["control", "new"], count)
    earlier = random.lognormal(3, 0.8, count)
    revenue = earlier * random.lognormal(0, noise, count) * (1 + uplift * (arms == "new"))
    return pl.DataFrame({"arm": arms, "revenue": revenue, "earlier": earlier, "bought": 1.0})


def summed(rows):
    rows = rows.with_columns(pl.lit(0.0).alias(x) for x in COLUMNS if x not in rows.columns)
    share = uncapped_share(len(rows))
    return Sums.by_arm(rows, Caps(*(rows[name].quantile(share) for name in Caps._fields)))


def verdict(rows, days=28, in_two_arms=0):
    return conclude(TRIAL, summed(rows), days, in_two_arms)


@pytest.mark.parametrize(("uplift", "word"), [(0.1, "more"), (-0.1, "less")])
def test_a_planted_change_is_found(uplift, word):
    sums = summed(rows := customers(uplift=uplift))
    found = change(REVENUE, sums["control"], sums["new"], boundary(28, 1))
    assert found.low < uplift < found.high
    assert re.match(rf"Verdict: new earns [\d.]+% {word} per customer", verdict(rows).sentence)


def test_earlier_spend_narrows_the_interval_and_the_promise_of_start():
    rows = customers().with_columns(arm=pl.lit("control"))
    known, strangers = (summed(x)["control"] for x in (rows, rows.with_columns(earlier=0.0)))
    assert detectable(known, 2, 28) < 0.5 * detectable(strangers, 2, 28)
    error = np.sqrt(strangers.covariance("revenue", "revenue") * 4 / 4000)
    plain = (boundary(28, 1) + 0.8416) * error / (strangers.total("revenue") / 4000)
    assert detectable(strangers, 2, 28) == pytest.approx(np.expm1(plain), rel=1e-3)


def test_a_few_huge_orders_neither_make_a_win_nor_hide_one():
    whales = (pl.int_range(pl.len()) < 10) * 1e5
    fake = customers().with_columns(pl.col("revenue") + whales * IS_NEW)
    hidden = customers(uplift=0.1).with_columns(pl.col("revenue") + whales * ~IS_NEW)
    assert verdict(fake).status == Status.OPEN
    assert re.search("new earns .* more", verdict(hidden).sentence)


@pytest.mark.parametrize("comparisons", [1, 4])
def test_a_year_of_daily_looks_at_every_arm_stays_within_five_percent(comparisons):
    days = np.arange(1, 366)
    walks = np.random.default_rng(0).normal(size=(2000, comparisons, 365)).cumsum(axis=2)
    crossed = np.abs(walks) / np.sqrt(days) > [boundary(day, comparisons) for day in days]
    assert 0.01 < crossed.any(axis=(1, 2)).mean() < ALPHA


def test_an_open_verdict_says_how_long():
    assert "about 4 more days" in verdict(customers(uplift=0.5), days=3).sentence
    assert "about 14 more days before" in verdict(customers(40)).sentence
    waits = [verdict(customers(uplift=x), days=7).sentence for x in (0.025, 0.035)]
    longer, shorter = (int(re.search(r"new needs about (\d+) more", x)[1]) for x in waits)
    assert longer > shorter
    assert "within 1% of the control" in verdict(customers(noise=0.02)).sentence


def test_a_broken_split_is_refused_with_its_cause():
    rows = customers(uplift=0.2)
    by_spend = rows.sort("earlier").with_columns(arm=rows["arm"].sort())
    for found, cause in (
        (verdict(rows.filter(~IS_NEW | (pl.int_range(4000) > 800))), "control 2,000, new 1,600"),
        (verdict(rows.filter(~IS_NEW), days=1), "control 2,000, new 0"),
        (verdict(rows, in_two_arms=40), "40 of 4,040 customers were in two arms"),
        (verdict(by_spend), "before they saw a bundle"),
    ):
        assert found.status == Status.REFUSED and cause in found.sentence
    assert verdict(rows, in_two_arms=1).status == Status.DIFFERENT


@settings(max_examples=25)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 3), st.integers(0, 3)), max_size=8))
def test_any_few_customers_give_finite_figures_and_no_win(few):
    rows = [("new" if is_new else "control", x, y) for is_new, x, y in [(False, 0, 0), *few]]
    frame = pl.DataFrame(rows, ["arm", "revenue", "earlier"], orient="row")
    sums = summed(frame.with_columns(orders=pl.col("revenue").sign(), views=1))
    assert conclude(TRIAL, sums, 28, 0).status == Status.OPEN
    for metric in METRICS:
        for figure in figures(metric, sums, 3).values():
            for value, low, high in filter(None, figure):
                assert np.isfinite([low, high]).all() and low <= value <= high
