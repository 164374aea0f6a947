"""Segmented softmax on CUDA: one launch, and one more before it if a segment is longer than a tile."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from .structure import Segments
from .tiling_triton import MINUS_INFINITY, TILE, WIDTHS, Tiling, siblings, tile, tiling, width_class


@triton.jit
def top_and_mass(values: tl.tensor) -> tuple:
    """Each row's maximum, and its sum of `exp(value - maximum)`."""
    top = tl.max(values, 1)
    return top, tl.sum(tl.exp(values - tl.where(top > MINUS_INFINITY, top, 0.0)[:, None]), 1)


@triton.jit
def chunk_masses_kernel(
    scores: tl.tensor, partials: tl.tensor, programs: tl.tensor, order: tl.tensor, ptr: tl.tensor
) -> None:
    _, _, start, length, places = tile(programs, order, ptr, WIDTHS - 1)
    values = tl.load(scores + start[:, None] + places, mask=places < length[:, None], other=MINUS_INFINITY)
    top, mass = top_and_mass(values.to(tl.float32))
    tl.store(partials + tl.program_id(0) * 2, tl.max(top, 0))
    tl.store(partials + tl.program_id(0) * 2 + 1, tl.sum(mass, 0))


@triton.jit
def normaliser(
    values: tl.tensor, partials: tl.tensor, programs: tl.tensor, length: tl.tensor, CLASS: tl.constexpr
) -> tuple:
    """The shift and the mass of each row's whole segment: 0 and 1 if nothing in it is finite."""
    top, mass = top_and_mass(values)
    if CLASS == WIDTHS - 1:
        first, count = siblings(programs, length)
        if count > 1:
            mass = tl.zeros_like(mass)
            for block in range(0, count, 256):
                chunks = block + tl.arange(0, 256)
                tops = tl.load(partials + (first + chunks) * 2, mask=chunks < count, other=MINUS_INFINITY)
                masses = tl.load(partials + (first + chunks) * 2 + 1, mask=chunks < count, other=0.0)
                higher = tl.maximum(top, tl.max(tops, 0))
                shift = tl.max(tl.where(higher > MINUS_INFINITY, higher, 0.0), 0)
                mass = mass * tl.exp(top - shift) + tl.sum(masses * tl.exp(tops - shift), 0)
                top = higher
    return tl.where(top > MINUS_INFINITY, top, 0.0), tl.maximum(mass, 1.0)


def chunk_masses(scores: Tensor, tiles: Tiling) -> Tensor:
    partials = scores.new_empty(2 * tiles.chunked + 1, dtype=torch.float32)
    if tiles.chunked:
        chunk_masses_kernel[(tiles.chunked,)](scores, partials, *tiles[:3])
    return partials


@triton.jit
def forward_kernel(
    scores: tl.tensor, out: tl.tensor, partials: tl.tensor, programs: tl.tensor, order: tl.tensor, ptr: tl.tensor
) -> None:
    for CLASS in tl.static_range(WIDTHS):
        if width_class(programs) == CLASS:
            _forward(scores, out, partials, programs, order, ptr, CLASS)


@triton.jit
def _forward(
    scores: tl.tensor,
    out: tl.tensor,
    partials: tl.tensor,
    programs: tl.tensor,
    order: tl.tensor,
    ptr: tl.tensor,
    CLASS: tl.constexpr,
) -> None:
    _, _, start, length, places = tile(programs, order, ptr, CLASS)
    inside, offsets = places < length[:, None], start[:, None] + places
    values = tl.load(scores + offsets, mask=inside, other=MINUS_INFINITY).to(tl.float32)
    shift, mass = normaliser(values, partials, programs, length, CLASS)
    tl.store(out + offsets, tl.exp(values - shift[:, None]) / mass[:, None], mask=inside)


def forward(scores: Tensor, segments: Segments) -> Tensor:
    out, tiles = torch.empty_like(scores), tiling(scores, segments)
    if segments.size:
        forward_kernel[(tiles.total,)](scores, out, chunk_masses(scores, tiles), *tiles[:3])
    return out


@triton.jit
def backward_kernel(
    grad: tl.tensor,
    probabilities: tl.tensor,
    out: tl.tensor,
    partials: tl.tensor,
    programs: tl.tensor,
    order: tl.tensor,
    ptr: tl.tensor,
    PARTIAL: tl.constexpr,
) -> None:
    for CLASS in tl.static_range(WIDTHS):
        if width_class(programs) == CLASS:
            _backward(grad, probabilities, out, partials, programs, order, ptr, CLASS, PARTIAL)


@triton.jit
def _backward(
    grad: tl.tensor,
    probabilities: tl.tensor,
    out: tl.tensor,
    partials: tl.tensor,
    programs: tl.tensor,
    order: tl.tensor,
    ptr: tl.tensor,
    CLASS: tl.constexpr,
    PARTIAL: tl.constexpr,
) -> None:
    _, _, start, length, places = tile(programs, order, ptr, CLASS)
    inside, offsets = places < length[:, None], start[:, None] + places
    incoming = tl.load(grad + offsets, mask=inside, other=0.0).to(tl.float32)
    shares = tl.load(probabilities + offsets, mask=inside, other=0.0).to(tl.float32)
    mean = tl.sum(incoming * shares, 1)
    if PARTIAL:
        tl.store(partials + tl.program_id(0), tl.sum(mean, 0))
    else:
        if CLASS == WIDTHS - 1:
            first, count = siblings(programs, length)
            if count > 1:
                mean = tl.zeros_like(mean)
                for block in range(0, count, TILE):
                    chunks = block + tl.arange(0, TILE)
                    mean += tl.sum(tl.load(partials + first + chunks, mask=chunks < count, other=0.0), 0)
        tl.store(out + offsets, shares * (incoming - mean[:, None]), mask=inside)


def backward(grad: Tensor, probabilities: Tensor, segments: Segments) -> Tensor:
    out, tiles = torch.empty_like(probabilities), tiling(grad, segments)
    partials = grad.new_empty(tiles.chunked + 1, dtype=torch.float32)
    if tiles.chunked:
        backward_kernel[(tiles.chunked,)](grad, probabilities, out, partials, *tiles[:3], PARTIAL=True)
    if segments.size:
        backward_kernel[(tiles.total,)](grad, probabilities, out, partials, *tiles[:3], PARTIAL=False)
    return out
