"""Scoring links, a batch at a time."""

from collections.abc import Iterator

import numpy as np
import torch

from seal.batches import Batcher
from seal.devices import resolve_device
from seal.errors import SealError
from seal.links import Links
from seal.model import Seal

_GROUP_LINKS = 8192


def score(model: Seal, links: Links, *, device: str | torch.device = "cpu") -> np.ndarray:
    """The model's raw outputs, float32 [links, outputs]. The model is left on `device`.

    Apart from the result, memory does not depend on the number of links.
    """
    model.check(links)
    device = resolve_device(device)
    return score_rows(
        model.to(device), Batcher(links, model.config, model.node_scaler, device), range(len(links))
    )


@torch.inference_mode()
def score_rows(model: Seal, batcher: Batcher, rows: range | np.ndarray) -> np.ndarray:
    model.eval()
    scores = np.empty((len(rows), model.outputs), np.float32)
    done = 0
    for batch in batcher.stream(split_rows(rows, _GROUP_LINKS)):
        outputs = model(batch).cpu().numpy()
        if not np.isfinite(outputs).all():
            row = rows[done + np.argwhere(~np.isfinite(outputs))[0, 0]]
            raise SealError(
                f"The score of link {row} is not finite. "
                "Look for extreme features or edge weights, or train the model again."
            )
        scores[done : done + len(outputs)] = outputs
        done += len(outputs)
    return scores


def split_rows(rows: range | np.ndarray, size: int) -> Iterator[np.ndarray]:
    for start in range(0, len(rows), size):
        group = rows[start : start + size]
        yield np.arange(group.start, group.stop) if isinstance(group, range) else group
