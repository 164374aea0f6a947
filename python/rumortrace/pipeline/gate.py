"""Stage 2's settings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .._core import MOST_CANDIDATES, Error, Result


@dataclass(frozen=True, slots=True)
class Gate:
    #: How many candidates a result lists and the entropy covers.
    k: int = 5
    #: In nats, for five candidates. With fewer it shrinks by ln(candidates) / ln 5.
    threshold: float = 1.2
    #: The paper's literal rules: the threshold never shrinks, and all-zero scores are certain.
    paper: bool = False
    #: The share of a call's cascades to send on, whatever the threshold says.
    budget: float | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.k <= MOST_CANDIDATES:
            raise Error(f"top_k must be from 1 to {MOST_CANDIDATES}, not {self.k}")
        if not 0 <= self.threshold < math.inf:
            raise Error(f"the threshold must be 0 or more, not {self.threshold}")
        if not 0 <= (self.budget or 0) <= 1:
            raise Error(f"the budget must be a share from 0 to 1, not {self.budget}")

    def select(self, results: Sequence[Result]) -> list[int]:
        """Which results go on to the LLM."""
        if self.budget is None:
            return [index for index, result in enumerate(results) if result.uncertain]
        ranked = [index for index, result in enumerate(results) if len(result.candidates) > 1]
        ranked.sort(key=lambda index: urgency(results[index]), reverse=True)
        return sorted(ranked[: round(self.budget * len(results))])


def urgency(result: Result) -> tuple[bool, float]:
    """Orders ranked results by how unsure they are, whatever their number of candidates."""
    return result.uncertain, result.entropy / math.log(max(len(result.candidates), 2))
