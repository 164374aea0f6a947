"""The gradient of `aggregate`'s weights on the CPU."""

import numpy as np

from .jit import vector_kernel
from .structure import Csr


def edge_dots(rows: np.ndarray, columns: np.ndarray, graph: Csr) -> np.ndarray:
    """`rows[i] @ columns[j]` for each edge."""
    return _edge_dots(rows, columns, graph.ptr, graph.indices)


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
