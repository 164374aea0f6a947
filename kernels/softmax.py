"""Softmax within each segment."""

import numpy as np

from .. import _core
from .arrays import Array, floats
from .dispatch import tensors
from .structure import Segments, segments_of


def segment_softmax(scores: Array, segments: Segments | Array) -> Array:
    """Probabilities that sum to 1 in each segment. A segment of only minus infinity gets zeros."""
    segments = segments_of(scores, segments)
    if type(scores) is np.ndarray:
        return forward(scores, segments)
    return tensors().Softmax.apply(scores, segments)


def forward(scores: np.ndarray, segments: Segments) -> np.ndarray:
    return _core.softmax(floats(scores), segments)
