"""The steps that a model's definition is written in.

A definition runs in two ways. On placeholders it yields a plan, with which the core ranks on the CPU (`planning.py`).
On tensors it trains, and ranks on a GPU (`tensors.py`).
"""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeAlias

#: A matrix with a row for each node or for each cascade, or a weight: a torch tensor, or a placeholder in a plan.
Value: TypeAlias = Any
#: Dropout, which training passes in. It takes the values and a multiple of the configured rate.
Noise: TypeAlias = Callable[[Value, float], Value]
#: Of the leaky ReLU in a GAT's attention.
SLOPE = 0.2


class Ops(Protocol):
    @property
    def weights(self) -> Mapping[str, Value]: ...

    def inputs(self) -> Value:
        """For each node, the model's columns and then its embeddings."""

    def words(self, table: Value) -> Value:
        """For each node, the sum of its tokens' rows in `table`, over the root of their number."""

    def linear(self, x: Value, weight: Value, base: Value | None = None, relu: bool = False) -> Value:
        """`x @ weight + base`, then an optional ReLU. `base` is a bias, or has a row for each of `x`."""

    def heard(self, x: Value, weight: Value, base: Value) -> Value:
        """`linear` of the mean over each node's neighbours. `base` is a bias, or has a row for each cascade."""

    def convolve(self, x: Value, weight: Value, bias: Value) -> Value:
        """`linear` of a GCN's sum over each node and its neighbours, through a ReLU."""

    def attend(self, x: Value, source: Value, target: Value, bias: Value) -> Value:
        """A GAT's sum over each node and its neighbours, plus `bias`, through a ReLU."""

    def shares(self, x: Value, candidates: bool = False) -> Value:
        """The softmax of a column over each cascade, or over its candidates alone."""

    def pool(self, x: Value, shares: Value | None = None) -> Value:
        """A row for each cascade: its nodes' mean, or their sum weighted by `shares`."""

    def noise(self, x: Value, strength: float) -> Value:
        """In training, dropout at this multiple of the configured rate."""
