"""Answer questions about carts with `Reader.complete`, and score and time the answers.

    python benchmarks/complete_carts.py SPLIT WAREHOUSE [--answers FILE]

SPLIT holds later carts, which the warehouse has never seen, each cut in two: questions.parquet
(question, cart, history) and rests.parquet (question, rest). A hit is an offer that is in the rest.
"""

import time
from argparse import ArgumentParser
from collections.abc import Callable
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from pipelines.site.reader import Reader

MODES: dict[str, Callable[[list[list[str]]], dict]] = {
    "anonymous": lambda history: {},
    "known": lambda history: {"history": history},
    "discovery": lambda history: {"history": history, "exclude": set(chain(*history))},
}


def answered(reader: Reader, asked: pl.DataFrame, mode: str) -> pl.DataFrame:
    offers, times = [], []
    for cart, history in asked.select("cart", "history").iter_rows():
        options, started = MODES[mode](history), time.perf_counter()
        offers.append([offer.product_id for offer in reader.complete(cart, **options)])
        times.append(1e3 * (time.perf_counter() - started))
    return asked.with_columns(mode=pl.lit(mode), product_id=pl.Series(offers), ms=pl.Series(times))


def per_100(values: pl.Series) -> str:
    """The mean and its 95% interval."""
    return f"{100 * values.mean():.2f} ± {196 * values.std() / len(values) ** 0.5:.2f}"


def print_row(answers: pl.DataFrame) -> None:
    """Chance is what the same offers hit in the rest of an unrelated cart, of the same length."""
    rest = pl.col("rest")
    unrelated = rest.shift(-1).fill_null(rest.first()).over(rest.list.len())
    hits, chance = answers.select(
        pl.col("product_id").list.set_intersection(x).list.len().cast(int).alias(name)
        for name, x in (("hits", rest), ("chance", unrelated))
    )
    long = answers.filter(pl.col("history").list.len() >= 50)["ms"]
    times = [*np.percentile(answers["ms"], [50, 99]), long.median() or np.nan]
    cells = answers["mode"][0], per_100(hits), per_100(hits - chance), *(f"{x:.2f}" for x in times)
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("warehouse")
    parser.add_argument("--answers", type=Path, help="write mode, question, rank and product_id")
    args = parser.parse_args()

    started = time.perf_counter()
    reader = Reader.from_warehouse(args.warehouse)
    print(f"Loaded in {time.perf_counter() - started:.1f} s")
    questions, rests = (
        pl.read_parquet(args.split / f"{x}.parquet") for x in ("questions", "rests")
    )
    asked, answers = questions.join(rests, "question").sort("question"), []
    print("| Mode | Hits | Beyond chance | Median ms | p99 | Median, 50+ earlier carts |")
    print("| --- | --- | --- | --- | --- | --- |")
    for mode in MODES:
        answers.append(answered(reader, asked, mode))
        print_row(answers[-1])
    if args.answers:
        rank = pl.int_ranges(pl.col("product_id").list.len())
        rows = pl.concat(answers).select("mode", "question", "product_id", rank=rank)
        rows.explode("product_id", "rank").drop_nulls().write_parquet(args.answers)


if __name__ == "__main__":
    main()
