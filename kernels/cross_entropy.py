"""Cross-entropy within each segment, without the probabilities in between."""

import numpy as np

from .dispatch import tensors
from .jit import Array, kernel
from .softmax import bounds, exponentials, total
from .structure import Segments, segments_of


def segment_cross_entropy(scores: Array, segments: Segments | Array, targets: Array) -> Array:
    """One loss for each segment. `targets` count from the segment's start; one outside it has no loss."""
    segments = segments_of(scores, segments)
    if targets.shape != (segments.count,):
        raise ValueError(f"expected one target for each of {segments.count} segments")
    if type(scores) is np.ndarray:
        return forward(scores, segments, targets)[0]
    return tensors().CrossEntropy.apply(scores, segments, tensors().beside(scores, targets))


def forward(scores: np.ndarray, segments: Segments, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The losses, and each segment's log-sum-exp."""
    return _losses(scores, *exponentials(scores, segments), segments.ptr, targets)


def backward(
    grad: np.ndarray, scores: np.ndarray, segments: Segments, targets: np.ndarray, log_totals: np.ndarray
) -> np.ndarray:
    result = scores - np.repeat(log_totals, np.diff(segments.ptr))
    _scale(np.exp(result, result), grad, segments.ptr, targets)
    return result


@kernel
def _losses(
    scores: np.ndarray, powers: np.ndarray, tops: np.ndarray, ptr: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    losses, log_totals = np.zeros_like(tops), np.empty_like(tops)
    for segment in range(len(tops)):
        log_total = np.log(max(total(powers, *bounds(ptr, segment)), 1.0))
        log_totals[segment] = tops[segment] + log_total
        if 0 <= targets[segment] < ptr[segment + 1] - ptr[segment]:
            losses[segment] = tops[segment] - scores[ptr[segment] + targets[segment]] + log_total
    return losses, log_totals


@kernel
def _scale(probabilities: np.ndarray, grad: np.ndarray, ptr: np.ndarray, targets: np.ndarray) -> None:
    for segment in range(len(grad)):
        run = probabilities[ptr[segment] : ptr[segment + 1]]
        if 0 <= targets[segment] < len(run):
            run[targets[segment]] -= 1
            run *= grad[segment]
        else:
            run[:] = 0
