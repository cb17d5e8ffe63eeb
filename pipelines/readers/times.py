"""Times as epoch milliseconds, from timestamps, dates, epoch numbers or text."""

import re
from itertools import product

from pyspark.errors import PySparkException
from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import DateType, NumericType, TimestampNTZType, TimestampType

from pipelines.errors import DataError, UsageError
from pipelines.readers.config import DatedSource
from pipelines.readers.dates import CLOCKS, DATES, SERIALS, parse
from pipelines.readers.table import Field, Table
from pipelines.readers.values import text

_SAMPLE_ROWS = 200
_ISO = r"^\d{4}-\d\d?-\d\d?([T ]|$)"
_HAS_ZONE = r":\d\d(\.\d+)? ?([-+]\d|\p{Alpha})"
_CLOCK = r"(?i)(\d\d?):(\d\d)(?::(\d\d))?\h*(?:([AP])\.?M)?"
_NUMBER = r"^\d+([.,]\d*)?$"


def milliseconds(table: Table, field: Field, source: DatedSource) -> Column:
    """Null where the time is missing or unreadable. Only text is sampled to learn its format."""
    zone = source.time_zone
    if isinstance(field.type, TimestampType):
        return F.unix_millis(field.value)
    if isinstance(field.type, TimestampNTZType | DateType):
        return _local(field.value.cast("timestamp"), zone)
    if source.time_format:
        return _checked_format(table, text(field), source.time_format, zone)
    if isinstance(field.type, NumericType):
        return _from_number(field.value, zone)
    value = text(field)
    written = [_formatted(value, pattern, zone) for pattern in _patterns(table, field)]
    digits = F.when(value.rlike(_NUMBER), _from_number(F.translate(value, ",", "."), zone))
    return F.coalesce(*written, F.when(value.rlike(_ISO), _from_iso(value, zone)), digits)


def since_midnight(field: Field) -> Column:
    """A time of day such as 14:05 or 2:05:30 PM, in milliseconds. 0 where there is none."""
    hour, minute, second, half = (F.regexp_extract(text(field), _CLOCK, n) for n in (1, 2, 3, 4))
    hours, minutes, seconds = (F.nvl(x.try_cast("long"), F.lit(0)) for x in (hour, minute, second))
    hours = F.when(half == "", hours).otherwise(
        hours % 12 + 12 * (F.upper(half) == "P").cast("int")
    )
    return F.nvl(((hours * 60 + minutes) * 60 + seconds) * 1000, F.lit(0))


def _local(wall_clock: Column, zone: str) -> Column:
    """The session's zone is UTC, so a time without a zone was read as UTC."""
    return F.unix_millis(wall_clock if zone == "UTC" else F.to_utc_timestamp(wall_clock, zone))


def _from_iso(value: Column, zone: str) -> Column:
    moment = value.try_cast("timestamp")
    if zone == "UTC":
        return F.unix_millis(moment)
    return F.when(value.rlike(_HAS_ZONE), F.unix_millis(moment)).otherwise(_local(moment, zone))


def _from_number(value: Column, zone: str) -> Column:
    """20240131, a spreadsheet's serial number, or an epoch time whose size tells its unit."""
    number = value.try_cast("double")
    day = _formatted(number.try_cast("long").cast("string"), "yyyyMMdd", zone)
    result = F.when(number.between(19_000_101, 29_991_231), day)
    serial = F.timestamp_seconds(F.round((number - SERIALS[0]) * 86_400))
    result = result.when(number.between(*SERIALS), _local(serial, zone))
    for per_second in (1, 1e3, 1e6, 1e9):
        fits = number.between(1e8 * per_second, 1e10 * per_second)
        result = result.when(fits, F.floor(number / (per_second / 1000) + 0.001))
    return result


def _formatted(value: Column, pattern: str, zone: str) -> Column:
    states_zone = re.search("[VzOXxZ]", re.sub("'[^']*'", "", pattern))
    return _local(F.try_to_timestamp(value, F.lit(pattern)), "UTC" if states_zone else zone)


def _checked_format(table: Table, value: Column, pattern: str, zone: str) -> Column:
    try:
        table.frame.sparkSession.range(1).select(_formatted(F.lit("x"), pattern, zone)).collect()
    except PySparkException:
        raise UsageError(
            f"Setting {table.name}.time_format: {pattern!r} is not a Spark datetime pattern, "
            'such as "d/M/yyyy H:mm".'
        ) from None
    return _formatted(value, pattern, zone)


def _patterns(table: Table, field: Field) -> list[str]:
    """The patterns that a sample of the column is written in, other than ISO and epoch."""
    value = text(field)
    rows = table.frame.select(value).where(value.isNotNull()).take(_SAMPLE_ROWS)
    sample = {row[0] for row in rows if not re.match(rf"{_NUMBER}|{_ISO}(?!.*[AP]M$)", row[0])}
    known = (day + clock for day, clock in product(DATES, CLOCKS))
    patterns = [pattern for pattern in known if any(parse(each, pattern) for each in sample)]
    day_first = [pattern for pattern in patterns if re.match(r"d\WM\W", pattern)]
    month_first = [pattern for pattern in patterns if re.match(r"M\Wd\W", pattern)]
    if day_first and month_first:
        wrong = month_first if _days_lead(table, field, day_first, month_first) else day_first
        patterns = [pattern for pattern in patterns if pattern not in wrong]
    for pattern in patterns:
        if re.match(r"d\WM\Wyy\b", pattern):  # 24/03/13 is a date either way round
            year_first = re.sub(r"d(\WM\W)yy", r"yy\1d", pattern)
            raise _doubtful(table, field, {"day": pattern, "year": year_first})
    return patterns


def _days_lead(table: Table, field: Field, day_first: list[str], month_first: list[str]) -> bool:
    """Day or month first? Only a 13th or later, somewhere in the whole column, can tell."""
    value = text(field)
    first, second = (
        F.regexp_extract(value, r"^(\d\d?)\D(\d\d?)\D", part).try_cast("int") for part in (1, 2)
    )
    days_lead, months_lead = table.frame.agg(
        F.bool_or(first.between(13, 31)), F.bool_or(second.between(13, 31))
    ).collect()[0]
    if days_lead == months_lead:
        raise _doubtful(table, field, {"day": day_first[0], "month": month_first[0]})
    return days_lead


def _doubtful(table: Table, field: Field, readings: dict[str, str]) -> DataError:
    orders = " or ".join(f"{part}-first" for part in readings)
    key = f"{table.name}.time_format"
    settings = (f'\n  {part} first: --set {key}="{pattern}"' for part, pattern in readings.items())
    return DataError(
        f"In {table.label}, the dates in {field.name} could be {orders}. Say which:"
        + "".join(settings)
    )
