"""Makes a model's probabilities match how often they come true on validation data."""

import math
from itertools import pairwise

import numpy as np

from .._core import Cascades, mass_above
from ..kernels import segment_cross_entropy, segment_softmax
from ..models import Model
from ..pipeline.ranking import Ranker
from .scoring import Scored

#: With fewer examples than this, a fit would be mostly noise.
FEWEST = 30


def logistic_fit(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """Platt's scale and offset, by Newton's method, pulled slightly towards (1, 0)."""
    design, prior = np.stack([x, np.ones_like(x)], 1).astype(np.float64), np.array([1.0, 0.0])
    fit = np.zeros(2)
    for _ in range(25):
        p = 0.5 + 0.5 * np.tanh(design @ fit / 2)
        fit -= np.linalg.solve((design.T * (p * (1 - p))) @ design + np.eye(2), design.T @ (p - y) + fit - prior)
    return float(fit[0]), float(fit[1])


def calibrate(model: Model, validation: Cascades, device: str, threads: int) -> None:
    """Sets the temperature, the fit of `source_absent` and the conformal table."""
    config = model.config
    config.temperature = 1.0
    scored = Scored.of(Ranker(model, device=device, threads=threads), validation)
    ptr, labels, scores = scored.ptr, scored.labels, scored.scores
    open_ = (scored.top[:, 1] >= 0) & (labels >= 0) & np.isfinite(scores[ptr[:-1] + np.maximum(labels, 0)])
    targets = np.where(open_, labels, -1)
    if open_.sum() >= FEWEST:
        grid = np.geomspace(0.5, 4, 61).tolist()
        config.temperature = min(grid, key=lambda t: segment_cross_entropy(scores / t, ptr, targets).sum())
    if config.absent_fit and scored.absent is not None and min((labels < 0).sum(), (labels >= 0).sum()) >= FEWEST:
        config.absent_fit = logistic_fit(scored.absent, labels < 0)

    # A set takes nodes in order until it passes a mass. This is the mass that would have reached the
    # source, placed at random within the source's own share, so that the table does not jump from 0 to 1.
    probabilities = segment_softmax(scores / config.temperature, ptr)
    random = np.random.default_rng(0)
    needed = sorted(
        mass_above(probabilities[start:end])[label] + random.random() * probabilities[start + label]
        for (start, end), label in zip(pairwise(ptr), targets, strict=True)
        if label >= 0
    )
    places = (math.ceil((len(needed) + 1) * percent / 100) for percent in range(101))
    config.conformal = [
        float(needed[max(place - 1, 0)]) if needed and place <= len(needed) else 1.0 for place in places
    ]
