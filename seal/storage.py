"""Saving and loading a `Seal`."""

from pathlib import Path

from safetensors.torch import load_file
from safetensors.torch import save as serialise

from seal.config import SealConfig
from seal.folders import open_model, write_model
from seal.model import Seal

FORMAT_VERSION = 1

_ARGUMENTS = ("num_kinds", "directed", "node_features", "pair_features", "outputs")


def save(model: Seal, folder: str | Path) -> None:
    """Write `model` into `folder`, which is created if need be."""
    description = {
        "config": model.config.model_dump(),
        **{name: getattr(model, name) for name in _ARGUMENTS},
    }
    weights = {name: tensor.cpu() for name, tensor in model.state_dict().items()}
    write_model(folder, FORMAT_VERSION, description, serialise(weights))


def load(folder: str | Path) -> Seal:
    """Read a model onto the CPU, whichever device trained it. Nothing is unpickled."""
    with open_model(folder, FORMAT_VERSION) as (description, weights):
        config = SealConfig(**description["config"])
        model = Seal(config, **{name: description[name] for name in _ARGUMENTS})
        model.load_state_dict(load_file(weights))
    return model.eval()
