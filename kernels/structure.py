"""The shape of a ragged batch. It lives on the host; what a device needs of it is made once."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from .jit import Array, kernel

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
        return self.once("loops", lambda: Csr(*_add_loops(self.ptr, self.indices), self.columns, True))

    def transposed(self) -> tuple[Csr, np.ndarray]:
        """The reversed graph, and for each of its edges that edge's place in this one."""

        def make() -> tuple[Csr, np.ndarray]:
            ptr, indices, places = _transpose(self.ptr, self.indices, self.columns)
            return Csr(ptr, indices, self.count, True), places

        return self.once("transposed", make)

    def distinct(self) -> tuple[Csr, Csr]:
        """This graph with the leaves of each hub as one row, and the graph that copies those rows back.

        Most posts of a cascade are leaves, so work on the neighbours' sums shrinks severalfold.
        """

        def make() -> tuple[Csr, Csr]:
            ptr, indices, steps, places = _distinct(self.ptr, self.indices, self.columns)
            return Csr(ptr, indices, self.columns, True), Csr(steps, places, len(ptr) - 1, True)

        return self.once("distinct", make)

    def weights(self, kind: str) -> np.ndarray:
        """Edge weights: `sum`, `mean`, `root` (over the root of the degree) or `symmetric` (GCN's)."""
        if kind not in _WEIGHTS or (kind == "symmetric" and self.columns != self.count):
            raise ValueError(f"weights must be one of {', '.join(_WEIGHTS)}; symmetric ones need a square graph")
        return self.once(kind, lambda: _weights(self.ptr, self.indices, _WEIGHTS[kind]))


_WEIGHTS = {"sum": 0, "mean": 1, "root": 2, "symmetric": 3}


@kernel
def _weights(ptr: np.ndarray, indices: np.ndarray, kind: int) -> np.ndarray:
    weights = np.empty(len(indices), np.float32)
    for row in range(len(ptr) - 1):
        degree = np.float32(ptr[row + 1] - ptr[row])
        own = np.float32(1) / (np.float32(1) if kind == 0 else degree if kind == 1 else np.sqrt(degree))
        for edge in range(np.uint64(ptr[row]), np.uint64(ptr[row + 1])):
            weights[edge] = own
            if kind == 3:
                other = ptr[indices[edge] + 1] - ptr[indices[edge]]
                weights[edge] = own / np.sqrt(np.float32(other)) if other else 0
    return weights


@kernel
def _add_loops(ptr: np.ndarray, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = len(ptr) - 1
    looped_ptr = np.zeros(rows + 1, np.int32)
    looped = np.empty(len(indices) + rows, np.int32)
    for row in range(rows):
        for edge in range(ptr[row], ptr[row + 1]):
            looped[edge + row] = indices[edge]
        looped[ptr[row + 1] + row] = row
        looped_ptr[row + 1] = ptr[row + 1] + row + 1
    return looped_ptr, looped


@kernel
def _distinct(ptr: np.ndarray, indices: np.ndarray, columns: int) -> tuple[np.ndarray, ...]:
    rows = len(ptr) - 1
    kept_ptr, kept, places = np.zeros(rows + 1, np.int32), np.empty_like(indices), np.empty(rows, np.int32)
    leaf_of = np.full(columns, -1, np.int32)
    count = 0
    for row in range(rows):
        start, degree = ptr[row], ptr[row + 1] - ptr[row]
        if degree == 1 and leaf_of[indices[start]] >= 0:
            places[row] = leaf_of[indices[start]]
            continue
        if degree == 1:
            leaf_of[indices[start]] = count
        for step in range(degree):
            kept[kept_ptr[count] + step] = indices[start + step]
        places[row], kept_ptr[count + 1] = count, kept_ptr[count] + degree
        count += 1
    return kept_ptr[: count + 1], kept[: kept_ptr[count]], np.arange(rows + 1).astype(np.int32), places


@kernel
def _transpose(ptr: np.ndarray, indices: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts = np.zeros(columns + 2, np.int32)
    for column in indices:
        starts[column + 2] += 1
    for column in range(columns):
        starts[column + 2] += starts[column + 1]
    rows, places = np.empty_like(indices), np.empty_like(indices)
    for row in range(len(ptr) - 1):
        for edge in range(ptr[row], ptr[row + 1]):
            place = starts[indices[edge] + 1]
            rows[place], places[place] = row, edge
            starts[indices[edge] + 1] = place + 1
    return starts[:-1], rows, places
