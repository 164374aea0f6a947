"""A model's scores for labelled cascades, as flat arrays."""

from dataclasses import dataclass

import numpy as np

from .._core import UNKNOWN, Cascades, Error
from ..pipeline.ranking import Ranker
from .figures import Ranks


def labelled(cascades: Cascades) -> Cascades:
    """The cascades that can be learned from and scored: those with several posts and one known source."""
    kept = [
        i
        for i, (cascade, label) in enumerate(zip(cascades, cascades.labels(), strict=True))
        if label != UNKNOWN and len(cascade) > 1
    ]
    if not kept:
        raise Error(
            f"none of the {len(cascades)} cascades has several posts and a known source; "
            "mark one post of each with is_source, or give complete cascades, with parents or times"
        )
    return cascades.take(kept)


@dataclass
class Scored:
    ptr: np.ndarray
    #: Each source's place in its cascade, or `REMOVED`, which is negative, where it was removed.
    labels: np.ndarray
    scores: np.ndarray
    probabilities: np.ndarray
    top: np.ndarray
    entropy: np.ndarray
    uncertain: np.ndarray
    #: Logits before calibration, if the model gives any.
    absent: np.ndarray | None

    @classmethod
    def of(cls, ranker: Ranker, cascades: Cascades) -> "Scored":
        ranking = ranker.rank(cascades)
        ptr, labels = np.cumsum([0, *cascades.sizes()]), np.array(cascades.labels())
        gated = ranking.top, ranking.entropy, ranking.uncertain
        return cls(ptr, labels, ranking.scores, ranking.probabilities, *gated, ranking.absent)

    def loss(self) -> float:
        """The mean cross-entropy of the present sources. One that the record rules out costs a fixed amount."""
        own = self.probabilities[(self.ptr[:-1] + self.labels)[self.labels >= 0]]
        return float(-np.log(np.maximum(own, 1e-9)).mean())

    def ranks(self, scores: np.ndarray | None = None) -> Ranks:
        """For the cascades whose source is present, by the model's scores or by others."""
        ranks = Ranks.of(self.scores if scores is None else scores, self.ptr, np.maximum(self.labels, 0))
        return Ranks(*(part[self.labels >= 0] for part in ranks))
