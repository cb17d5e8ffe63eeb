"""SEAL link prediction (Zhang and Chen, 2018) on integer arrays.

Names load on first use, so that reading a config imports neither torch nor numba.
"""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

from seal.config import SealConfig, TrainConfig
from seal.errors import SealError

if TYPE_CHECKING:
    from seal.devices import resolve_device
    from seal.extraction import extract
    from seal.graph import Graph
    from seal.links import Links
    from seal.model import Seal
    from seal.scoring import score
    from seal.storage import load, save
    from seal.training import Epoch, fit

# PyG scripts two classes on import. Neither is used here.
warnings.filterwarnings("ignore", "`torch.jit.script` is", module="torch.jit")

__all__ = [
    "Epoch",
    "Graph",
    "Links",
    "Seal",
    "SealConfig",
    "SealError",
    "TrainConfig",
    "extract",
    "fit",
    "load",
    "resolve_device",
    "save",
    "score",
]

_MODULES = {
    "Epoch": "training",
    "Graph": "graph",
    "Links": "links",
    "Seal": "model",
    "extract": "extraction",
    "fit": "training",
    "load": "storage",
    "resolve_device": "devices",
    "save": "storage",
    "score": "scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'seal' has no attribute {name!r}")
    return getattr(import_module(f"seal.{_MODULES[name]}"), name)
