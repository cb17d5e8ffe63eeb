"""Answer the questions of complete_carts.py with RecTools' SASRec, in an environment of its own.

    pip install "rectools[torch]" "pyarrow<21"
    python benchmarks/sasrec_peer.py SPLIT ANSWERS.parquet [--steps 3000]

A customer's lines, in the order they were added, are one sequence. A question's sequence is its
history and then its cart, or the cart alone. As the other peers do, it knows the best sellers only.
"""

from argparse import ArgumentParser
from itertools import chain
from pathlib import Path

import pandas as pd
from pytorch_lightning import Trainer, seed_everything
from rectools.dataset import Dataset
from rectools.models import SASRecModel

PRODUCTS, LENGTH, SLOTS, DEPTH = 6000, 64, 4, 300


def sequences(lines: pd.DataFrame) -> Dataset:
    lines = lines.reset_index(drop=True)
    return Dataset.construct(lines.assign(weight=1, datetime=pd.to_datetime(lines.index, unit="s")))


def trained(events: pd.DataFrame, steps: int) -> SASRecModel:
    def trainer() -> Trainer:
        quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
        return Trainer(max_steps=steps, **quiet)

    order = [x for x in ("event_time", "cart_id", "position") if x in events]
    lines = events[events.product_id.isin(events.product_id.value_counts().index[:PRODUCTS])]
    lines = lines.sample(frac=1).sort_values(order, kind="stable")
    model = SASRecModel(
        n_factors=64,
        n_heads=2,
        dropout_rate=0.1,
        session_max_len=LENGTH,
        batch_size=64,
        lr=0.003,
        get_trainer_func=trainer,
    )
    model.fit(sequences(pd.DataFrame({"user_id": lines.customer_id, "item_id": lines.product_id})))
    return model


def ranked(model: SASRecModel, products: pd.Series) -> dict[int, list[str]]:
    """The likeliest next products, for each question's sequence of `products`."""
    lines = products.explode().rename("item_id").rename_axis("user_id").reset_index()
    lines = lines[lines.item_id.isin(model.data_preparator.get_known_item_ids())]
    found = model.recommend(lines.user_id.unique(), sequences(lines), DEPTH, filter_viewed=False)
    return found.groupby("user_id").item_id.agg(list).to_dict()


def one_per_type(offers: list[str], cart: list[str], types: dict[str, str]) -> list[str]:
    first = dict.fromkeys(map(types.get, cart))
    for offer in offers:
        first.setdefault(types[offer], offer)
    return [*filter(None, first.values())][:SLOTS]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--steps", type=int, default=3000, help="of 64 customers each")
    args = parser.parse_args()

    seed_everything(0)
    model = trained(pd.read_parquet(args.split / "events.parquet"), args.steps)
    catalog = pd.read_parquet(args.split / "catalog.parquet")
    types = dict(zip(catalog.product_id, catalog.product_type, strict=True))
    asked = pd.read_parquet(args.split / "questions.parquet").set_index("question")
    carts, histories = asked.cart.map(list), asked.history.map(lambda x: [*chain(*x)])
    anonymous, known = ranked(model, carts), ranked(model, histories + carts)
    rows = []
    for question, cart in carts.items():
        offers, bought = known.get(question, []), set(histories[question])
        modes = {
            "anonymous": anonymous.get(question, []),
            "known": offers,
            "discovery": [x for x in offers if x not in bought],
        }
        for mode, own in modes.items():
            rows += [(mode, question, *x) for x in enumerate(one_per_type(own, cart, types))]
    pd.DataFrame(rows, columns=["mode", "question", "rank", "product_id"]).to_parquet(args.answers)


if __name__ == "__main__":
    main()
