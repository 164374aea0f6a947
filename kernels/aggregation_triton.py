"""CSR aggregation on CUDA.

Rows are cut into pieces of at most `PIECE` edges and sorted by length, so the pieces of one
program take equally long, and a hub with 30,000 replies is spread over the whole card.
"""

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from .autograd import resident, upload
from .structure import Csr
from .tiling_triton import cut

PIECE = 32
ROWS = tl.constexpr(16)
EDGES = tl.constexpr(64)


def _pieces(x: Tensor, graph: Csr) -> tuple[Tensor, bool]:
    """Each piece's row, first edge, length, and whether its row has others; and whether any row has."""

    def make() -> tuple[Tensor, bool]:
        degrees = np.diff(graph.ptr)
        rows, numbers = cut(degrees, PIECE)
        lengths = np.minimum(degrees[rows] - numbers * PIECE, PIECE)
        pieces = np.stack([rows, graph.ptr[rows] + numbers * PIECE, lengths, degrees[rows] > PIECE], 1).astype(np.int32)
        return upload(pieces[np.argsort((PIECE - lengths).astype(np.uint8), kind="stable")], x.device), len(
            rows
        ) > graph.count

    return graph.once(("pieces", x.device), make)


def _ends(x: Tensor, graph: Csr) -> tuple[Tensor, Tensor]:
    """Each edge's row and column."""
    rows = graph.once("rows", lambda: np.repeat(np.arange(graph.count, dtype=np.int32), np.diff(graph.ptr)))
    return resident(x, graph, "rows", rows), resident(x, graph, "indices", graph.indices)


def _lanes(width: int) -> int:
    return min(triton.next_power_of_2(width), 64)


@triton.jit
def forward_kernel(
    x: tl.tensor,
    indices: tl.tensor,
    weights: tl.tensor,
    out: tl.tensor,
    pieces: tl.tensor,
    count: tl.tensor,
    width: tl.tensor,
    LANES: tl.constexpr,
) -> None:
    piece = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    features = (tl.program_id(1) * LANES + tl.arange(0, LANES))[None, :]
    used = piece < count
    row = tl.load(pieces + piece * 4, mask=used, other=0)
    first = tl.load(pieces + piece * 4 + 1, mask=used, other=0)
    length = tl.load(pieces + piece * 4 + 2, mask=used, other=0)
    shared = tl.load(pieces + piece * 4 + 3, mask=used, other=0) != 0
    total = tl.zeros((ROWS, LANES), tl.float32)
    for step in range(tl.max(length, 0)):
        live = step < length
        column = tl.load(indices + first + step, mask=live, other=0).to(tl.int64)
        weight = tl.load(weights + first + step, mask=live, other=0.0).to(tl.float32)
        values = tl.load(x + column[:, None] * width + features, mask=live[:, None] & (features < width), other=0.0)
        total += weight[:, None] * values.to(tl.float32)
    destination = out + row.to(tl.int64)[:, None] * width + features
    tl.store(destination, total, mask=(used & ~shared)[:, None] & (features < width))
    tl.atomic_add(destination, total, mask=shared[:, None] & (features < width), sem="relaxed")


def forward(x: Tensor, graph: Csr, weights: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    (pieces, shared), width = _pieces(x, graph), x.shape[1]
    out = (x.new_zeros if shared else x.new_empty)((graph.count, width), dtype=torch.float32)
    if out.numel():
        indices = resident(x, graph, "indices", graph.indices)
        grid = (triton.cdiv(len(pieces), ROWS.value), triton.cdiv(width, _lanes(width)))
        forward_kernel[grid](x, indices, weights, out, pieces, len(pieces), width, LANES=_lanes(width))
    if bias is not None:
        out += bias
    return out.relu_() if relu else out


@triton.jit
def edge_dots_kernel(
    left: tl.tensor,
    right: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    out: tl.tensor,
    count: tl.tensor,
    width: tl.tensor,
    LANES: tl.constexpr,
) -> None:
    edges = tl.program_id(0) * EDGES + tl.arange(0, EDGES)
    row = tl.load(rows + edges, mask=edges < count, other=0).to(tl.int64)[:, None]
    column = tl.load(columns + edges, mask=edges < count, other=0).to(tl.int64)[:, None]
    total = tl.zeros((EDGES, LANES), tl.float32)
    for block in range(0, width, LANES):
        features = (block + tl.arange(0, LANES))[None, :]
        inside = (edges < count)[:, None] & (features < width)
        ours = tl.load(left + row * width + features, mask=inside, other=0.0).to(tl.float32)
        total += ours * tl.load(right + column * width + features, mask=inside, other=0.0).to(tl.float32)
    tl.store(out + edges, tl.sum(total, 1), mask=edges < count)


def edge_dots(rows: Tensor, columns: Tensor, graph: Csr) -> Tensor:
    out, width = rows.new_empty(graph.size, dtype=torch.float32), rows.shape[1]
    if graph.size:
        grid = (triton.cdiv(graph.size, EDGES.value),)
        edge_dots_kernel[grid](rows, columns, *_ends(rows, graph), out, graph.size, width, LANES=_lanes(width))
    return out


def logits(source: Tensor, target: Tensor, graph: Csr, slope: float) -> Tensor:
    rows, columns = _ends(source, graph)
    return torch.nn.functional.leaky_relu(
        source[:, 0].index_select(0, columns) + target[:, 0].index_select(0, rows), slope
    )
