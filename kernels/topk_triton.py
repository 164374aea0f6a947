"""Top-K, entropy and gate on CUDA, in one launch.

Each chunk of a long segment leaves its own Top-K in memory and takes a ticket. The program that
draws the last ticket merges them.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from . import topk
from .structure import Segments
from .tiling_triton import MINUS_INFINITY, TILE, WIDTHS, siblings, tile, tiling, width_class

LOG_FIVE = tl.constexpr(topk.LOG_FIVE)
NOWHERE = tl.constexpr(2**31 - 1)


@triton.jit
def _select(values: tl.tensor, places: tl.tensor, K: tl.constexpr, SLOTS: tl.constexpr) -> tuple:
    """Each row's K best values and their places, best first; the lower place wins a tie."""
    slots = tl.arange(0, SLOTS)[None, :]
    best = tl.full((values.shape[0], SLOTS), MINUS_INFINITY, tl.float32)
    top = tl.full((values.shape[0], SLOTS), NOWHERE, tl.int32)
    for rank in range(K):
        value = tl.max(values, 1)[:, None]
        place = tl.min(tl.where(values == value, places, NOWHERE), 1)[:, None]
        best, top = tl.where(slots == rank, value, best), tl.where(slots == rank, place, top)
        values = tl.where(places == place, MINUS_INFINITY, values)
    return best, top


@triton.jit
def _merge(
    kept: tl.tensor, kept_places: tl.tensor, first: tl.tensor, count: tl.tensor, K: tl.constexpr, SLOTS: tl.constexpr
) -> tuple:
    """The Top-K of `count` chunks' Top-K. The best so far waits in the last slots that were read."""
    slots = tl.arange(0, SLOTS)[None, :]
    best = tl.full((1, SLOTS), MINUS_INFINITY, tl.float32)
    top = tl.full((1, SLOTS), NOWHERE, tl.int32)
    end = (first + count) * SLOTS
    for block in range(first * SLOTS, end - SLOTS, TILE - SLOTS):
        offsets = block + tl.arange(0, TILE)[None, :]
        values = tl.load(kept + offsets, mask=offsets < end, other=MINUS_INFINITY, volatile=True)
        places = tl.load(kept_places + offsets, mask=offsets < end, other=NOWHERE, volatile=True)
        best, top = _select(values, places, K, SLOTS)
        carried = block + TILE - SLOTS + slots
        tl.debug_barrier()
        tl.store(kept + carried, best, mask=carried < end)
        tl.store(kept_places + carried, top, mask=carried < end)
        tl.debug_barrier()
    return best, top


@triton.jit
def _gate(best: tl.tensor, threshold: tl.tensor, PAPER: tl.constexpr) -> tuple:
    present = best > MINUS_INFINITY
    found = tl.sum(present.to(tl.int32), 1)
    first = tl.where(found > 0, tl.max(best, 1), 0.0)[:, None]
    gaps = tl.where(present, best - first, 0.0)
    powers = tl.where(present, tl.exp(gaps), 0.0)
    mass = tl.maximum(tl.sum(powers, 1), 1.0)
    entropy = tl.log(mass) - tl.sum(powers * gaps, 1) / mass
    if PAPER:
        uncertain = (entropy > threshold) & (tl.sum((best == 0).to(tl.int32), 1) < found)
    else:
        scaled = threshold * tl.log(tl.maximum(found, 1).to(tl.float32)) / LOG_FIVE
        uncertain = (entropy > scaled) | (tl.sum((best == first).to(tl.int32), 1) > 1)
    return entropy, uncertain & (found > 1)


@triton.jit
def forward_kernel(
    scores: tl.tensor,
    tops: tl.tensor,
    entropies: tl.tensor,
    verdicts: tl.tensor,
    scratch: tl.tensor,
    programs: tl.tensor,
    order: tl.tensor,
    ptr: tl.tensor,
    chunked: tl.tensor,
    threshold: tl.tensor,
    K: tl.constexpr,
    SLOTS: tl.constexpr,
    PAPER: tl.constexpr,
) -> None:
    for CLASS in tl.static_range(WIDTHS):
        if width_class(programs) == CLASS:
            _forward(
                scores,
                tops,
                entropies,
                verdicts,
                scratch,
                programs,
                order,
                ptr,
                chunked,
                threshold,
                K,
                SLOTS,
                PAPER,
                CLASS,
            )


@triton.jit
def _forward(
    scores: tl.tensor,
    tops: tl.tensor,
    entropies: tl.tensor,
    verdicts: tl.tensor,
    scratch: tl.tensor,
    programs: tl.tensor,
    order: tl.tensor,
    ptr: tl.tensor,
    chunked: tl.tensor,
    threshold: tl.tensor,
    K: tl.constexpr,
    SLOTS: tl.constexpr,
    PAPER: tl.constexpr,
    CLASS: tl.constexpr,
) -> None:
    segment, used, start, length, places = tile(programs, order, ptr, CLASS)
    values = tl.load(scores + start[:, None] + places, mask=places < length[:, None], other=MINUS_INFINITY)
    best, top = _select(values.to(tl.float32), places, K, SLOTS)
    slots = tl.arange(0, SLOTS)[None, :]
    if CLASS == WIDTHS - 1:
        first, count = siblings(programs, length)
        if count > 1:
            # The scratch space holds a ticket counter for each chunk, then places, then values.
            kept_places = scratch + chunked
            kept = (kept_places + chunked * SLOTS).to(tl.pointer_type(tl.float32))
            tl.store(kept + tl.program_id(0) * SLOTS + slots, best)
            tl.store(kept_places + tl.program_id(0) * SLOTS + slots, top)
            tl.debug_barrier()
            ticket = tl.atomic_add(scratch + first, 1, sem="acq_rel")
            used = tl.full((1,), ticket, tl.int32) == count - 1
            if ticket == count - 1:
                best, top = _merge(kept, kept_places, first, count, K, SLOTS)
    entropy, uncertain = _gate(best, threshold, PAPER)
    tl.store(
        tops + segment[:, None] * K + slots, tl.where(best > MINUS_INFINITY, top, -1), mask=used[:, None] & (slots < K)
    )
    tl.store(entropies + segment, entropy, mask=used)
    tl.store(verdicts + segment, uncertain, mask=used)


def forward(scores: Tensor, segments: Segments, k: int, threshold: float, paper: bool) -> tuple[Tensor, Tensor, Tensor]:
    tiles, slots = tiling(scores, segments), max(triton.next_power_of_2(k), 2)
    top = scores.new_empty((segments.count, k), dtype=torch.int32)
    entropy = scores.new_empty(segments.count, dtype=torch.float32)
    uncertain = scores.new_empty(segments.count, dtype=torch.bool)
    scratch = top.new_zeros(tiles.chunked * (1 + 2 * slots)) if tiles.chunked else top
    if tiles.total:
        forward_kernel[(tiles.total,)](
            scores,
            top,
            entropy,
            uncertain,
            scratch,
            *tiles[:3],
            tiles.chunked,
            threshold,
            K=k,
            SLOTS=slots,
            PAPER=paper,
        )
    return top, entropy, uncertain
