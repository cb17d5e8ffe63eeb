"""The bundles that most customers took, which are the ones that the models score."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from pipelines.personal.bundles import Bundles
from pipelines.personal.history import History


class Shortlist(NamedTuple):
    bundles: np.ndarray
    """Rows of `Bundles`, most taken first."""
    products: np.ndarray
    """Their products, as rows of the catalog. These are the columns of the next two."""
    members: csr_array
    leads: csr_array
    popularity: np.ndarray
    """The share of the customers who took each."""
    kinds: np.ndarray
    """For each bundle, the kinds of restricted goods that it holds."""
    lead_types: csr_array

    @classmethod
    def of(cls, bundles: Bundles, history: History, size: int) -> Self:
        takers = history.taken.sign().sum(axis=0)
        chosen = np.argsort(-takers, kind="stable")[:size]
        members, leads = bundles.members[chosen], bundles.leads[chosen]
        products, kinds = np.unique(members.indices), (members @ bundles.kinds.T).toarray() > 0
        popularity = (takers[chosen] / len(history)).astype(np.float32)
        types = (leads @ bundles.types.T).sign()
        return cls(
            chosen, products, members[:, products], leads[:, products], popularity, kinds, types
        )

    def narrow(self, history: History) -> History:
        return history.narrowed(self.bundles, self.products)

    def bar_restricted(self, scores: np.ndarray, history: History) -> None:
        """Take out the bundles that hold a kind of goods which the customer never bought."""
        for held, was_bought in zip(self.kinds.T, history.kinds.T, strict=True):
            scores[np.ix_(~was_bought, held)] = -np.inf
