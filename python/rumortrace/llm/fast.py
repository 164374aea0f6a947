"""Fast mode: the model's preference among the candidates, from logits alone, and its fusion with the GNN's."""

import functools
from collections.abc import Sequence

import numpy as np

from .backend import Backend, Prompt
from .evidence import SYSTEM, Evidence

#: Users' caches are keyed by the prompt, so a change of wording would lose their answers.
QUESTION = 'Which candidate started the cascade? Answer as {"source": "<number>"}.'
START = '{"source": "'
#: A model's logit gaps beyond this say no more.
SUREST = 12.0


class Scorer:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._bias = functools.cache(self._measure_bias)

    def _logits(self, evidence: Evidence, orders: list[list[int]]) -> np.ndarray:
        questions = [evidence.listing(order) + QUESTION for order in orders]
        numbers = [str(number + 1) for number in range(len(evidence.lines))]
        return np.array(self.backend.choose(Prompt(SYSTEM, (evidence.background,)), questions, START, numbers))

    def _measure_bias(self, count: int) -> np.ndarray:
        """What the model makes of each place when all candidates are the same."""
        return self._logits(Evidence(['"a post"'] * count, [[]] * count, ""), [list(range(count))])[0]

    def __call__(self, evidence: Evidence) -> np.ndarray:
        """A score for each candidate, at most 0.

        Position bias is cancelled twice: its fixed part is subtracted, and a lean towards one end
        that depends on the posts averages out over the list and its reverse.
        """
        order = list(range(len(evidence.lines)))
        # Nothing but their places can tell equal candidates apart.
        same = np.array([[a == b for a in evidence.lines] for b in evidence.lines]) & ~np.array(
            list(map(bool, evidence.linked))
        )
        same = same & same.T | np.eye(len(order), dtype=bool)
        if same.all():
            return np.zeros(len(order))
        forward, backward = self._logits(evidence, [order, order[::-1]]) - self._bias(len(order))
        both = (forward + backward[::-1]) / 2
        scores = np.array([both[row].mean() for row in same])
        return np.maximum(scores - scores.max(), -SUREST)


def fuse(prior: np.ndarray, scores: np.ndarray, weight: float) -> np.ndarray:
    """Shares the candidates' total probability out anew, in proportion to `prior * exp(weight * score)`."""
    posterior = np.maximum(prior, 1e-9) * np.exp(weight * scores)
    return posterior * (prior.sum() / posterior.sum())


def fit_weight(cases: Sequence[tuple[np.ndarray, np.ndarray, int]], slack: float) -> float:
    """From cases of a prior, the model's scores and the true place: the least weight whose
    log-likelihood is within `slack` of the best. A slack of 2 is about two standard errors."""
    weights = [0.0, *np.geomspace(0.01, 10, 100).tolist()]
    fits = np.array(
        [sum(np.log(max(fuse(prior, scores, w)[true], 1e-12)) for prior, scores, true in cases) for w in weights]
    )
    return weights[int(np.argmax(fits >= fits.max() - slack - 1e-9))]
