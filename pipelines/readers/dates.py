"""The ways in which people write dates, as Spark datetime patterns. It needs no Spark."""

import re
from datetime import date, datetime, timedelta
from itertools import product

DATES = (
    *(
        mark.join((*order, year))
        for mark, order, year in product("/.-", ("dM", "Md"), ("yyyy", "yy"))
    ),
    *("yyyy/M/d", "yyyy.M.d", "d MMM yyyy", "d MMMM yyyy", "d-MMM-yyyy", "d-MMM-yy"),
    *("MMM d, yyyy", "MMMM d, yyyy", "yyyy-M-d"),
)
CLOCKS = ("", " H:mm", " H:mm:ss", " h:mm a", " h:mm:ss a", ", H:mm:ss", ", h:mm:ss a")
SERIAL_ZERO = date(1899, 12, 30)
SERIALS = (25_569, 73_050)
"""Spreadsheets count days from SERIAL_ZERO. These are the counts from 1970 to 2099."""
_STRPTIME = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d"},
    **{"H": "%H", "h": "%I", "mm": "%M", "ss": "%S", "a": "%p"},
}
_MIDNIGHT = r"[ T](0?0:00(:00(\.0+)?)?|12:00(:00)? AM)$"


def parse(written: str, pattern: str) -> datetime | None:
    directives = re.sub(r"(\w)\1*", lambda token: _STRPTIME[token[0]], pattern)
    try:
        return datetime.strptime(written, directives)
    except ValueError:
        return None


def possible_dates(written: str) -> set[date]:
    """Every day that one date with a four-digit year could mean, whatever its punctuation."""
    if written.isdecimal() and SERIALS[0] <= int(written) <= SERIALS[1]:
        return {SERIAL_ZERO + timedelta(int(written))}
    bare = " ".join(re.findall(r"\w+", re.sub(_MIDNIGHT, "", written)))
    patterns = (re.sub(r"\W+", " ", pattern) for pattern in DATES if "yyyy" in pattern)
    return {time.date() for pattern in patterns if (time := parse(bare, pattern))}
