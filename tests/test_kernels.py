"""Values and gradients against float64 torch: on numba, on CUDA if there is one, and, when
test_triton.py runs this file with TRITON_INTERPRET=1, on Triton's interpreter."""

import os

import numpy as np
import pytest
import reference
import torch

from rumortrace import kernels

INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"
DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() and not INTERPRETED else [])]
TOLERANCES = {torch.float32: 2e-5, torch.float16: 4e-3, torch.bfloat16: 3e-2}
# Both sides of every tile width, an empty segment, and more short segments than one tile holds.
LENGTHS = [1, 2, 0, 4, 5, 16, 17, 64, 65, 256, 257, 1024, 1025, 3, 2500, *[3] * 70]

pytestmark = pytest.mark.parametrize("device", DEVICES)
every_type = pytest.mark.parametrize("dtype", TOLERANCES)


def ragged(dtype, lengths=LENGTHS):
    """Scores with ties and masked nodes. The first of a segment is finite, but in the fourth none is."""
    torch.manual_seed(0)
    ptr = np.cumsum([0, *lengths])
    scores = (torch.randn(ptr[-1]) * 8).round() / 4
    scores[torch.rand(len(scores)) < 0.2] = -torch.inf
    scores[ptr[:-1]] = 1.0
    if len(lengths) > 14:
        scores[ptr[3] : ptr[4]] = -torch.inf
        scores[ptr[14] + 1024 : ptr[14] + 2048] = -torch.inf
    return scores.to(dtype), ptr


def check(ours, theirs, inputs, device, scale=1):
    """Compares two functions of `inputs`, and their gradients."""
    tolerance = TOLERANCES[inputs[0].dtype] * scale
    given = [x.clone().to(device).requires_grad_() for x in inputs]
    exact = [x.double().requires_grad_() for x in inputs]
    got, expected = ours(*given), theirs(*exact)
    grad = torch.randn(expected.shape).to(inputs[0].dtype)
    got.backward(grad.to(device, got.dtype))
    expected.backward(grad.double())
    for a, b in [(got, expected), *((x.grad, y.grad) for x, y in zip(given, exact, strict=True))]:
        torch.testing.assert_close(a.detach().cpu().double(), b.detach(), rtol=tolerance, atol=tolerance)


@every_type
def test_softmax(device, dtype):
    scores, ptr = ragged(dtype)
    check(lambda s: kernels.segment_softmax(s, ptr), lambda s: reference.softmax(s, ptr), [scores], device)


@every_type
def test_cross_entropy(device, dtype):
    scores, ptr = ragged(dtype)
    targets = np.zeros(len(LENGTHS), np.int64)
    targets[[3, 5, 6, 14]] = -1, -1, 17, 2499
    scores[ptr[14] + 2499] = 2
    ours, theirs = kernels.segment_cross_entropy, reference.cross_entropy
    check(lambda s: ours(s, ptr, targets), lambda s: theirs(s, ptr, targets), [scores], device)


def check_gate(scores, ptr, k, paper, device):
    got = kernels.topk_gate(scores.to(device), ptr, k, 1.2, paper)
    top, entropy, uncertain = reference.topk_gate(scores.double(), ptr, k, 1.2, paper)
    assert got.top.tolist() == top
    assert got.entropy.tolist() == pytest.approx(entropy, abs=1e-5)
    assert got.uncertain.tolist() == uncertain


@every_type
@pytest.mark.parametrize(("k", "paper"), [(5, False), (5, True), (1, False), (20, False)])
def test_topk_gate(device, dtype, k, paper):
    check_gate(*ragged(dtype), k, paper, device)


def test_gate_doubts_a_coin_flip_and_the_paper_does_not(device):
    scores, ptr = torch.tensor([1.0, 1.1, 0, 0, 0, 0, 0, 9, 1, 7], device=device), [0, 2, 7, 9, 10]
    assert kernels.topk_gate(scores, ptr).uncertain.tolist() == [True, True, False, False]
    assert kernels.topk_gate(scores, ptr, paper=True).uncertain.tolist() == [False] * 4


def test_a_million_nodes(device):
    scores, ptr = ragged(torch.float32, [3, 1_000_000, 7])
    ours, theirs, targets = kernels.segment_cross_entropy, reference.cross_entropy, np.zeros(3, np.int64)
    check(lambda s: ours(s, ptr, targets), lambda s: theirs(s, ptr, targets), [scores], device)
    probabilities = kernels.segment_softmax(scores.to(device), ptr).cpu().double()
    torch.testing.assert_close(probabilities, reference.softmax(scores.double(), ptr), rtol=1e-4, atol=0)
    check_gate(scores, ptr, 5, False, device)


def hub_graph():
    degrees = [0, 1, 32, 33, 150, *[2] * 40]
    ptr = np.cumsum([0, *degrees])
    indices = np.random.default_rng(0).integers(len(degrees), size=ptr[-1])
    return kernels.Csr(ptr, indices), ptr, torch.from_numpy(indices)


@every_type
@pytest.mark.parametrize("width", [1, 19, 130])
def test_aggregate(device, dtype, width):
    torch.manual_seed(1)
    graph, ptr, indices = hub_graph()
    inputs = [torch.randn(graph.columns, width), torch.rand(graph.size) / 4, torch.randn(width)]
    check(
        lambda x, weights, bias: kernels.aggregate(x, graph, weights, bias, relu=True),
        lambda x, weights, bias: (reference.aggregate(x, ptr, indices, weights) + bias).relu(),
        [x.to(dtype) for x in inputs],
        device,
    )


@every_type
def test_edge_softmax(device, dtype):
    torch.manual_seed(2)
    graph, ptr, indices = hub_graph()

    def expected(source, target):
        logits = source[indices, 0] + target[:, 0].repeat_interleave(torch.tensor(ptr).diff())
        return reference.softmax(torch.nn.functional.leaky_relu(logits, 0.2), ptr)

    inputs = [torch.randn(graph.count, 1).to(dtype) for _ in range(2)]
    check(lambda source, target: kernels.edge_softmax(source, target, graph), expected, inputs, device)


def test_an_empty_batch(device):
    scores = torch.zeros(0, device=device)
    assert kernels.segment_softmax(scores, [0]).shape == (0,)
    assert kernels.segment_cross_entropy(scores, [0], np.zeros(0, np.int64)).shape == (0,)
    assert kernels.topk_gate(scores, [0]).top.shape == (0, 5)


def test_shapes_that_would_read_out_of_bounds_are_refused(device):
    values = torch.zeros(4, device=device)
    for ptr in ([0, 5], [1, 4], [0, 3, 2, 4], [0.0, 4.0], []):
        with pytest.raises(ValueError, match=r"expected|ptr must"):
            kernels.segment_softmax(values, ptr)
    with pytest.raises(ValueError, match="below 2"):
        kernels.Csr([0, 1, 2], [0, 2])
    with pytest.raises(ValueError, match="2 rows"):
        kernels.aggregate(values[:, None], kernels.Csr([0, 1, 2], [0, 1]))


def test_dropout_keeps_the_mean_and_reuses_its_mask(device):
    x = torch.ones(300, 128, device=device, requires_grad=True)
    out = kernels.dropout(x, 0.3, seed=5)
    out.sum().backward()
    assert out.unique().tolist() == pytest.approx([0, 1 / 0.7])
    assert (out == 0).float().mean(0).tolist() == pytest.approx([0.3] * 128, abs=0.12)
    assert torch.equal(x.grad, out)
    assert ((out == 0) & (kernels.dropout(x, 0.3, seed=6) == 0)).float().mean().item() == pytest.approx(0.09, abs=0.01)
