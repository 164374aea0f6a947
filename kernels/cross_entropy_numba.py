"""The gradient of the cross-entropy on the CPU."""

import numpy as np

from .jit import kernel
from .structure import Segments


def backward(
    grad: np.ndarray, scores: np.ndarray, segments: Segments, targets: np.ndarray, log_totals: np.ndarray
) -> np.ndarray:
    result = scores - np.repeat(log_totals, np.diff(segments.ptr))
    _scale(np.exp(result, result), grad, segments.ptr, targets)
    return result


@kernel
def _scale(probabilities: np.ndarray, grad: np.ndarray, ptr: np.ndarray, targets: np.ndarray) -> None:
    for segment in range(len(grad)):
        run = probabilities[ptr[segment] : ptr[segment + 1]]
        if 0 <= targets[segment] < len(run):
            run[targets[segment]] -= 1
            run *= grad[segment]
        else:
            run[:] = 0
