"""The picture that a read-back logs."""

from textwrap import fill

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pipelines.experiments.results import Results
from pipelines.experiments.sums import ALL


def changes_chart(name: str, results: Results) -> Figure:
    """Each arm's change from the control, by metric, under the verdict."""
    rows = [
        (f"{metric.name}: {arm}", figure.change)
        for metric, arms in results.measured()
        for arm, figure in arms.items()
        if metric.part == ALL and figure.change
    ]
    chart = Figure(figsize=(9, 2 + 0.35 * len(rows)), layout="constrained")
    axes = chart.subplots()
    for place, (_, (value, low, high)) in enumerate(rows):
        colour = "#0b7561" if low > 0 else "#b3261e" if high < 0 else "#5c6675"
        axes.errorbar(value, place, xerr=[[value - low], [high - value]], fmt="o", color=colour)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [label for label, _ in rows])
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("change from the control, with 95% intervals")
    origin = " (synthetic data)" if results.synthetic else ""
    title = f"{name}, {results.first_day} to {results.last_day}{origin}"
    chart.suptitle(f"{title}\n{fill(results.verdict.sentence, 110)}", fontsize=10)
    return chart
