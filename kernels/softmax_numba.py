"""The gradient of the softmax on the CPU."""

import numpy as np

from .jit import bounds, vector_kernel
from .structure import Segments


def backward(grad: np.ndarray, probabilities: np.ndarray, segments: Segments) -> np.ndarray:
    return _backward(grad, probabilities, segments.ptr)


@vector_kernel
def _backward(grad: np.ndarray, probabilities: np.ndarray, ptr: np.ndarray) -> np.ndarray:
    result = grad * probabilities
    for segment in range(len(ptr) - 1):
        start, end = bounds(ptr, segment)
        # In double precision, which stays exact enough over a million terms.
        total = 0.0
        for i in range(start, end):
            total += result[i]
        mean = result.dtype.type(total)
        for i in range(start, end):
            result[i] -= probabilities[i] * mean
    return result
