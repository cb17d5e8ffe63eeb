"""Graphs counted from a few carts in this process, by the code that Spark's tasks run."""

import numpy as np
import polars as pl
import pytest

from pipelines.config import validate
from pipelines.graphs import counting
from pipelines.graphs.carts import to_carts
from pipelines.graphs.edges import Counted
from pipelines.graphs.kinds import Kind, Period
from pipelines.graphs.padded import Catalog, PaddedGraph
from pipelines.graphs.periods import Timeline
from pipelines.graphs.similar import similar_items
from pipelines.graphs.sparse_rows import Rows
from pipelines.graphs.title_vectors import nearest
from pipelines.inputs.event_arrays import ROWS, from_rows
from pipelines.inputs.event_kinds import EventKind
from pipelines.stages.products import estimates_of
from pipelines.tables import PRODUCTS

ALL_TIME = Timeline(0, 100)


def to_events(rows):
    """From rows of (customer, cart, item, time, position, kind). The last three are optional."""
    defaults = (0, 0, 0, 0, -1, EventKind.PURCHASE)
    full = [(*row, *defaults[len(row) :]) for row in rows]
    return from_rows(pl.DataFrame(full, pl.Schema(ROWS), orient="row"))


def to_rows(carts):
    """From (customer, items) or (customer, items, time). Items are in cart order."""
    return [
        (customer, 10**6 + number, item, time[0] if time else 1, position)
        for number, (customer, items, *time) in enumerate(carts)
        for position, item in enumerate(items)
    ]


def catalog_of(types, **columns):
    """Products are named by their row numbers."""
    ids = [f"{i:04}" for i in range(len(types))]
    known = {"product_id": ids, "family": ids, "product_type": list(types), "available": True}
    graph = columns.get("graph", "g")
    return PRODUCTS.conform(pl.DataFrame(known | {"graph": graph, "category": graph} | columns))


class SmallShop:
    def __init__(self, products, rows, timeline=ALL_TIME, tasks=1, settings=None, wanted=None):
        self.products, self.catalog = products, Catalog.of(products)
        self.config, size = validate(settings or {}), len(products)
        shares = [[row for row in rows if row[0] % tasks == task] for task in range(tasks)]
        self._carts = [to_carts(to_events(own), 30) for own in shares if own]
        sales = np.bincount([row[2] for row in rows], minlength=size)
        self.plan = counting.Plan(
            pools=self.catalog.pools,
            kinds=[kind for kind in Kind if kind.is_counted],
            wanted=np.ones(size, bool) if wanted is None else np.array(wanted),
            within_category=self.config.bundles.within_category,
            timeline=timeline,
            config=self.config.graphs,
            sales=sales,
            share=np.column_stack([sales / sales.sum()] * 2),
            is_add_on=np.zeros(size, bool),
            bursts=np.zeros((0, 3), int),
            large_cart=50,
        )
        searches = [dict(counting.search(self.plan, tasks, carts)) for carts in self._carts]
        parts = [counting.choose(self.plan, [x[key] for x in searches]) for key in searches[0]]
        chosen = counting.assemble(self.plan, parts)
        self._viewed = {period: edges.pop(Kind.CO_VIEW) for period, edges in chosen.items()}
        self.counted = self.count(chosen)

    def count(self, chosen):
        sums = sum(counting.count(self.plan, chosen, carts) for carts in self._carts)
        return {
            period: Counted(edges, products, products[:, :0])
            for period, edges, products in counting.unpack(sums, self.plan, chosen)
        }

    def edges(self, kind=Kind.CO_CART, period=Period.CURRENT):
        """{(source, target): its values}, for those that several customers had."""
        rows = self.counted[period].edges[kind].rows
        pairs = zip(rows.row_of_entry().tolist(), rows.columns.tolist(), strict=True)
        return {pair: x for pair, x in zip(pairs, rows.values.tolist(), strict=True) if x[-1] > 1}

    def graph(self, period=Period.CURRENT):
        everything, catalog = np.arange(len(self.products)), self.catalog
        likeness = {
            Kind.SIMILAR: similar_items(self.products, None, everything, 8),
            Kind.TITLES: nearest(
                self.products, catalog.words, everything, 8, catalog.pools.type.of
            ),
            Kind.CO_VIEW: self._viewed[period],
        }
        likeness = {kind: Rows.stacked([rows]) for kind, rows in likeness.items()}
        return PaddedGraph.of(catalog, self.counted[period], likeness)

    def estimates(self, period=Period.CURRENT):
        return estimates_of(self.graph(period), period, self.products, self.config)


@pytest.fixture(scope="session")
def events():
    return to_events


GROCERIES = {
    "buns": ["Soft Hot Dog Buns", "Rye Hot Dog Buns", "Spelt Hot Dog Buns"],
    "franks": ["Beef Franks"],
    "fruit": ["Banana"],
    "tofu": ["Firm Tofu"],
    "kale": ["Curly Kale"],
    "blazers": ["Indigo Linen Blazer"],
    "trousers": ["Indigo Linen Trousers", "Green Wool Trousers"],
}
BUNS, RARE_BUNS, NEW_BUNS, FRANKS, BANANA, TOFU, KALE, BLAZER, ITS_TROUSERS, TROUSERS = range(10)


@pytest.fixture(scope="session")
def grocer():
    """Franks follow buns. Some customers buy much tofu and kale, in any cart. All buy bananas."""
    named = [(kind, title) for kind, titles in GROCERIES.items() for title in titles]
    named += [(f"filler{i}", f"thing{i}") for i in range(150)]
    types, titles = zip(*named, strict=True)
    graphs = ["bakery"] * 3 + ["rest"] * (len(types) - 3)
    random, carts = np.random.default_rng(0), []
    for customer in range(1, 1001):
        for time in random.integers(1, 100, 8):
            filler = 10 + random.integers(75) * 2
            chances = {BUNS: 0.1, RARE_BUNS: 0.001, BANANA: 0.5, filler: 1, filler + 1: 0.4}
            chances |= {TROUSERS: 0.02} | dict.fromkeys((TOFU, KALE), 0.5 * (customer % 5 == 0))
            items = [item for item, chance in chances.items() if random.random() < chance]
            items = random.permutation(items).tolist()
            if {BUNS, RARE_BUNS} & set(items) and random.random() < 0.5:
                items.append(FRANKS)
            carts.append((customer, items, int(time)))
    timeline = Timeline(0, 100, cutoff=70, hidden=np.zeros(len(types), bool))
    return SmallShop(catalog_of(types, title=titles, graph=graphs), to_rows(carts), timeline)
