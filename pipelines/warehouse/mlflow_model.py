"""A SEAL model as MLflow describes one: with a signature, which Unity Catalog requires, and a
loader for `mlflow.pyfunc.load_model`. Nothing is pickled."""

import numpy as np
from mlflow.models import Model, ModelSignature
from mlflow.types import Schema, TensorSpec

DESCRIPTOR = "MLmodel"

_INPUTS = {
    "edges": (np.int64, (-1, 2)),
    "weights": (np.float32, (-1,)),
    "kinds": (np.int64, (-1,)),
    "node_features": (np.float32, (-1, -1)),
    "pairs": (np.int64, (-1, 2)),
    "pair_features": (np.float32, (-1, -1)),
}
"""A graph, and the pairs of its nodes to score. The model's model.json names the features."""


def descriptor() -> str:
    inputs = [TensorSpec(np.dtype(kind), shape, name) for name, (kind, shape) in _INPUTS.items()]
    outputs = [TensorSpec(np.dtype(np.float32), (-1, -1))]
    model = Model(signature=ModelSignature(Schema([*inputs]), Schema([*outputs])))
    return model.add_flavor("python_function", loader_module=__name__).to_yaml()


class _Predictor:
    def __init__(self, folder: str) -> None:
        import seal

        self._model = seal.load(folder)

    def predict(self, arrays: dict[str, np.ndarray]) -> np.ndarray:
        import seal

        model, nodes, (sources, targets) = self._model, arrays["node_features"], arrays["edges"].T
        edges = sources, targets, arrays["weights"], arrays["kinds"]
        graph = seal.Graph.from_edges(
            len(nodes), *edges, num_kinds=model.num_kinds, directed=model.directed
        )
        return seal.score(model, seal.Links(graph, arrays["pairs"], nodes, arrays["pair_features"]))


_load_pyfunc = _Predictor  # the name that MLflow calls
