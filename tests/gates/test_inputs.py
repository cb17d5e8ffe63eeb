from datetime import date, timedelta

import numpy as np
import pytest

from pipelines.gates.config import GateConfig
from pipelines.gates.inputs import check_inputs
from pipelines.inputs.cart_shape import CartShape
from pipelines.inputs.summary import InputSummary

FRIDAY = date(2030, 11, 15)
# A shop that closes at weekends, and whose days often halve or double.
DAYS = {
    day: int(rows)
    for n, rows in enumerate(np.random.default_rng(0).lognormal(7, 0.6, 500))
    if (day := date(2029, 10, 1) + timedelta(n)).isoweekday() < 6
}


def summary(end=FRIDAY, scale=1, without=(), dropped=None, products=1000, window_end=None):
    window_end = window_end or end
    start = window_end - timedelta(364)
    days = {
        day: int(rows * scale)
        for day, rows in DAYS.items()
        if start <= day <= end and day not in without and scale
    }
    kept, dropped = sum(days.values()), dropped or {}
    flags = {"ordered": True, "has_views": False, "synthetic": False, "categories": 1}
    return InputSummary(
        rows=kept + sum(dropped.values()), kept=kept, dropped=dropped, rows_per_day=days,
        window_start=start, window_end=window_end, products=products, **flags,
    )  # fmt: skip


def span(first, days):
    return [first + timedelta(n) for n in range(days)]


def failed(now, accepted, as_of=None, force=False, **settings):
    report = check_inputs(now, accepted, as_of, GateConfig(**settings), force)
    return [outcome.check.name for outcome in report.failures]


YESTERDAY = summary(FRIDAY - timedelta(1))


@pytest.mark.parametrize(
    ("now", "check"),
    [
        (summary(scale=0.5), "volume"),
        (summary(scale=2), "volume"),
        (summary(FRIDAY - timedelta(7)), "stale_feed"),
        (summary(without=span(date(2030, 6, 3), 4)), "missing_days"),
        (summary(dropped={"no_id": 60_000}), "null_ids"),
        (summary(dropped={"unknown_product": 60_000}), "unknown_products"),
        (summary(products=700), "catalog_size"),
    ],
)
def test_a_bad_feed_fails_the_check_that_names_it_unless_forced(now, check):
    assert failed(now, YESTERDAY) == [check]
    forced = check_inputs(now, YESTERDAY, None, GateConfig(), force=True)
    assert not forced.failures
    assert f"FORCED  inputs: {check}" in forced.text()


def test_nothing_forces_an_empty_feed():
    assert failed(summary(scale=0), YESTERDAY, force=True) == ["empty_feed"]


def test_an_old_feed_is_stale_only_against_an_explicit_date():
    as_of = FRIDAY + timedelta(5)
    assert failed(summary(window_end=as_of), YESTERDAY, as_of) == ["stale_feed"]
    assert failed(summary(), YESTERDAY) == []


def test_every_night_of_an_ordinary_week_passes():
    for day in span(FRIDAY, 7):
        assert failed(summary(day), summary(day - timedelta(1)), as_of=day) == []


def test_a_closure_passes_once_it_is_configured_or_accepted():
    shut, reopened = span(date(2030, 12, 24), 11), date(2031, 1, 6)
    before, after = summary(date(2030, 12, 23)), summary(reopened, without=shut)
    assert failed(after, before) == ["missing_days"]
    for closure in ("12-24..01-03", "2030-12-24..2031-01-03"):
        assert failed(after, before, closures=[closure]) == []
    assert failed(summary(reopened + timedelta(1), without=shut), after) == []


def test_a_backfill_is_compared_on_its_own_days():
    as_of = FRIDAY - timedelta(200)
    assert failed(summary(as_of), YESTERDAY, as_of) == []


def every_day(end, last_rows=300):
    days = dict.fromkeys(span(end - timedelta(40), 40), 300) | {end: last_rows}
    return summary(end).model_copy(update={"rows_per_day": days})


def test_closed_weekdays_are_the_shops_own():
    monday = FRIDAY + timedelta(3)
    assert failed(summary(), YESTERDAY, monday) == []
    assert failed(every_day(FRIDAY), every_day(FRIDAY), monday) == ["stale_feed"]
    assert failed(every_day(FRIDAY), every_day(FRIDAY), monday, closed_weekdays=[7]) == []


def test_a_last_day_that_was_cut_short_counts_as_missing():
    before, sunday = every_day(FRIDAY - timedelta(1)), FRIDAY + timedelta(2)
    assert failed(every_day(FRIDAY), before, sunday) == []
    assert failed(every_day(FRIDAY, 12), before, sunday) == ["stale_feed"]
    assert failed(every_day(FRIDAY, 12), before, FRIDAY) == []


def shaped(together=600, products=50, repeated=0):
    shape = CartShape(lines=1000, products=products, together=together, repeated=repeated)
    return summary().model_copy(update={"shape": shape})


def test_a_feed_must_keep_its_co_purchases():
    assert failed(shaped(550), shaped()) == []
    assert failed(shaped(100), shaped()) == ["co_purchases"]
    assert failed(shaped(0), summary()) == failed(shaped(0), None) == ["implausible"]


@pytest.mark.parametrize("odd", [shaped(products=1), shaped(repeated=590)])
def test_an_implausible_shape_is_refused_until_it_was_accepted_once(odd):
    assert failed(odd, None) == ["implausible"]
    assert failed(odd, odd) == []
