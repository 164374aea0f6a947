"""A linear layer. Tensors use torch's matrix product, and arrays the core's, whose rows do not depend on each other."""

import numpy as np

from .. import _core
from .arrays import Array, floats
from .dispatch import tensors


def linear(x: Array, weight: Array, base: Array | None = None, relu: bool = False) -> Array:
    """`x @ weight + base`, then an optional ReLU. `base` is a bias, or has a row for each of `x`."""
    if type(x) is not np.ndarray:
        out = x @ weight if base is None else tensors().torch.addmm(base, x, weight)
        return out.relu_() if relu else out
    if x.ndim != 2 or weight.ndim != 2 or len(weight) != x.shape[1]:
        raise ValueError("expected a row of weights for each feature")
    if base is not None:
        base = floats(np.atleast_2d(base))
        if base.shape not in ((1, weight.shape[1]), (len(x), weight.shape[1])):
            raise ValueError("expected a bias, or a base of the result's shape")
    return _core.linear(floats(x), floats(weight), base, relu)
