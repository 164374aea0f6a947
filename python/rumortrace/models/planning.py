"""Turns a model's definition into a network that the core runs. rust/model/network/plan.rs defines the steps."""

import functools
from collections.abc import Callable
from typing import Any

import orjson

from .._core import Network, Tensor
from .base import Model, Output
from .files import as_tensor
from .ops import SLOPE, Ops, Value


class _Weights(dict[str, Value]):
    """A weight becomes a step when the definition first uses it."""

    def __init__(self, step: Callable[..., Value]) -> None:
        self.step = step

    def __missing__(self, name: str) -> Value:
        return self.setdefault(name, self.step("weight", name=name))


class Planner:
    """`Ops` that only write down what is asked of them. A value is the place of its step."""

    def __init__(self, columns: list[int], content: int = 0, extra: int = 0) -> None:
        self.steps: list[dict[str, Any]] = []
        self.weights = _Weights(self._step)
        self._inputs = {"columns": columns, "content": content, "extra": extra}

    def _step(self, kind: str, **operands: Any) -> Value:
        self.steps.append({kind: operands})
        return len(self.steps) - 1

    def inputs(self) -> Value:
        return self._step("inputs", **self._inputs)

    def words(self, table: Value) -> Value:
        return self._step("words", table=table)

    def linear(self, x: Value, weight: Value, base: Value | None = None, relu: bool = False) -> Value:
        return self._step("linear", x=x, weight=weight, base=base, relu=relu)

    def heard(self, x: Value, weight: Value, base: Value) -> Value:
        return self.linear(self._step("neighbour_mean", x=x), weight, base)

    def convolve(self, x: Value, weight: Value, bias: Value) -> Value:
        # The product comes first, while `x` still has the zeros that it skips.
        return self._step("convolve", x=self.linear(x, weight), bias=bias)

    def attend(self, x: Value, source: Value, target: Value, bias: Value) -> Value:
        return self._step("attend", x=x, source=source, target=target, slope=SLOPE, bias=bias)

    def shares(self, x: Value, candidates: bool = False) -> Value:
        return self._step("shares", x=x, candidates=candidates)

    def pool(self, x: Value, shares: Value | None = None) -> Value:
        return self._step("pool", x=x, shares=shares)

    def noise(self, x: Value, strength: float) -> Value:
        return x


def _network(plan: bytes, weights: tuple[tuple[str, Tensor], ...]) -> Network:
    return Network(plan, dict(weights))


#: Weights from a file never change, so locators with one model share its network.
_shared_network = functools.lru_cache(4)(_network)


def _planned(model: Model, planner: Planner, define: Callable[[Ops], Output | None]) -> Network | None:
    if (output := define(planner)) is None:
        return None
    plan = orjson.dumps({"steps": planner.steps, "scores": output.scores, "absent": output.absent})
    used = {name: model.weights[name] for name in planner.weights}
    make = _shared_network if all(type(values) is Tensor for values in used.values()) else _network
    return make(plan, tuple((name, as_tensor(values)) for name, values in used.items()))


def scorer(model: Model) -> Network | None:
    content = model.config.embeddings.get("content", 0)
    return _planned(model, Planner(model.places, content, sum(model.extra_embeddings.values())), model.define)


def opening(model: Model) -> Network | None:
    return _planned(model, Planner(model.places), lambda ops: model.define_opening(ops, ops.inputs()))
