"""The input gate: is this feed whole, and like the last one that was accepted?"""

from datetime import date, timedelta
from itertools import pairwise
from statistics import median

from pipelines.gates.checks import Check, Figure, Report, validate
from pipelines.gates.config import GateConfig
from pipelines.inputs.cart_shape import MIN_LINES, CartShape
from pipelines.inputs.opening_days import Calendar
from pipelines.inputs.summary import InputSummary, Reason

_FIRST_RUN_DAYS = 28
_FIRST_RUN_UNKNOWN = 0.5
_THIN_DAY = 0.25
# Below these counts, a quiet shop's gaps and swings are chance.
_MIN_MISSING_ROWS, _MIN_COMPARED_ROWS = 100, 100


def check_inputs(
    now: InputSummary,
    accepted: InputSummary | None,
    as_of: date | None,
    config: GateConfig,
    force: bool,
) -> Report:
    rows = max(now.rows, 1)
    unknown = _unknown_share(accepted) + config.max_unknown_rise if accepted else _FIRST_RUN_UNKNOWN
    days = now.rows_per_day
    usual = sum(days.values()) / ((max(days) - min(days)).days + 1) if days else 1
    gap = max(config.max_missing_days, int(_MIN_MISSING_ROWS / usual))
    checks = [
        Check("empty_feed", "the number of usable rows in the window", low=1, invariant=True),
        Check("empty_catalog", "the number of products", low=1, invariant=True),
        Check("null_ids", "the share of rows without an id", high=config.max_null_ids),
        Check(
            "unknown_products",
            "the share of rows with products not in the catalog",
            high=round(unknown, 3),
        ),
        Check(
            "volume",
            "the ratio of rows to the last accepted run's",
            config.min_volume,
            config.max_volume,
        ),
        Check(
            "catalog_size",
            "the ratio of products to the last accepted run's",
            low=config.min_catalog,
        ),
        Check("missing_days", "the longest run of open days without events", high=gap),
        Check("stale_feed", "the number of open days missing at the end", high=gap),
        Check("implausible", "the number of signs that the columns are misread", high=0),
        Check(
            "co_purchases",
            "the ratio of lines bought with others to the last accepted run's",
            low=config.min_co_purchases,
        ),
    ]
    figures = {
        "empty_feed": Figure(now.kept),
        "empty_catalog": Figure(now.products),
        "null_ids": Figure(now.dropped.get(Reason.NO_ID, 0) / rows),
        "unknown_products": Figure(_unknown_share(now), "`gotogether check` shows examples"),
        "implausible": _implausible(now, accepted),
    }
    if accepted:
        figures |= _volume(now, accepted, as_of)
        figures["catalog_size"] = _ratio(now.products, accepted.products)
        figures |= _co_purchases(now.shape, accepted.shape)
    if days:
        history = accepted.rows_per_day if accepted else {}
        calendar = Calendar.learn(history or days, config.closed_weekdays, config.closures)
        figures["missing_days"] = _longest_gap(now, accepted, calendar)
        if due := as_of or max(history, default=None):
            figures["stale_feed"] = _lateness(now, due, calendar)
    return validate(checks, {"inputs": figures}, force)


def _unknown_share(summary: InputSummary) -> float:
    return summary.dropped.get(Reason.UNKNOWN_PRODUCT, 0) / max(summary.rows, 1)


def _ratio(now: int, before: int) -> Figure:
    return Figure(now / max(before, 1), f"{now:,} against {before:,}")


def _volume(now: InputSummary, accepted: InputSummary, as_of: date | None) -> dict[str, Figure]:
    """Totals over the days that both windows cover, so that busy days and growth do not count."""
    if not (now.window_start and accepted.window_start and accepted.rows_per_day):
        current, before = now.kept, accepted.kept
    else:
        first = max(now.window_start, accepted.window_start)
        last = min(as_of or date.max, max(accepted.rows_per_day))
        current, before = (
            sum(rows for day, rows in summary.rows_per_day.items() if first <= day <= last)
            for summary in (now, accepted)
        )
    return {"volume": _ratio(current, before)} if before >= _MIN_COMPARED_ROWS else {}


def _longest_gap(now: InputSummary, accepted: InputSummary | None, calendar: Calendar) -> Figure:
    """Gaps that an accepted run already had are not counted again."""
    days, known = sorted(now.rows_per_day), accepted.rows_per_day if accepted else {}
    judged_after = max(known, default=days[-1] - timedelta(_FIRST_RUN_DAYS))
    gaps = [
        [day for day in calendar.open_days(before, after) if day in known or day > judged_after]
        for before, after in pairwise(days)
    ]
    longest = max(gaps, key=len, default=[])
    return Figure(len(longest), f"{longest[0]} to {longest[-1]}" if longest else "")


def _lateness(now: InputSummary, due: date, calendar: Calendar) -> Figure:
    """A last day far below its weekday's usual was cut short, and is missing too."""
    days = now.rows_per_day
    end = max(days)
    usual = median(days.get(end - timedelta(weeks=n), 0) for n in range(1, 5))
    cut_short = usual >= _MIN_COMPARED_ROWS and days[end] < _THIN_DAY * usual and end < due
    late = calendar.open_days(end - timedelta(cut_short), due + timedelta(1))
    detail = f", with {days[end]:,} rows where {usual:,.0f} are usual" if cut_short else ""
    return Figure(len(late), f"events end on {end}{detail}, and should reach {due}")


def _implausible(now: InputSummary, accepted: InputSummary | None) -> Figure:
    """A shape that was accepted once is the shop's own."""
    known = accepted.shape.doubts() if accepted and accepted.shape else {}
    doubts = now.shape.doubts() if now.shape else {}
    new = [cause for sign, cause in doubts.items() if sign not in known]
    return Figure(len(new), "; ".join(new))


def _co_purchases(now: CartShape | None, before: CartShape | None) -> dict[str, Figure]:
    if not (now and before and min(now.lines, before.together) >= MIN_LINES):
        return {}
    detail = f"{now.together_share:.0%} of lines against {before.together_share:.0%}"
    return {"co_purchases": Figure(now.together_share / before.together_share, detail)}
