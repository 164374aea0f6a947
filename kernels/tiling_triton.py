"""How the Triton kernels share out ragged segments.

Every program holds a tile of `TILE` values. Segments are sorted into four widths, and a tile is
64 segments of up to 16 values, 16 of up to 64, 4 of up to 256, or one of up to 1024. A longer
segment is cut into chunks of one tile each; those programs come first.
"""

from typing import NamedTuple

import numpy as np
import triton
import triton.language as tl
from torch import Tensor

from .autograd import resident, upload
from .structure import Segments

TILE = tl.constexpr(1024)
WIDTHS = tl.constexpr(4)
MINUS_INFINITY = tl.constexpr(float("-inf"))


class Tiling(NamedTuple):
    #: For each program: its width class, its place in `order`, its number of segments, its chunk.
    programs: Tensor
    order: Tensor
    ptr: Tensor
    total: int
    #: How many programs hold a chunk of a long segment.
    chunked: int


def cut(lengths: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Cuts runs of these lengths into chunks of `size`: each chunk's run, and its number within it."""
    chunks = np.maximum(-(-lengths // size), 1)
    owners = np.repeat(np.arange(len(lengths)), chunks)
    return owners, np.arange(len(owners)) - (np.cumsum(chunks) - chunks)[owners]


def tiling(values: Tensor, segments: Segments) -> Tiling:
    def make() -> Tiling:
        lengths = np.diff(segments.ptr)
        classes = np.searchsorted([16, 64, 256, TILE.value], lengths).astype(np.uint8)
        order = np.argsort(classes, kind="stable").astype(np.int32)
        bounds = np.searchsorted(classes[order], np.arange(WIDTHS.value + 1))
        owners, chunks = cut(lengths[order[bounds[-1] :]], TILE.value)
        parts = [np.broadcast_arrays(WIDTHS.value - 1, bounds[-1] + owners, 1, chunks)]
        for width in reversed(range(WIDTHS.value)):
            rows = TILE.value // (16 * 4**width)
            places = np.arange(bounds[width], bounds[width + 1], rows)
            parts.append(np.broadcast_arrays(width, places, np.minimum(bounds[width + 1] - places, rows), 0))
        programs = np.concatenate([np.stack(part, 1) for part in parts]).astype(np.int32)
        ptr = resident(values, segments, "ptr", segments.ptr)
        return Tiling(upload(programs, values.device), upload(order, values.device), ptr, len(programs), len(owners))

    return segments.once(("tiling", values.device), make)


@triton.jit
def width_class(programs: tl.tensor) -> tl.tensor:
    return tl.load(programs + tl.program_id(0) * 4)


@triton.jit
def tile(programs: tl.tensor, order: tl.tensor, ptr: tl.tensor, CLASS: tl.constexpr) -> tuple:
    """This program's segments, one a row: which they are, which rows are in use, their starts
    and lengths, and each value's place within its segment."""
    WIDTH: tl.constexpr = 16 * 4**CLASS
    program = programs + tl.program_id(0) * 4
    rows = tl.arange(0, TILE // WIDTH)
    used = rows < tl.load(program + 2)
    segment = tl.load(order + tl.load(program + 1) + rows, mask=used, other=0)
    start = tl.load(ptr + segment, mask=used, other=0)
    length = tl.load(ptr + segment + 1, mask=used, other=0) - start
    places = tl.load(program + 3) * TILE + tl.arange(0, WIDTH)
    return segment, used, start, length, places[None, :]


@triton.jit
def siblings(programs: tl.tensor, length: tl.tensor) -> tuple:
    """For a chunk of a long segment: the segment's first program, and how many it has."""
    return tl.program_id(0) - tl.load(programs + tl.program_id(0) * 4 + 3), tl.cdiv(tl.max(length, 0), TILE)
