"""Segmented cross-entropy on CUDA. Neither pass writes the probabilities to memory."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from .softmax_triton import chunk_masses, normaliser
from .structure import Segments
from .tiling_triton import MINUS_INFINITY, WIDTHS, tile, tiling, width_class


@triton.jit
def forward_kernel(
    scores: tl.tensor,
    targets: tl.tensor,
    losses: tl.tensor,
    log_totals: tl.tensor,
    partials: tl.tensor,
    programs: tl.tensor,
    order: tl.tensor,
    ptr: tl.tensor,
) -> None:
    for CLASS in tl.static_range(WIDTHS):
        # Of a long segment's programs, the first does the work, from the others' partial sums.
        if (width_class(programs) == CLASS) & (tl.load(programs + tl.program_id(0) * 4 + 3) == 0):
            _forward(scores, targets, losses, log_totals, partials, programs, order, ptr, CLASS)


@triton.jit
def _forward(
    scores: tl.tensor,
    targets: tl.tensor,
    losses: tl.tensor,
    log_totals: tl.tensor,
    partials: tl.tensor,
    programs: tl.tensor,
    order: tl.tensor,
    ptr: tl.tensor,
    CLASS: tl.constexpr,
) -> None:
    segment, used, start, length, places = tile(programs, order, ptr, CLASS)
    values = tl.load(scores + start[:, None] + places, mask=places < length[:, None], other=MINUS_INFINITY)
    shift, mass = normaliser(values.to(tl.float32), partials, programs, length, CLASS)
    target = tl.load(targets + segment, mask=used, other=-1)
    scored = (target >= 0) & (target < length)
    own = tl.load(scores + start + target, mask=scored, other=0.0).to(tl.float32)
    tl.store(losses + segment, tl.where(scored, shift - own + tl.log(mass), 0.0), mask=used)
    tl.store(log_totals + segment, shift + tl.log(mass), mask=used)


def forward(scores: Tensor, segments: Segments, targets: Tensor) -> tuple[Tensor, Tensor]:
    losses, log_totals = (scores.new_empty(segments.count, dtype=torch.float32) for _ in range(2))
    tiles = tiling(scores, segments)
    if tiles.total:
        forward_kernel[(tiles.total,)](scores, targets, losses, log_totals, chunk_masses(scores, tiles), *tiles[:3])
    return losses, log_totals


@triton.jit
def backward_kernel(
    grad: tl.tensor,
    scores: tl.tensor,
    targets: tl.tensor,
    log_totals: tl.tensor,
    out: tl.tensor,
    programs: tl.tensor,
    order: tl.tensor,
    ptr: tl.tensor,
) -> None:
    for CLASS in tl.static_range(WIDTHS):
        if width_class(programs) == CLASS:
            _backward(grad, scores, targets, log_totals, out, programs, order, ptr, CLASS)


@triton.jit
def _backward(
    grad: tl.tensor,
    scores: tl.tensor,
    targets: tl.tensor,
    log_totals: tl.tensor,
    out: tl.tensor,
    programs: tl.tensor,
    order: tl.tensor,
    ptr: tl.tensor,
    CLASS: tl.constexpr,
) -> None:
    segment, used, start, length, places = tile(programs, order, ptr, CLASS)
    inside, offsets = places < length[:, None], start[:, None] + places
    values = tl.load(scores + offsets, mask=inside, other=MINUS_INFINITY).to(tl.float32)
    target = tl.load(targets + segment, mask=used, other=-1)
    incoming = tl.load(grad + segment, mask=(target >= 0) & (target < length), other=0.0)
    shares = tl.exp(values - tl.load(log_totals + segment, mask=used, other=0.0)[:, None])
    tl.store(out + offsets, (shares - tl.where(places == target[:, None], 1.0, 0.0)) * incoming[:, None], mask=inside)


def backward(grad: Tensor, scores: Tensor, segments: Segments, targets: Tensor, log_totals: Tensor) -> Tensor:
    out, tiles = torch.empty_like(scores), tiling(scores, segments)
    if segments.size:
        backward_kernel[(tiles.total,)](grad, scores, targets, log_totals, out, *tiles[:3])
    return out
