"""`python -m seal`: train on an undirected edge list, and score pairs of nodes."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from seal.command import check_out, run
from seal.edgelist import read_pairs


def main(arguments: Sequence[str] | None = None) -> int:
    return run(_parser(), _predict, arguments)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m seal",
        description="Train SEAL on an undirected edge list, and score pairs of nodes.",
        epilog="Both inputs have two node ids a line; # starts a comment.",
    )
    parser.add_argument("--edges", type=Path, required=True, help="the graph to learn from")
    parser.add_argument("--pairs", type=Path, required=True, help="the pairs to score")
    parser.add_argument("--out", type=Path, required=True, help="gets one log-odds score a line")
    return parser


def _predict(options: argparse.Namespace) -> None:
    check_out(options.out, options.edges, options.pairs)
    edges, pairs = read_pairs(options.edges), read_pairs(options.pairs, loops=False)
    options.out.parent.mkdir(parents=True, exist_ok=True)

    # These take seconds to import, so bad input is refused first.
    import torch

    from seal.devices import resolve_device
    from seal.undirected import predict_links

    if resolve_device(options.device).type == "cpu":
        torch.set_num_threads(1)  # so that the scores do not depend on the number of cores
    scores = predict_links(edges, pairs, seed=options.seed, device=options.device)
    np.savetxt(options.out, scores, fmt="%.9g")


if __name__ == "__main__":
    sys.exit(main())
