from datetime import UTC, datetime

import polars as pl
import pytest

from pipelines.errors import DataError, UsageError
from pipelines.inputs.config import EventSource
from pipelines.readers import values
from pipelines.readers.table import Table
from pipelines.readers.times import milliseconds
from pipelines.spark.arrow import to_spark


@pytest.fixture
def parse(spark):
    """Apply `parser(table, field)` to a column that holds `written`."""

    def parse(parser, written, **settings):
        frame = to_spark(spark, pl.DataFrame({"x": list(written)})).coalesce(1)
        table = Table(frame, EventSource(**settings), "events", "e.csv")
        return [row[0] for row in frame.select(parser(table, table.find("x"))).collect()]

    return parse


def times(table, field):
    return milliseconds(table, field, table.source)


def utc(*parts):
    return int(datetime(*parts, tzinfo=UTC).timestamp() * 1000)


@pytest.mark.parametrize(
    "cases",
    [
        {"12.5": 12.5, "$1,234.50": 1234.5, "1,234": 1234, "(3)": -3, ".5": 0.5, "9 USD": 9}
        | {
            "1e2": 100,
            "\uff11\uff0e\uff15": 1.5,
            "1,23": None,
            "1.2.3": None,
            "call us": None,
            "Infinity": None,
            "-": None,
        },
        {"12,5": 12.5, "1.234": 1234, "1 234,50\xa0€": 1234.5, "\u22122,5": -2.5, "1.25": None},
    ],
    ids=["point", "comma"],
)
def test_the_column_tells_its_decimal_mark(parse, cases):
    assert parse(values.amount, cases) == list(cases.values())


def test_a_doubtful_decimal_mark_is_refused_until_it_is_set(parse):
    with pytest.raises(DataError, match=r"'1\.234'.*\n.*events\.decimal"):
        parse(values.amount, ["1.234", "15"])
    assert parse(values.amount, ["1.234", "15"], decimal=",") == [1234, 15]


def test_float_ids_lose_their_fraction_and_are_not_trusted_when_huge(parse):
    written = [17850.0, 123456789012.0, float("nan"), 2.0**60]
    ids = parse(lambda _, field: values.identifier(field), written)
    assert ids[:3] == ["17850", "123456789012", None]
    assert parse(lambda _, field: values.mangled(field), written) == [False, False, False, True]


def test_iso_epoch_and_named_months_agree(parse):
    same = [
        *("2024-03-01 13:30", "2024-03-01T12:30:00Z", "2024-03-01 07:30:00 -0500"),
        *("2024-03-01 12:30:00.000 UTC", "Mar 1, 2024 1:30 PM", "2024/03/01 13:30:00"),
        *("1709296200", "1709296200000", "1709296200000000", "1709296200000000000"),
        *("45352.5625", "45352,5625"),
    ]
    days = ["2024-03-01", "20240301", "45352"]
    nonsense = ["2024", "12:30", "2024-02-30", "soon", None]
    assert parse(times, [*same, *days, *nonsense], time_zone="Europe/Paris") == [
        *[utc(2024, 3, 1, 12, 30)] * len(same),
        *[utc(2024, 2, 29, 23)] * len(days),
        *[None] * len(nonsense),
    ]


def test_one_telling_date_anywhere_settles_day_and_month(parse):
    doubtful = ["1/2/2024 8:26"] * 300
    assert parse(times, [*doubtful, "13/2/2024 9:00"])[0] == utc(2024, 2, 1, 8, 26)
    assert parse(times, [*doubtful, "1/13/2024 9:00"])[0] == utc(2024, 1, 2, 8, 26)


def test_doubtful_dates_are_refused_with_the_setting_to_give(parse):
    written = ["01/02/2024 8:26"]
    with pytest.raises(DataError, match=r'events\.time_format="d/M/yyyy H:mm"'):
        parse(times, written)
    assert parse(times, written, time_format="d/M/yyyy H:mm") == [utc(2024, 2, 1, 8, 26)]
    with pytest.raises(DataError, match="day-first or year-first"):
        parse(times, ["24/03/01"])
    with pytest.raises(UsageError, match="not a Spark datetime pattern"):
        parse(times, written, time_format="DD/MM/YYYY")
