"""Stage 2's settings."""

import math
from dataclasses import dataclass

from ._core import Error


@dataclass(frozen=True, slots=True)
class Gate:
    #: How many candidates a result lists and the entropy covers.
    k: int = 5
    #: In nats, for five candidates. With fewer it shrinks by ln(candidates) / ln 5.
    threshold: float = 1.2
    #: The paper's literal rules: the threshold never shrinks, and all-zero scores are certain.
    paper: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.k <= 64:
            raise Error(f"top_k must be from 1 to 64, not {self.k}")
        if not 0 <= self.threshold < math.inf:
            raise Error(f"the threshold must be 0 or more, not {self.threshold}")
