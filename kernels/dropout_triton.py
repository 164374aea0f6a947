"""Seeded dropout on CUDA."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from .tiling_triton import TILE


@triton.jit(do_not_specialize=["seed"])
def forward_kernel(x: tl.tensor, out: tl.tensor, count: tl.tensor, rate: tl.tensor, seed: tl.tensor) -> None:
    offsets = tl.program_id(0).to(tl.int64) * TILE + tl.arange(0, TILE)
    values = tl.load(x + offsets, mask=offsets < count, other=0.0).to(tl.float32)
    kept = tl.rand(seed, offsets.to(tl.int32)) >= rate
    tl.store(out + offsets, tl.where(kept, values / (1 - rate), 0.0), mask=offsets < count)


def forward(x: Tensor, rate: float, seed: int) -> Tensor:
    out = torch.empty_like(x)
    if x.numel():
        forward_kernel[(triton.cdiv(x.numel(), TILE.value),)](x, out, x.numel(), rate, seed)
    return out
