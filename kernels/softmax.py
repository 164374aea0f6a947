"""Softmax within each segment."""

import numpy as np

from .dispatch import tensors
from .jit import Array, kernel, vector_kernel
from .structure import Segments, segments_of


def segment_softmax(scores: Array, segments: Segments | Array) -> Array:
    """Probabilities that sum to 1 in each segment. A segment of only minus infinity gets zeros."""
    segments = segments_of(scores, segments)
    if type(scores) is np.ndarray:
        return forward(scores, segments)
    return tensors().Softmax.apply(scores, segments)


def exponentials(scores: np.ndarray, segments: Segments) -> tuple[np.ndarray, np.ndarray]:
    """`exp(score - top)` for each score, and each segment's `top`. NumPy's exp is vectorised; numba's is not."""
    shifted, tops = _shift(scores, segments.ptr)
    return np.exp(shifted, shifted), tops


def forward(scores: np.ndarray, segments: Segments) -> np.ndarray:
    probabilities = exponentials(scores, segments)[0]
    _normalise(probabilities, segments.ptr)
    return probabilities


def backward(grad: np.ndarray, probabilities: np.ndarray, segments: Segments) -> np.ndarray:
    return _backward(grad, probabilities, segments.ptr)


@kernel
def bounds(ptr: np.ndarray, segment: int) -> tuple[np.uint64, np.uint64]:
    """Unsigned, because numba checks a signed index for being negative, and then cannot vectorise."""
    return np.uint64(ptr[segment]), np.uint64(ptr[segment + 1])


@kernel
def _shift(scores: np.ndarray, ptr: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shifted, tops = np.empty_like(scores), np.empty(len(ptr) - 1, scores.dtype)
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    for segment in range(len(ptr) - 1):
        start, end = bounds(ptr, segment)
        # Four running maxima, because each comparison waits for the one before it.
        a = b = c = d = scores.dtype.type(-np.inf)
        for i in range(start, end, np.uint64(4)):
            a, b = max(a, scores[i]), max(b, scores[min(i + one, end - one)])
            c, d = max(c, scores[min(i + two, end - one)]), max(d, scores[min(i + three, end - one)])
        top = max(max(a, b), max(c, d))
        top = tops[segment] = top if top > -np.inf else scores.dtype.type(0)
        for i in range(start, end):
            shifted[i] = scores[i] - top
    return shifted, tops


@vector_kernel
def total(values: np.ndarray, start: np.uint64, end: np.uint64) -> float:
    """A sum in double precision, which stays exact enough over a million terms."""
    result = 0.0
    for i in range(start, end):
        result += values[i]
    return result


@kernel
def _normalise(values: np.ndarray, ptr: np.ndarray) -> None:
    for segment in range(len(ptr) - 1):
        start, end = bounds(ptr, segment)
        scale = values.dtype.type(1 / max(total(values, start, end), 1.0))
        for i in range(start, end):
            values[i] *= scale


@vector_kernel
def _backward(grad: np.ndarray, probabilities: np.ndarray, ptr: np.ndarray) -> np.ndarray:
    result = grad * probabilities
    for segment in range(len(ptr) - 1):
        start, end = bounds(ptr, segment)
        mean = result.dtype.type(total(result, start, end))
        for i in range(start, end):
            result[i] -= probabilities[i] * mean
    return result
