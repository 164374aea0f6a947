"""The shape of a ragged batch. It lives on the host; what a device needs of it is made once."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from .. import _core
from .arrays import Array

T = TypeVar("T")


def host_indices(values: Array) -> np.ndarray:
    array = np.asarray(values.cpu() if hasattr(values, "cpu") else values)
    if array.ndim != 1 or (array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= 2**31)):
        raise ValueError("expected a flat array of integers from 0 to 2**31 - 1")
    return np.ascontiguousarray(array, np.int32)


class Segments:
    """Consecutive runs of a flat array: segment `i` is `ptr[i]:ptr[i + 1]`.

    Make one for each batch and pass it to every op. Made from a CUDA tensor, it waits for the
    device once. `trusted` skips the checks, for int32 arrays known to be valid.
    """

    __slots__ = ("_made", "count", "ptr", "size")

    def __init__(self, ptr: Array, trusted: bool = False) -> None:
        if not trusted:
            ptr = host_indices(ptr)
            if not len(ptr) or ptr[0] != 0 or (ptr[1:] < ptr[:-1]).any():
                raise ValueError("ptr must start at 0 and never decrease")
        self.ptr: np.ndarray = ptr
        self.count = len(ptr) - 1
        self.size: int = ptr.item(-1)
        self._made: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gave the first time that `key` was asked for."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def members(self) -> Csr:
        """The graph from each segment to its elements. Its transpose leads back."""
        return self.once("members", lambda: Csr(self.ptr, np.arange(self.size, dtype=np.int32), self.size, True))


def segments_of(values: Array, segments: Segments | Array) -> Segments:
    if not isinstance(segments, Segments):
        segments = Segments(segments)
    if values.shape != (segments.size,):
        raise ValueError(f"expected {segments.size} values in one dimension, found shape {tuple(values.shape)}")
    return segments


class Csr(Segments):
    """A graph whose row `i` gathers from `indices[ptr[i]:ptr[i + 1]]`, each below `columns`."""

    __slots__ = ("columns", "indices")

    def __init__(self, ptr: Array, indices: Array, columns: int | None = None, trusted: bool = False) -> None:
        Segments.__init__(self, ptr, trusted)
        self.columns = self.count if columns is None else columns
        self.indices: np.ndarray = indices if trusted else host_indices(indices)
        if not trusted and (len(self.indices) != self.size or self.indices.max(initial=-1) >= self.columns):
            raise ValueError(f"expected {self.size} indices below {self.columns}")

    def with_loops(self) -> Csr:
        """This graph with one more edge from each node to itself."""
        if self.columns != self.count:
            raise ValueError("only a square graph can have self-loops")
        return self.once("loops", lambda: _graph(_core.with_loops(self), self.columns))

    def transposed(self) -> tuple[Csr, np.ndarray]:
        """The reversed graph, and for each of its edges that edge's place in this one."""

        def make() -> tuple[Csr, np.ndarray]:
            reverse = _core.transposed(self)
            return _graph(reverse, self.count), reverse.places

        return self.once("transposed", make)

    def distinct(self) -> tuple[Csr, Csr]:
        """This graph with the leaves of each hub as one row, and the graph that copies those rows back.

        Most posts of a cascade are leaves, so work on the neighbours' sums shrinks severalfold.
        """

        def make() -> tuple[Csr, Csr]:
            kept, steps = _core.distinct(self), np.arange(self.count + 1, dtype=np.int32)
            return _graph(kept, self.columns), Csr(steps, kept.places, len(kept.ptr) - 1, True)

        return self.once("distinct", make)

    def weights(self, kind: str) -> np.ndarray:
        """Edge weights: `sum`, `mean`, `root` (over the root of the degree) or `symmetric` (GCN's)."""
        if kind == "symmetric" and self.columns != self.count:
            raise ValueError("symmetric weights need a square graph")
        return self.once(kind, lambda: _core.edge_weights(self, kind))


def _graph(derived: _core.Derived, columns: int) -> Csr:
    return Csr(derived.ptr, derived.indices, columns, True)
