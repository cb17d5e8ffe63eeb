"""`gotogether evaluate`: build without the latest carts, and measure every method on them."""

from argparse import Namespace

import polars as pl

from pipelines.commands.runs import begin
from pipelines.evaluation.metrics import HEADLINE
from pipelines.stages.runs import evaluate

_OVERALL = ("hit_rate", "recall", "ndcg", "filled", "type_diversity", "best_seller_share")


def run(args: Namespace) -> None:
    context, request = begin(args, hold_out=True)
    built, figures = evaluate(context, request)
    _print_ladder(figures)
    if built.inputs.synthetic:
        print("These figures are of the synthetic sample store, and say nothing of a real shop.")
    print(f"MLflow: {context.tracker.how_to_open(built.tracking_id)}")


def _print_ladder(figures: pl.DataFrame) -> None:
    found = {(method, part, metric): rest for method, part, metric, *rest in figures.rows()}

    def cell(method: str, part: str, metric: str, with_interval: bool = False) -> str:
        if not (figure := found.get((method, part, metric))):
            return "-"
        value, low, high = figure
        return f"{value:.2f}" + (f" ({low:.2f} to {high:.2f})" if with_interval else "")

    methods, slices = figures["method"].unique(maintain_order=True), ("head", "tail", "new")
    print("\nPer 100 adds of a driver, with 95% intervals. By slice: beyond habit.")
    titles = (f"{metric.replace('_', ' '):>24}" for metric in HEADLINE)
    print(f"{'':16}{''.join(titles)}", *(f"{name:>6}" for name in slices))
    for method in methods:
        overall = (f"{cell(method, 'all', metric, True):>24}" for metric in HEADLINE)
        by_slice = (f"{cell(method, part, 'beyond_habit'):>6}" for part in slices)
        print(f"{method:16}{''.join(overall)}", *by_slice)
    print(f"\n{'In percent':16}", *(f"{name:>10}" for name in _OVERALL))
    for method in methods:
        print(
            f"{method:16}",
            *(f"{cell(method, 'all', name):>{max(10, len(name))}}" for name in _OVERALL),
        )
    print("\nfigures.csv in MLflow has every figure, by category and by candidate origin too.")
