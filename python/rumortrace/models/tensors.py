"""Runs a model's definition on a batch of torch tensors, over the kernels."""

from collections.abc import Callable, Mapping

from ..kernels import aggregate, edge_softmax, linear, segment_softmax
from .batch import Batch
from .ops import SLOPE, Noise, Value


class OnTensors:
    """`Ops` for one batch. `x` holds its inputs, and `put` moves an array to the device of the `weights`."""

    linear = staticmethod(linear)

    def __init__(
        self, weights: Mapping[str, Value], batch: Batch, x: Value, put: Callable[[Value], Value], noise: Noise
    ) -> None:
        self.weights, self._batch, self._x, self._put, self._noise = weights, batch, x, put, noise

    def inputs(self) -> Value:
        return self._x

    def words(self, table: Value) -> Value:
        tokens = self._batch.tokens
        return aggregate(table, tokens, self.noise(self._put(tokens.weights("root")), 1.0))

    def heard(self, x: Value, weight: Value, base: Value) -> Value:
        if base.ndim == 1:
            distinct, copies = self._batch.graph.distinct()
            return aggregate(linear(aggregate(x, distinct, "mean"), weight, base), copies)
        owners = self._batch.segments.members().transposed()[0]
        return linear(aggregate(x, self._batch.graph, "mean"), weight, aggregate(base, owners))

    def convolve(self, x: Value, weight: Value, bias: Value) -> Value:
        # The sum comes first, since over the inputs it needs no gradient.
        return linear(aggregate(x, self._batch.graph.with_loops(), "symmetric"), weight, bias, True)

    def attend(self, x: Value, source: Value, target: Value, bias: Value) -> Value:
        graph = self._batch.graph.with_loops()
        return aggregate(x, graph, edge_softmax(source, target, graph, SLOPE), bias, True)

    def shares(self, x: Value, candidates: bool = False) -> Value:
        x = x.reshape(-1)
        return segment_softmax(x + self._put(self._batch.mask) if candidates else x, self._batch.segments)

    def pool(self, x: Value, shares: Value | None = None) -> Value:
        return aggregate(x, self._batch.segments.members(), "mean" if shares is None else shares)

    def noise(self, x: Value, strength: float) -> Value:
        return self._noise(x, strength)
