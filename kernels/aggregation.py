"""Weighted sums over a graph's rows: message passing, pooling and embedding bags."""

import numpy as np

from .dispatch import tensors
from .jit import Array, kernel, matrix, vector_kernel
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
        return segment_softmax(_logits(source, target, graph.ptr, graph.indices, slope), graph)
    return segment_softmax(tensors().EdgeLogits.apply(source, target, graph, slope), graph)


def forward(x: np.ndarray, graph: Csr, weights: np.ndarray, bias: np.ndarray | None, relu: bool) -> np.ndarray:
    out = matrix(graph.count, x.shape[1], x.dtype)
    _forward(x, graph.ptr, graph.indices, weights, bias, relu, out)
    return out


def edge_dots(rows: np.ndarray, columns: np.ndarray, graph: Csr) -> np.ndarray:
    """`rows[i] @ columns[j]` for each edge."""
    return _edge_dots(rows, columns, graph.ptr, graph.indices)


def logits(source: np.ndarray, target: np.ndarray, graph: Csr, slope: float) -> np.ndarray:
    return _logits(source, target, graph.ptr, graph.indices, slope)


@vector_kernel
def _forward(
    x: np.ndarray,
    ptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray | None,
    relu: bool,
    out: np.ndarray,
) -> None:
    width, zero = x.shape[1], x.dtype.type(0)
    for row in range(len(ptr) - 1):
        for feature in range(width):
            out[row, feature] = zero if bias is None else bias[feature]
        # Unsigned indices spare the checks for negative ones, which stop vectorisation.
        for edge in range(np.uint64(ptr[row]), np.uint64(ptr[row + 1])):
            column, weight = np.uint64(indices[edge]), weights[edge]
            for feature in range(width):
                out[row, feature] += weight * x[column, feature]
        if relu:
            for feature in range(width):
                out[row, feature] = max(out[row, feature], zero)


@vector_kernel
def _edge_dots(rows: np.ndarray, columns: np.ndarray, ptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    dots = np.empty(len(indices), rows.dtype)
    for row in range(len(ptr) - 1):
        for edge in range(ptr[row], ptr[row + 1]):
            column, dot = np.uint64(indices[edge]), rows.dtype.type(0)
            for feature in range(rows.shape[1]):
                dot += rows[row, feature] * columns[column, feature]
            dots[edge] = dot
    return dots


@kernel
def _logits(source: np.ndarray, target: np.ndarray, ptr: np.ndarray, indices: np.ndarray, slope: float) -> np.ndarray:
    out = np.empty(len(indices), source.dtype)
    for row in range(len(ptr) - 1):
        for edge in range(ptr[row], ptr[row + 1]):
            value = source[indices[edge], 0] + target[row, 0]
            out[edge] = value if value > 0 else value * slope
    return out
