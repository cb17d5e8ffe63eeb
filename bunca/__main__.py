"""`python -m bunca`: train on files of id pairs, and write each guest's best bundles."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bunca.blend import Blend
from bunca.config import TrainConfig
from bunca.dataset import Dataset
from bunca.ease import Ease
from bunca.errors import BuncaError
from bunca.overlap import Overlap
from bunca.popularity import Popularity
from bunca.ranking import Scorer, recommend
from seal.command import check_out, run
from seal.edgelist import read_pairs


def main(arguments: Sequence[str] | None = None) -> int:
    return run(_parser(), _run, arguments)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m bunca",
        description="Train BunCa, blend it with simpler scorers, and rank bundles for each guest.",
        epilog="Each input has two ids a line; # starts a comment.",
    )
    for name, meaning in {
        "--train": "guest, bundle: who took what",
        "--tune": "guest, bundle: held-out pairs that stop the training and weigh the blend",
        "--guest-items": "guest, item: what each guest bought",
        "--bundle-items": "bundle, item: what each bundle holds",
        "--out": "gets a line per guest: the id, then bundles not in --train, best first",
    }.items():
        parser.add_argument(name, type=Path, required=True, metavar="FILE", help=meaning)
    parser.add_argument("--top", type=int, default=20, help="bundles per guest; default: 20")
    return parser


def _run(options: argparse.Namespace) -> None:
    if options.top < 1:
        raise BuncaError(f"--top must be 1 or more, not {options.top}.")
    paths = options.train, options.tune, options.guest_items, options.bundle_items
    check_out(options.out, *paths)
    data, guest_ids, bundle_ids = _read(*paths)
    options.out.parent.mkdir(parents=True, exist_ok=True)

    top = min(options.top, len(bundle_ids))
    ranked = _rank(data, _fit(data, options.seed, options.device), top)
    with options.out.open("w") as out:
        for guest, bundles in zip(guest_ids, ranked, strict=True):
            print(guest, *bundle_ids[bundles[bundles >= 0]], file=out)


def _read(*paths: Path) -> tuple[Dataset, np.ndarray, np.ndarray]:
    """The files' pairs, renumbered from 0, and the ids that the guests and the bundles had."""
    train, tune, bought, contents = map(read_pairs, paths)
    if not len(train):
        raise BuncaError(f"--train {paths[0]} has no pairs. Give it a guest and a bundle a line.")
    guest_ids = _renumber(train[:, 0], tune[:, 0], bought[:, 0])
    bundle_ids = _renumber(train[:, 1], tune[:, 1], contents[:, 0])
    _renumber(bought[:, 1], contents[:, 1])
    data = Dataset.from_pairs(train=train, tune=tune, guest_items=bought, bundle_items=contents)
    if not data.tune.nnz:
        raise BuncaError(
            f"--tune {paths[1]} has no pair that is not in --train. "
            "Move about a tenth of the training pairs into it."
        )
    return data, guest_ids, bundle_ids


def _renumber(*columns: np.ndarray) -> np.ndarray:
    ids = np.unique(np.concatenate(columns))
    for column in columns:
        column[:] = np.searchsorted(ids, column)
    return ids


def _fit(data: Dataset, seed: int, device: str) -> Blend:
    # These take seconds to import, so bad input is refused first.
    import torch

    from bunca.training import fit

    torch.set_num_threads(1)  # so that the result does not depend on the number of cores
    model, _ = fit(data, training=TrainConfig(seed=seed), device=device)
    scorers: dict[str, Scorer] = {
        "bunca": model,
        "ease": Ease.fit(data),
        "overlap": Overlap.fit(data),
    }
    return Blend.fit(scorers, data.guests, data.tune)


def _rank(data: Dataset, scorer: Scorer, top: int) -> np.ndarray:
    """A guest with no history gets the most-taken bundles."""
    guests = data.guests
    ranked = recommend(scorer, guests, top, exclude=guests.bundles).bundles
    strangers = np.flatnonzero(guests.bundles.sum(axis=1) + guests.items.sum(axis=1) == 0)
    ranked[strangers] = recommend(Popularity.fit(data), guests[strangers], top).bundles
    return ranked


if __name__ == "__main__":
    sys.exit(main())
