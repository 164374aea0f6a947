"""The ops in plain float64 torch, one segment at a time."""

import math
from itertools import pairwise

import torch


def softmax(scores, ptr):
    runs = (scores[a:b] for a, b in pairwise(ptr))
    return torch.cat([run.softmax(0) if run.isfinite().any() else run.clamp(0, 0) * 0 for run in runs])


def cross_entropy(scores, ptr, targets):
    zero = scores.new_zeros(())
    runs = zip(pairwise(ptr), targets, strict=True)
    return torch.stack([-scores[a:b].log_softmax(0)[t] if 0 <= t < b - a else zero for (a, b), t in runs])


def topk_gate(scores, ptr, k, threshold, paper):
    tops, entropies, verdicts = [], [], []
    for a, b in pairwise(ptr):
        values, places = (part[:k] for part in scores[a:b].sort(descending=True, stable=True))
        places, values = places[values.isfinite()], values[values.isfinite()]
        entropy = float(torch.special.entr(values.softmax(0)).sum())
        if len(values) < 2:
            uncertain = False
        elif paper:
            uncertain = entropy > threshold and bool(values.any())
        else:
            uncertain = entropy > threshold * math.log(len(values), 5) or bool(values[0] == values[1])
        tops.append(places.tolist() + [-1] * (k - len(places)))
        entropies.append(entropy)
        verdicts.append(uncertain)
    return tops, entropies, verdicts


def aggregate(x, ptr, indices, weights):
    rows = torch.arange(len(ptr) - 1).repeat_interleave(torch.tensor(ptr).diff())
    return x.new_zeros(len(ptr) - 1, x.shape[1]).index_add(0, rows, x[indices] * weights[:, None])
