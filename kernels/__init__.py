"""Per-graph ops over ragged batches.

Each op takes NumPy arrays or torch tensors and returns the same kind. On the CPU, the forward kernels are the
core's, and those that only training needs are numba's. CUDA tensors go to Triton. Tensors carry gradients, and
arrays import neither torch nor numba.

An op `name` lives in `name.py` (the public function and its calls to the core), `name_numba.py` and `name_triton.py`.
"""

from .aggregation import aggregate, edge_softmax
from .cross_entropy import segment_cross_entropy
from .dense import linear
from .dropout import dropout
from .softmax import segment_softmax
from .structure import Csr, Segments
from .topk import Gated, topk_gate

__all__ = [
    "Csr",
    "Gated",
    "Segments",
    "aggregate",
    "dropout",
    "edge_softmax",
    "linear",
    "segment_cross_entropy",
    "segment_softmax",
    "topk_gate",
]
