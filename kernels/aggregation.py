"""Weighted sums over a graph's rows: message passing, pooling and embedding bags."""

import numpy as np

from .. import _core
from .arrays import Array, floats
from .dispatch import tensors
from .softmax import segment_softmax
from .structure import Csr


def aggregate(x: Array, graph: Csr, weights: Array = "sum", bias: Array | None = None, relu: bool = False) -> Array:
    """`out[i] = sum(weight * x[j] for each edge of row i) + bias`, then an optional ReLU.

    `weights` holds one value for each edge, or names those of `Csr.weights`.
    """
    named = type(weights) is str
    if x.ndim != 2 or len(x) != graph.columns or not (named or weights.shape == (graph.size,)):
        raise ValueError(f"expected {graph.columns} rows of features and {graph.size} weights")
    if bias is not None and bias.shape != x.shape[1:]:
        raise ValueError("expected one bias for each feature")
    if type(x) is np.ndarray:
        return forward(x, graph, graph.weights(weights) if named else weights, bias, relu)
    if named:
        weights = tensors().resident(x, graph, weights, graph.weights(weights))
    return tensors().Aggregate.apply(x, graph, weights, bias, relu)


def edge_softmax(source: Array, target: Array, graph: Csr, slope: float = 0.2) -> Array:
    """GAT's attention: the softmax over each row `i` of `leaky_relu(source[j] + target[i])`.

    `source` and `target` are columns, with one row for each node.
    """
    if source.shape != (graph.columns, 1) or target.shape != (graph.count, 1):
        raise ValueError("expected a column of source terms and a column of target terms")
    if type(source) is np.ndarray:
        return segment_softmax(logits(source, target, graph, slope), graph)
    return segment_softmax(tensors().EdgeLogits.apply(source, target, graph, slope), graph)


def forward(x: np.ndarray, graph: Csr, weights: np.ndarray, bias: np.ndarray | None, relu: bool) -> np.ndarray:
    return _core.aggregate(floats(x), graph, floats(weights), None if bias is None else floats(bias), relu)


def logits(source: np.ndarray, target: np.ndarray, graph: Csr, slope: float) -> np.ndarray:
    return _core.edge_logits(floats(source), floats(target), graph, slope)
