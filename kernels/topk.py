"""Each segment's Top-K, their entropy, and the gate's verdict on it."""

import math
from typing import NamedTuple

import numpy as np

from .. import _core
from .._core import MOST_CANDIDATES
from .arrays import Array, floats
from .dispatch import tensors
from .structure import Segments, segments_of

#: The threshold is stated for five candidates.
LOG_FIVE = math.log(5)


class Gated(NamedTuple):
    #: Segments by K places within the segment, best first; -1 past the last candidate.
    top: Array
    #: Of the softmax over the Top-K scores alone, in nats.
    entropy: Array
    uncertain: Array


def topk_gate(
    scores: Array, segments: Segments | Array, k: int = 5, threshold: float = 1.2, paper: bool = False
) -> Gated:
    """Scores of minus infinity are no candidates, and equal scores rank in index order.

    A segment is uncertain when its entropy passes `threshold * ln(candidates) / ln 5`, or when
    its best two are equal. With `paper`, the threshold is not scaled, and all-zero scores are certain.
    """
    segments = segments_of(scores, segments)
    if not 1 <= k <= MOST_CANDIDATES:
        raise ValueError(f"k must be from 1 to {MOST_CANDIDATES}")
    if type(scores) is np.ndarray:
        return Gated(*forward(scores, segments, k, float(threshold), paper))
    return Gated(*tensors().run("topk", "forward", scores, segments, k, float(threshold), paper))


def forward(scores: np.ndarray, segments: Segments, k: int, threshold: float, paper: bool) -> tuple[np.ndarray, ...]:
    found = _core.topk_gate(floats(scores), segments, k, threshold, paper)
    return found.top, found.entropy, found.uncertain
