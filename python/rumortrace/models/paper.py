"""The node scorers of the TSR-RSD paper: message-passing layers with ReLU, then a linear score."""

from .base import Model, Output
from .ops import Ops, Value


class Backbone(Model):
    def layer_shapes(self, inputs: int, width: int) -> dict[str, tuple[int, ...]]:
        return {"weight": (inputs, width), "bias": (width,)}

    def layer(self, ops: Ops, x: Value, prefix: str) -> Value:
        raise NotImplementedError

    def shapes(self) -> dict[str, tuple[int, ...]]:
        width = self.config.width
        shapes: dict[str, tuple[int, ...]] = {"score.weight": (width, 1), "score.bias": (1,)}
        for layer in range(self.config.layers):
            own = self.layer_shapes(width if layer else self.input_width, width)
            shapes |= {f"{layer}.{name}": shape for name, shape in own.items()}
        return shapes

    def define(self, ops: Ops) -> Output:
        x = ops.inputs()
        for layer in range(self.config.layers):
            x = ops.noise(self.layer(ops, x, f"{layer}."), 1.0)
        return Output(ops.linear(x, ops.weights["score.weight"], ops.weights["score.bias"]))


class Gcn(Backbone):
    def layer(self, ops: Ops, x: Value, prefix: str) -> Value:
        return ops.convolve(x, ops.weights[prefix + "weight"], ops.weights[prefix + "bias"])


class Sage(Backbone):
    def layer_shapes(self, inputs: int, width: int) -> dict[str, tuple[int, ...]]:
        return super().layer_shapes(inputs, width) | {"root": (inputs, width)}

    def layer(self, ops: Ops, x: Value, prefix: str) -> Value:
        w = ops.weights
        return ops.linear(x, w[prefix + "root"], ops.heard(x, w[prefix + "weight"], w[prefix + "bias"]), True)


class Gat(Backbone):
    def layer_shapes(self, inputs: int, width: int) -> dict[str, tuple[int, ...]]:
        return super().layer_shapes(inputs, width) | {"source": (width, 1), "target": (width, 1)}

    def layer(self, ops: Ops, x: Value, prefix: str) -> Value:
        w = ops.weights
        h = ops.linear(x, w[prefix + "weight"])
        source, target = (ops.linear(h, w[prefix + end]) for end in ("source", "target"))
        return ops.attend(h, source, target, w[prefix + "bias"])
