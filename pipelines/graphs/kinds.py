"""The kinds of edge and the periods by which the `graphs` table is divided."""

from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipelines.graphs.pools import Pool, Pools


class Kind(StrEnum):
    """What the edges of a row of the `graphs` table mean."""

    CO_CART = "co_cart"
    ARTICLE = "article"
    """Co-cart edges of all products of the source's article, pooled. Likewise the next three."""
    BRAND = "brand"
    TYPE = "type"
    CATEGORY = "category"
    ARTICLE_PAIR = "article_pair"
    """Co-cart edges between articles: pooled at both ends."""
    CO_VIEW = "co_view"
    SIMILAR = "similar"
    TITLES = "titles"
    """To products of other types whose titles share rare words: a design, a colour, a model."""

    def ends(self, pools: Pools) -> tuple[Pool, Pool]:
        """The pools that its sources and its targets are numbered by."""
        if self == Kind.ARTICLE_PAIR:
            return pools.article, pools.article
        return getattr(pools, self.value, pools.product), pools.product

    @property
    def is_counted(self) -> bool:
        """Whether it is a co-cart edge, pooled or not."""
        return self not in (Kind.CO_VIEW, Kind.SIMILAR, Kind.TITLES)


class Period(StrEnum):
    """The carts that a row of the `graphs` table was counted from."""

    CURRENT = "current"
    EARLIER = "earlier"
    """Training inputs: the carts before the training cutoff, less some products' history."""
    LATER = "later"
    """Training labels: what followed a driver that the customer had not bought before."""
