"""The Spark job, on a log that can be worked out by hand."""

from datetime import UTC, datetime

import polars as pl
import pytest

from pipelines.config import validate
from pipelines.errors import DataError
from pipelines.experiments.customers import per_customer, with_sources
from pipelines.experiments.design import Experiment
from pipelines.experiments.exposures import read_exposures
from pipelines.experiments.purchases import read_activity
from pipelines.spark.arrow import Kept, to_polars
from pipelines.warehouse.records import now

TRIAL = Experiment.parse("trial", ["off"], 0.01, now())
LOG = """Guest ID,Time,Arm,Driver,Shown,Clicked,Added,experiment
ann,2026-03-10 10:00,control,bun,frank|mustard,frank,frank,trial
ann,2026-03-12 10:00,control,bun,"['frank', 'mustard']",mustard,,trial
ann,2026-03-12 11:00,control,salt,,,,trial
ann,2026-01-01 10:00,off,bun,,,,older
bob,2026-03-11 10:00,off,bun,,,,trial
bob,2026-03-12 10:00,,bun,frank,,,
cy,2026-03-11 10:00,off,bun,,,,trial
cy,2026-03-12 10:00,control,bun,frank,,,trial
dee,2026-03-11 10:00,off,bun,,,,trial
guest,2026-03-11 10:00,off,bun,,,,trial
"""
EVENTS = """customer_id,cart_id,event_time,product_id,quantity,price,event_type
ann,1,2025-06-01 09:00,bun,1,500,purchase
ann,2,2026-03-10 09:00,frank,1,91,purchase
ann,3,2026-03-10 10:05,frank,2,4,add_to_cart
ann,3,2026-03-10 10:30,frank,2,4,purchase
ann,3,2026-03-10 10:30,delisted,1,1,purchase
ann,4,2026-03-13 10:00,mustard,1,,purchase
ann,4,2026-03-13 10:00,bun,-1,30,purchase
ann,5,2026-03-20 10:00,frank,1,4,purchase
bob,6,2026-03-11 12:00,frank,1,4,purchase
eve,7,2026-03-11 12:00,frank,1,4,purchase
"""
SOURCES = pl.DataFrame({"product_id": ["frank", "mustard"], "source": ["observed", "predicted"]})
END = int(datetime(2026, 3, 20, 10, tzinfo=UTC).timestamp() * 1000)


def config_of(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text)
    return validate({name: {"path": str(folder / f"{name}.csv")} for name in files})


def test_each_customer_has_what_followed_their_first_exposure(spark, tmp_path):
    catalog = "product_id,price\nbun,1\nfrank,5\nmustard,2\n"
    config = config_of(tmp_path, exposures=LOG, events=EVENTS, catalog=catalog)
    sources = SOURCES.with_columns(arm=pl.lit("control"), driver_id=pl.lit("bun"))
    with Kept() as kept:
        log = read_exposures(spark, config, TRIAL, kept)
        activity = read_activity(spark, config, None, SOURCES.with_columns(price=9.0), kept)
        rows = to_polars(per_customer(with_sources(log.rows, sources), activity.rows, END))
    found = {
        row.pop("customer_id"): {name: value for name, value in row.items() if value}
        for row in rows.to_dicts()
    }
    assert found.pop("ann") == {
        **{"arm": "control", "is_known": True, "bought": 1, "orders": 3, "views": 3},
        **{"revenue": 8 + 1 + 2 + 4, "earlier": pytest.approx(10)},
        **{"covered_all": 2, "covered_observed": 2, "covered_predicted": 2},
        **{"clicked_all": 2, "clicked_observed": 1, "clicked_predicted": 1},
        **{"added_all": 1, "added_observed": 1},
        **{"click_revenue_all": 10, "click_revenue_observed": 8, "click_revenue_predicted": 2},
    }
    assert found == {
        "bob": {"arm": "off", "is_known": True, "revenue": 4, "bought": 1, "orders": 1, "views": 1},
        "cy": {"views": 2, "covered_all": 1, "covered_observed": 1},
        "dee": {"arm": "off", "views": 1},
    }
    assert len(log.notes) == 3


@pytest.mark.parametrize(
    ("log", "complaint"),
    [
        (LOG.replace("control", "A"), "4 rows of an arm that the experiment does not have"),
        (LOG.replace("Arm", "Variant"), "exposures.columns.arm"),
    ],
    ids=["arm", "column"],
)
def test_a_log_that_does_not_fit_is_refused(spark, tmp_path, log, complaint):
    with pytest.raises(DataError, match=complaint), Kept() as kept:
        read_exposures(spark, config_of(tmp_path, exposures=log), TRIAL, kept)


def test_activity_can_be_kept_to_the_latest_days(spark, tmp_path):
    config = config_of(tmp_path, events=EVENTS, catalog="product_id,price\nfrank,5\nmustard,2\n")
    with Kept() as kept:
        prices = SOURCES.with_columns(price=9.0)
        rows = to_polars(read_activity(spark, config, None, prices, kept, latest_days=8).rows)
    assert sorted(rows["product_id"]) == ["frank", "mustard"]
