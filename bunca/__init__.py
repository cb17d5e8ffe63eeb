"""BunCa (Nguyen et al., 2024): which bundles suit a guest, from pairs of integer ids.

Names load on first use. A config imports only pydantic, and only `fit` imports torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bunca.config import BuncaConfig, EaseConfig, TrainConfig
from bunca.errors import BuncaError

if TYPE_CHECKING:
    from bunca.blend import Blend
    from bunca.dataset import Dataset, Guests, incidence
    from bunca.ease import Ease
    from bunca.metrics import Quality, evaluate
    from bunca.model import Bunca
    from bunca.overlap import Overlap
    from bunca.popularity import Popularity
    from bunca.ranking import Ranking, Scorer, recommend
    from bunca.storage import load, save
    from bunca.training import Check, fit

__all__ = [
    "Blend",
    "Bunca",
    "BuncaConfig",
    "BuncaError",
    "Check",
    "Dataset",
    "Ease",
    "EaseConfig",
    "Guests",
    "Overlap",
    "Popularity",
    "Quality",
    "Ranking",
    "Scorer",
    "TrainConfig",
    "evaluate",
    "fit",
    "incidence",
    "load",
    "recommend",
    "save",
]

_MODULES = {
    "Blend": "blend",
    "Bunca": "model",
    "Check": "training",
    "Dataset": "dataset",
    "Ease": "ease",
    "Guests": "dataset",
    "Overlap": "overlap",
    "Popularity": "popularity",
    "Quality": "metrics",
    "Ranking": "ranking",
    "Scorer": "ranking",
    "evaluate": "metrics",
    "fit": "training",
    "incidence": "dataset",
    "load": "storage",
    "recommend": "ranking",
    "save": "storage",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'bunca' has no attribute {name!r}")
    return getattr(import_module(f"bunca.{_MODULES[name]}"), name)
