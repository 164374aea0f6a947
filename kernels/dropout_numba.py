"""Dropout on the CPU."""

import numpy as np

from .jit import vector_kernel


def forward(x: np.ndarray, rate: float, seed: int) -> np.ndarray:
    return _forward(x.reshape(-1), rate, seed).reshape(x.shape)


@vector_kernel
def _forward(x: np.ndarray, rate: float, seed: int) -> np.ndarray:
    word = np.uint32
    out, scale, least = np.empty_like(x), x.dtype.type(1 / (1 - rate)), word(rate * 2**32)
    for i in range(len(x)):
        # MurmurHash3's finaliser.
        bits = word(word(word(i) * word(0x9E3779B1)) + word(seed))
        bits = word(word(bits ^ (bits >> word(16))) * word(0x85EBCA6B))
        bits = word(word(bits ^ (bits >> word(13))) * word(0xC2B2AE35))
        out[i] = x[i] * (scale if bits >= least else x.dtype.type(0))
    return out
