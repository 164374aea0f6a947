"""The default model. Each round, a node hears its neighbours and a summary of its whole cascade,
so it is judged against its rivals even where no link joins them."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING

from .base import Config, Model, Output
from .ops import Ops, Value

if TYPE_CHECKING:
    import numpy as np

BUCKETS = 1 << 17
WORD_WIDTH = 16
OPENING_WIDTH = 32


class Tracer(Model):
    @staticmethod
    def adapt(config: Config) -> Config:
        """Hashed text goes through a learned table, not into columns."""
        others = {kind: width for kind, width in config.embeddings.items() if kind != "content"}
        return dataclasses.replace(config, embeddings=others, buckets=BUCKETS if "content" in config.embeddings else 1)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        width = self.config.width
        square, row, column = (width, width), (width,), (width, 1)
        shapes: dict[str, tuple[int, ...]] = {
            "words": (self.config.buckets, WORD_WIDTH),
            "in.words": (WORD_WIDTH, width),
            "in.features": (self.input_width, width),
            "in.bias": row,
            "mix": square,
            "mix.bias": row,
            "score": column,
            "absent.best": square,
            "absent.mean": square,
            "absent.bias": row,
            "absent.out": column,
            "absent.out.bias": (1,),
            "opening": (len(self.config.columns), OPENING_WIDTH),
            "opening.bias": (OPENING_WIDTH,),
            "opening.out": (OPENING_WIDTH, 1),
            "opening.out.bias": (1,),
        }
        for layer in range(self.config.layers):
            shapes |= {f"{layer}.{name}": square for name in ("own", "near", "best", "mean", "out")}
            shapes |= {f"{layer}.look": column, f"{layer}.bias": row}
        return shapes

    def initial(self, name: str, shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
        import numpy as np

        # A word that training never met must say nothing.
        return np.zeros(shape) if name == "words" else super().initial(name, shape, random)

    def stored(self, name: str) -> np.ndarray:
        return super().stored(name).astype("float16" if name == "words" else "float32")

    def define(self, ops: Ops) -> Output:
        w, linear, has_words = ops.weights, ops.linear, self.config.buckets > 1

        def summary(best: Value, mean: Value, prefix: str, relu: bool = False) -> Value:
            return linear(best, w[prefix + "best"], linear(mean, w[prefix + "mean"], w[prefix + "bias"]), relu)

        def change(h: Value, prefix: str) -> Value:
            whole = summary(ops.pool(h, ops.shares(linear(h, w[prefix + "look"]))), ops.pool(h), prefix)
            return linear(h, w[prefix + "own"], ops.heard(h, w[prefix + "near"], whole), True)

        h = linear(ops.inputs(), w["in.features"], w["in.bias"], not has_words)
        if has_words:
            h = linear(ops.noise(ops.words(w["words"]), 0.5), w["in.words"], h, True)
        h = linear(h, w["mix"], w["mix.bias"], True)
        *rounds, last = (f"{layer}." for layer in range(self.config.layers))
        for prefix in rounds:
            h = linear(change(h, prefix), w[prefix + "out"], h)

        # The last round would give `h + final @ out`. All that reads it is linear, so it is never formed.
        final, out = change(h, last), w[last + "out"]
        scores = linear(final, linear(out, w["score"]), linear(h, w["score"]))
        best, mean = (
            linear(ops.pool(final, shares), out, ops.pool(h, shares)) for shares in (ops.shares(scores, True), None)
        )
        return Output(scores, linear(summary(best, mean, "absent.", True), w["absent.out"], w["absent.out.bias"]))

    def define_opening(self, ops: Ops, x: Value) -> Output:
        w = ops.weights
        hidden = ops.linear(x, w["opening"], w["opening.bias"], True)
        return Output(ops.linear(hidden, w["opening.out"], w["opening.out.bias"]))
