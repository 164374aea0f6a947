"""Each segment's Top-K, their entropy, and the gate's verdict on it."""

import math
from typing import NamedTuple

import numpy as np

from .dispatch import tensors
from .jit import Array, kernel
from .softmax import bounds
from .structure import Segments, segments_of

MOST_CANDIDATES = 64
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
        return Gated(*_forward(scores, segments.ptr, k, float(threshold), paper))
    return Gated(*tensors().run("topk", "forward", scores, segments, k, float(threshold), paper))


def forward(scores: np.ndarray, segments: Segments, k: int, threshold: float, paper: bool) -> tuple[np.ndarray, ...]:
    return _forward(scores, segments.ptr, k, threshold, paper)


@kernel
def _forward(scores: np.ndarray, ptr: np.ndarray, k: int, threshold: float, paper: bool) -> tuple[np.ndarray, ...]:
    count = len(ptr) - 1
    top, entropy, uncertain = np.empty((count, k), np.int32), np.empty(count, np.float32), np.empty(count, np.bool_)
    best = np.empty(k, scores.dtype)
    for segment in range(count):
        start, end = bounds(ptr, segment)
        entropy[segment], uncertain[segment] = 0, False
        for place in range(k):
            top[segment, place] = -1
        found, least = 0, scores.dtype.type(-np.inf)
        for i in range(start, end):
            if scores[i] > least:
                place = min(found, k - 1)
                found = place + 1
                while place and best[place - 1] < scores[i]:
                    best[place], top[segment, place] = best[place - 1], top[segment, place - 1]
                    place -= 1
                best[place], top[segment, place] = scores[i], i - start
                if found == k:
                    least = best[k - 1]
        if found > 1:
            mass, weighted = 1.0, 0.0
            for place in range(1, found):
                gap = best[place] - best[0]
                power = np.exp(gap)
                mass += power
                weighted += power * gap
            entropy[segment] = np.log(mass) - weighted / mass
            if paper:
                uncertain[segment] = entropy[segment] > threshold and not (best[0] == 0 and best[found - 1] == 0)
            else:
                uncertain[segment] = entropy[segment] > threshold * np.log(found) / LOG_FIVE or best[0] == best[1]
    return top, entropy, uncertain
