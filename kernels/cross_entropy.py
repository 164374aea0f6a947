"""Cross-entropy within each segment, without the probabilities in between."""

import numpy as np

from .. import _core
from .arrays import Array, floats
from .dispatch import tensors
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
    found = _core.cross_entropy(floats(scores), segments, np.ascontiguousarray(targets, np.int64))
    return found.losses, found.log_totals
