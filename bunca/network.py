"""BunCa's network: two views of every guest and bundle, from one set of embeddings."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from bunca.config import BuncaConfig
from bunca.dataset import Dataset
from bunca.layers import ItemAttention, Mean, Propagation
from bunca.model import Bunca
from bunca.neighbours import find_leaders, strongest_neighbours

_VIEWS = "cohesive", "coherent"
_STARTING_DEVIATION = 0.01


class View(NamedTuple):
    guests: Tensor
    bundles: Tensor


class Network(nn.Module):
    """A bundle or an item is its embedding plus what it hears; a guest is only what they hear.

    So a guest's embedding only speaks to their bundles and items, and is not needed afterwards.
    """

    def __init__(self, data: Dataset, config: BuncaConfig, dropout: float = 0.0) -> None:
        super().__init__()
        self.data, self.config = data, config
        self.guests, self.bundles, self.items = (
            nn.Parameter(_STARTING_DEVIATION * torch.randn(count, config.width))
            for count in (len(data.guests), *data.bundle_items.shape)
        )
        taken, bought, contents = data.guests.bundles, data.guests.items, data.bundle_items
        peers = strongest_neighbours(taken, config.peers, config.min_shared)
        self.guest_bundle = Propagation(taken, dropout, peers)
        self.guest_item = Propagation(bought, dropout)
        self.bundle_item = Propagation(contents, dropout)
        self.bought_together = ItemAttention(bought, config)
        self.bundled_together = ItemAttention(contents, config)
        self.guest_mean, self.bundle_mean = Mean(bought, dropout), Mean(contents, dropout)

    def forward(self, hidden: Tensor | None = None) -> dict[str, View]:
        """The views in use. The training pairs numbered `hidden` are left out of the graph."""
        views = {}
        if self.config.views != "coherent":
            guests, heard = self.guest_bundle(self.guests, self.bundles, hidden)
            views["cohesive"] = View(guests, self.bundles + heard)
        if self.config.views != "cohesive":
            views["coherent"] = self._coherent()
        return views

    def _coherent(self) -> View:
        bought, bundled = self.bought_together(self.items), self.bundled_together(self.items)
        guests, from_guests = self.guest_item(self.guests, bought)
        bundles, from_bundles = self.bundle_item(self.bundles, bundled)
        share = self.config.bundle_side
        return View(
            torch.lerp(guests, self.guest_mean(bundled + from_bundles), share),
            torch.lerp(self.bundle_mean(bought + from_guests), self.bundles + bundles, share),
        )

    @torch.no_grad()
    def export(self) -> Bunca:
        """The model as it stands, with nothing dropped. A view that is not in use is all zeros."""
        self.eval()
        views, unused = self(), torch.zeros_like(self.bundles)
        halves = [views[name].bundles if name in views else unused for name in _VIEWS]
        bought, bundled = self.bought_together(self.items), self.bundled_together(self.items)
        _, from_bundles = self.bundle_item(self.bundles, bundled)
        influence = self.bought_together.influence(self.items)
        influence += self.bundled_together.influence(self.items)
        takers = self.data.guests.items.sum(axis=0)
        return Bunca(
            bundle_vectors=_array(torch.cat(halves, dim=1)),
            bundle_messages=_array(self.bundles) * self.guest_bundle.column_scale[:, None],
            item_messages=_array(bought) * self.guest_item.column_scale[:, None],
            item_vectors=_array(bundled + from_bundles),
            bundle_side=self.config.bundle_side,
            leaders=find_leaders(self.data.bundle_items, influence, takers),
        )


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.numpy(force=True)
