"""Dropout whose mask is a hash of the seed and the position, so the backward pass need not store it."""

from .arrays import Array
from .dispatch import tensors


def dropout(x: Array, rate: float, seed: int) -> Array:
    """Zeroes a share `rate` of a tensor's values and scales up the rest. `seed` is below 2**31."""
    return tensors().Dropout.apply(x, rate, seed) if rate else x
