"""The pictures that an evaluation logs."""

import io

import polars as pl
from matplotlib.figure import Figure

from pipelines.evaluation.metrics import HEADLINE

SLICES = ("all", "head", "tail", "new")


def ladder_chart(figures: pl.DataFrame) -> Figure:
    """The headline figures of every method, by slice, with their intervals."""
    methods = figures["method"].unique(maintain_order=True).to_list()
    chart = Figure(figsize=(11, 2 + 0.9 * len(methods)), layout="constrained")
    grid = chart.subplots(len(HEADLINE), len(SLICES), sharey=True)
    for row, metric in zip(grid, HEADLINE, strict=True):
        for axes, part in zip(row, SLICES, strict=True):
            bars = figures.filter(part=part, metric=metric)
            places = [methods.index(method) for method in bars["method"]]
            axes.barh(places, bars["value"], color="#7aa6c2")
            axes.hlines(places, bars["low"], bars["high"], color="black")
            axes.set_yticks(range(len(methods)), methods)
            axes.set_title(f"{metric.replace('_', ' ')}: {part}", fontsize=10)
    chart.supxlabel("per 100 adds of a driver, with 95% intervals", fontsize=10)
    return chart


def png(chart: Figure) -> bytes:
    picture = io.BytesIO()
    chart.savefig(picture, format="png", dpi=110)
    return picture.getvalue()
