"""The segmented ops as their peers write them. Each takes scores, ptr, the index of each score's
segment, and targets."""

import importlib.util

import torch
from torch_geometric.nn.pool.select.topk import topk
from torch_geometric.utils import scatter, softmax

from rumortrace import kernels


def top_entropy(scores, index, count):
    chosen = topk(scores, 5, index)
    shares = softmax(scores[chosen], index[chosen], num_nodes=count)
    return chosen, scatter(torch.special.entr(shares), index[chosen], dim_size=count) > 1.2


def ours(op, scores, ptr, targets):
    segments = kernels.Segments(ptr)
    return {
        "softmax": lambda: kernels.segment_softmax(scores, segments),
        "cross-entropy": lambda: kernels.segment_cross_entropy(scores, segments, targets),
        "top-k gate": lambda: kernels.topk_gate(scores, segments),
    }[op]


def peers(op, scores, ptr, targets):
    """Every peer's way to do `op`, by name."""
    count, index, own = len(ptr) - 1, torch.repeat_interleave(ptr.diff()), ptr[:-1] + targets
    ways = {"PyG ptr": lambda: softmax(scores, ptr=ptr), "PyG index": lambda: softmax(scores, index, num_nodes=count)}
    if importlib.util.find_spec("torch_scatter"):
        from torch_scatter import gather_csr, scatter_softmax, segment_csr

        def by_segments():
            powers = (scores - gather_csr(segment_csr(scores, ptr, reduce="max"), ptr)).exp()
            return powers / gather_csr(segment_csr(powers, ptr), ptr)

        ways |= {"scatter index": lambda: scatter_softmax(scores, index, dim_size=count), "scatter csr": by_segments}
    if op == "cross-entropy":
        return {name: lambda way=way: -way()[own].log() for name, way in ways.items()}
    return ways if op == "softmax" else {"PyG index": lambda: top_entropy(scores, index, count)}
