"""The ops on torch tensors: which device's kernel runs, and the gradients."""

import functools
import importlib
import os
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from .arrays import Array
from .structure import Csr, Segments

# Triton's interpreter runs the GPU kernels on CPU tensors, which is how they are tested without a card.
_INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"
_HALVES = (torch.float16, torch.bfloat16)


@functools.cache
def _version(op: str, name: str, triton: bool) -> Callable[..., Any]:
    """On the CPU, an op's own module has what the core computes, and its numba module has the rest."""
    module = importlib.import_module(f".{op}_triton" if triton else f".{op}", __package__)
    return getattr(module, name, None) or getattr(importlib.import_module(f".{op}_numba", __package__), name)


def _array(value: Any) -> Any:
    if not isinstance(value, Tensor):
        return value
    return (value.float() if value.dtype in _HALVES else value).detach().contiguous().numpy()


def run(op: str, name: str, *args: Any) -> Any:
    """Calls the function `name` of `op`, in the version for the first argument's device."""
    first = args[0]
    if first.is_cuda or _INTERPRETED:
        with torch.cuda.device_of(first):
            return _version(op, name, True)(*(a.detach().contiguous() if isinstance(a, Tensor) else a for a in args))
    if not first.is_cpu:
        raise ValueError(f"the kernels run on the CPU and on CUDA, not on {first.device}")
    result = _version(op, name, False)(*map(_array, args))
    return tuple(map(torch.from_numpy, result)) if type(result) is tuple else torch.from_numpy(result)


def upload(array: np.ndarray, device: torch.device) -> Tensor:
    """On the CPU, the same memory. For CUDA, a pinned copy whose transfer the host does not wait for."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def beside(tensor: Tensor, values: Array) -> Tensor:
    return upload(values, tensor.device) if isinstance(values, np.ndarray) else values.to(tensor.device)


def resident(tensor: Tensor, owner: Segments, key: Hashable, array: np.ndarray) -> Tensor:
    """An array of `owner` on the device of `tensor`, uploaded once."""
    return owner.once((key, tensor.device), lambda: upload(array, tensor.device))


def _sum_columns(values: Tensor, graph: Csr, weights: Tensor) -> Tensor:
    """`aggregate` over the reversed graph."""
    reverse, places = graph.transposed()
    weights = weights.index_select(0, resident(values, graph, "places", places))
    return run("aggregation", "forward", values, reverse, weights, None, False)


class Softmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, segments: Segments) -> Tensor:
        probabilities = run("softmax", "forward", scores, segments).to(scores.dtype)
        ctx.save_for_backward(probabilities)
        ctx.segments = segments
        return probabilities

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return run("softmax", "backward", grad, *ctx.saved_tensors, ctx.segments), None


class CrossEntropy(torch.autograd.Function):
    """The loss of half-precision scores is float32."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, segments: Segments, targets: Tensor) -> Tensor:
        losses, log_totals = run("cross_entropy", "forward", scores, segments, targets)
        ctx.save_for_backward(scores, targets, log_totals)
        ctx.segments = segments
        return losses

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        scores, targets, log_totals = ctx.saved_tensors
        return run("cross_entropy", "backward", grad, scores, ctx.segments, targets, log_totals), None, None


class Aggregate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, graph: Csr, weights: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
        out = run("aggregation", "forward", x, graph, weights, bias, relu).to(x.dtype)
        ctx.save_for_backward(x if ctx.needs_input_grad[2] else None, weights, out if relu else None)
        ctx.graph = graph
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weights, activated = ctx.saved_tensors
        if activated is not None:
            grad = torch.ops.aten.threshold_backward(grad, activated, 0)
        of_x, _, of_weights, of_bias, _ = ctx.needs_input_grad
        return (
            _sum_columns(grad, ctx.graph, weights) if of_x else None,
            None,
            run("aggregation", "edge_dots", grad, x, ctx.graph) if of_weights else None,
            grad.sum(0) if of_bias else None,
            None,
        )


class EdgeLogits(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, source: Tensor, target: Tensor, graph: Csr, slope: float) -> Tensor:
        logits = run("aggregation", "logits", source, target, graph, slope).to(source.dtype)
        ctx.save_for_backward(logits)
        ctx.graph, ctx.slope = graph, slope
        return logits

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None, None]:
        graph = ctx.graph
        grad = torch.where(ctx.saved_tensors[0] > 0, grad, grad * ctx.slope)
        of_target = run("aggregation", "forward", grad.new_ones(graph.columns, 1), graph, grad, None, False)
        return _sum_columns(grad.new_ones(graph.count, 1), graph, grad), of_target, None, None


class Dropout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, rate: float, seed: int) -> Tensor:
        ctx.mask = rate, seed
        return run("dropout", "forward", x, rate, seed).to(x.dtype)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return run("dropout", "forward", grad, *ctx.mask), None, None
