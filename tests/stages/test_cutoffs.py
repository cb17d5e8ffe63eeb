from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from pipelines.config import Config, validate
from pipelines.errors import DataError
from pipelines.graphs.periods import DAY
from pipelines.stages.cutoffs import choose_holdout, timeline

EPOCH = date(1970, 1, 1)


def summary(*rows):
    days = {EPOCH + timedelta(n): count for n, count in enumerate(rows)}
    return SimpleNamespace(rows_per_day=days, products=5000)


def test_the_labels_are_the_latest_share_of_the_lines_and_not_of_the_days():
    found = timeline(summary(70, 10, 10, 10), Config(), with_labels=True)
    assert (found.start, found.cutoff, found.end) == (0, DAY, 4 * DAY)
    assert found.hidden.mean() == pytest.approx(0.1, abs=0.02)
    assert timeline(summary(70, 10), Config(), with_labels=False).cutoff is None
    assert not timeline(summary(), Config(), with_labels=True).is_dated


def test_the_holdout_is_whole_days_that_the_promoted_model_has_not_seen_if_there_are_any():
    days = summary(*[10] * 20)
    assert choose_holdout(days, Config(), seen_until=0) == 17 * DAY
    assert choose_holdout(days, Config(), seen_until=19 * DAY) == 19 * DAY
    assert choose_holdout(days, Config(), seen_until=20 * DAY) == 17 * DAY


def test_a_holdout_that_leaves_nothing_is_refused():
    with pytest.raises(DataError, match="leaves nothing"):
        choose_holdout(summary(10, 10), validate({"evaluation": {"first_day": "1971-01-01"}}), 0)
