"""Cascades as the arrays that training, and models that run in torch, take."""

from collections.abc import Iterator, Sequence

import numpy as np

from .._core import BatchArrays, Cascades
from ..kernels import Csr, Segments


class Batch:
    """The core's arrays for some cascades, not copied. `torch.from_numpy` shares them too."""

    __slots__ = ("_arrays", "cascades", "graph", "mask", "segments", "tokens", "x")

    def __init__(self, cascades: Cascades, buckets: int = 1) -> None:
        self.cascades = cascades
        arrays = self._arrays = BatchArrays(cascades, buckets)
        #: `x` has a row of features for each node. `mask` is 0 for candidates and -inf for the rest.
        self.x, self.mask = arrays.x, arrays.mask
        self.segments = Segments(arrays.ptr, True)
        self.graph = Csr(arrays.link_ptr, arrays.links, None, True)
        self.tokens = Csr(arrays.token_ptr, arrays.tokens, buckets, True)

    def counted_tokens(self) -> np.ndarray:
        """For each node, its tokens counted into the buckets."""
        return self._arrays.counted_tokens(self.tokens.columns)


def spans(sizes: Sequence[int], nodes: int, count: int | None = None) -> Iterator[slice]:
    """Consecutive runs of at most `count` cascades and `nodes` nodes. A larger cascade runs alone."""
    start = held = 0
    for index, size in enumerate(sizes):
        if index > start and (held + size > nodes or index - start == count):
            yield slice(start, index)
            start, held = index, 0
        held += size
    if start < len(sizes):
        yield slice(start, len(sizes))
