import numpy as np
import polars as pl
import pytest

from pipelines.graphs.numbering import by_graph
from pipelines.graphs.padded import PaddedGraph
from pipelines.ranking.candidates import Origin
from pipelines.ranking.config import Method
from pipelines.ranking.evidence import Evidence
from pipelines.tables import GRAPHS, PRODUCTS


def evidence(types, co_cart, similar=None, **columns):
    """Products are named by their row numbers. Edges are {source: {target: weight}}."""
    ids = [str(i) for i in range(len(types))]
    products = pl.DataFrame(
        {"product_id": ids, "family": ids, "product_type": types, "graph": "g", "available": True}
        | columns
    )
    rows = [
        {
            "kind": kind,
            "source_id": str(source),
            "target_ids": list(map(str, targets)),
            "weights": list(targets.values()),
            "views": 100.0,
            "after": 1.0,
            "share": 0.001,
            "customers": 1,
        }
        for kind, edges in (("co_cart", co_cart), ("similar", similar or {}))
        for source, targets in edges.items()
    ]
    stored = GRAPHS.conform(pl.DataFrame(rows).with_columns(graph=pl.lit("g")))
    [graph] = by_graph(stored.to_arrow().to_batches(), PRODUCTS.conform(products))
    return Evidence(PaddedGraph(*graph))


def candidates(known, driver, method=Method.PADDED, limit=32):
    return known.candidates(np.array([driver]), method, 0.5, 5.0, limit)


def test_a_product_that_never_sold_borrows_from_its_similar_item():
    known = evidence(["mixer", "mixer", "hook"], co_cart={0: {2: 0.4}}, similar={1: {0: 0.9}})
    found = candidates(known, 1)
    assert (found.product.tolist(), found.lender.tolist()) == ([2], [0])
    assert found.rates[0, Origin.SIMILAR] == pytest.approx(0.4)
    assert not len(candidates(known, 1, Method.CO_CART).product)
    assert not len(candidates(known, 2).product)


def test_two_hops_need_a_co_cart_edge():
    known = evidence(
        list("abcdef"),
        co_cart={0: {1: 0.5}, 1: {2: 0.5}},
        similar={1: {3: 1.0}, 0: {4: 1.0}, 4: {5: 1.0}},
    )
    assert set(candidates(known, 0).product) == {1, 2, 3}


def test_substitutes_and_dear_or_unavailable_products_take_no_place():
    columns = {
        "price": [10.0, 10.0, 51.0, 10.0, None],
        "available": [True, True, True, False, True],
    }
    known = evidence(list("aabcd"), co_cart={0: dict.fromkeys(range(1, 5), 0.2)}, **columns)
    assert candidates(known, 0).product.tolist() == [4]


def test_a_hub_gets_a_bounded_list_with_its_best_and_room_for_other_types():
    types = ["hub", *(["a"] * 500), *(f"t{i}" for i in range(500))]
    known = evidence(types, co_cart={0: {i: 1 / i for i in range(1, 1001)}})
    assert candidates(known, 0, limit=16).product.tolist() == [1, 2, *range(501, 515)]
