"""CRSLL: a cascade's accounts in the history's graph, fused with an LLM's analysis of each post."""

import dataclasses
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .._core import Error
from ..kernels import aggregate, linear, segment_softmax
from .base import Config, Model, Output, no_noise
from .batch import Batch
from .embeddings import default_encoder, encoder
from .ops import Noise
from .subgraphs import Subgraphs

INPUTS = ("topology", "profiles", "comments", "analyses")
COMPONENTS = ("self-loop", "contrast", "mask", "attention", "weights")
DECILES = ["FollowersOrder", "FollowingOrder", "RatioOrder", "JoinedOrder", "PostsOrder"]
GRAPH_INPUTS, GRAPH_WIDTH, HEADS = 14, 64, 4
#: What is left of a masked feature.
DECAY = 0.01
#: Positives, and negatives, for each anchor.
CONTRASTS = 5


class Crsll(Model):
    runs_in_core = False
    names_sets = True

    @staticmethod
    def adapt(config: Config) -> Config:
        options = {"inputs": ["topology", "profiles"], "without": []} | config.options
        if set(options["inputs"]) - set(INPUTS) or set(options["without"]) - set(COMPONENTS):
            raise Error(f"CRSLL's inputs are {', '.join(INPUTS)}, and its components {', '.join(COMPONENTS)}")
        encoders = {"bert": default_encoder("bert")} if {"comments", "analyses"} & set(options["inputs"]) else {}
        embeddings = {kind: encoder(kind, name, "cpu").width for kind, name in encoders.items()}
        columns = [*DECILES, "Verified", "HasProfile"]
        return dataclasses.replace(
            config, columns=columns, embeddings=embeddings, encoders=encoders, buckets=1, options=options
        )

    def has(self, part: str) -> bool:
        options = self.config.options
        return part in options["inputs"] if part in INPUTS else part not in options["without"]

    def shapes(self) -> dict[str, tuple[int, ...]]:
        width = self.config.width
        shapes: dict[str, tuple[int, ...]] = {
            "loop.project": (GRAPH_INPUTS, HEADS * GRAPH_INPUTS),
            "loop.attend": (HEADS, GRAPH_INPUTS),
            "graph": (GRAPH_INPUTS, GRAPH_WIDTH),
            "graph.bias": (GRAPH_WIDTH,),
            "widen": (GRAPH_WIDTH, width),
            "classes": (2 * width, 2),
            "classes.bias": (2,),
        }
        if self.config.embeddings:
            shapes |= {
                kind: (self.config.embeddings["bert"], width) for kind in ("comments", "analyses") if self.has(kind)
            }
            shapes |= {"mask": (width, 2 * width), "mask.bias": (2 * width,)}
            shapes |= {
                f"{side}.{part}": (width, width) for side in ("graph", "text") for part in ("query", "key", "value")
            }
        return shapes

    def _propagation(self, batch: Batch) -> Tensor:
        """The self-loop attention GCN, for each post's account."""
        w, subgraphs = self.weights, Subgraphs(batch.cascades)
        x = np.zeros((len(subgraphs.x), GRAPH_INPUTS), np.float32)
        if self.has("topology"):
            x[:, :7] = subgraphs.x
        if self.has("profiles"):
            *ranks, verified, known = self.columns(batch.x).T
            x[subgraphs.owners, 7:] = np.stack(
                [*(np.ceil(rank * 10) / 10 for rank in ranks), verified, known - verified], 1
            )
        h = self.put(x)
        mixed = aggregate(h, subgraphs.graph.with_loops(), "symmetric") if self.has("topology") else h
        if self.has("self-loop"):
            logits = (linear(h, w["loop.project"]).view(-1, HEADS, GRAPH_INPUTS) * w["loop.attend"]).sum(2).relu()
            loops = torch.stack([segment_softmax(head, subgraphs.segments) for head in logits.T]).mean(0)
            mixed = mixed + loops[:, None] * h
        return linear(linear(mixed[self.put(subgraphs.owners)], w["graph"], w["graph.bias"], True), w["widen"])

    def _text(self, batch: Batch) -> Tensor:
        embed, width = encoder("bert", self.config.encoders["bert"], str(self.device)), self.config.embeddings["bert"]
        writers = {"comments": lambda cascade: cascade.texts, "analyses": self.advisor}
        parts = [
            linear(
                self.put(embed([text for cascade in batch.cascades for text in write(cascade)], width)),
                self.weights[kind],
            )
            for kind, write in writers.items()
            if write and self.has(kind)
        ]
        return torch.stack(parts).sum(0)

    def _masked(self, text: Tensor, training: bool) -> Tensor:
        logits = linear(text, self.weights["mask"], self.weights["mask.bias"]).view(len(text), -1, 2)
        keep = (
            functional.gumbel_softmax(logits, tau=1, hard=True)[..., 0]
            if training
            else (logits[..., 0] >= logits[..., 1]).float()
        )
        return text * (keep + DECAY * (1 - keep))

    def _attended(self, own: Tensor, other: Tensor, side: str, batch: Batch) -> Tensor:
        """Attention over one cascade's posts. The fused kernel never holds the whole matrix, so memory is linear."""
        query, key, value = (
            linear(x, self.weights[f"{side}.{part}"]) for x, part in ((own, "query"), (other, "key"), (other, "value"))
        )
        rows, parts = [], []
        for places, real in _blocks(batch.segments.ptr):
            index, mask = self.put(places), self.put(real)
            q, k, v = (x[index].view(*places.shape, HEADS, -1).transpose(1, 2) for x in (query, key, value))
            out = functional.scaled_dot_product_attention(
                q, k, v, attn_mask=None if real.all() else mask[:, None, None]
            )
            parts.append(out.transpose(1, 2).flatten(2)[mask])
            rows.append(places[real])
        return own.index_add(0, self.put(np.concatenate(rows)), torch.cat(parts))

    def forward(self, batch: Batch, noise: Noise = no_noise) -> Output:
        training = noise is not no_noise
        graph = self._propagation(batch)
        text = read = self._text(batch) if self.config.embeddings else torch.zeros_like(graph)
        if self.config.embeddings and self.has("mask"):
            text = self._masked(text, training)
        if self.config.embeddings and self.has("attention"):
            graph, text = self._attended(graph, text, "graph", batch), self._attended(text, graph, "text", batch)
        logits = linear(noise(torch.cat([graph, text], 1), 1.0), self.weights["classes"], self.weights["classes.bias"])
        if not training:
            return Output(logits[:, 1] - logits[:, 0])
        loss = 0.5 * self._class_loss(logits, batch)
        if self.config.embeddings and self.has("contrast"):
            loss = loss + 0.5 * self._contrast(read, batch)
        return Output(logits[:, 1] - logits[:, 0], loss=loss)

    def _class_loss(self, logits: Tensor, batch: Batch) -> Tensor:
        """The source weighs (n - 1) / n, and each other post 1 / n."""
        ptr, labels = batch.segments.ptr, np.array(batch.cascades.labels())
        classes, sizes = np.zeros(ptr[-1], np.int64), np.repeat(np.diff(ptr), np.diff(ptr))
        classes[(ptr[:-1] + labels)[labels >= 0]] = 1
        weights = (np.where(classes, sizes - 1, 1) if self.has("weights") else 1) / sizes
        losses = functional.cross_entropy(logits, self.put(classes), reduction="none")
        return (losses * self.put(weights.astype(np.float32))).sum() / len(labels)

    def _contrast(self, text: Tensor, batch: Batch) -> Tensor:
        """Draws each rumor towards others of its batch, which is in random order, and away from non-rumors."""
        rumors, others = (
            np.flatnonzero([cascade.rumor is kind for cascade in batch.cascades]) for kind in (True, False)
        )
        if len(rumors) < 2 or not len(others):
            return text.new_zeros(())
        pooled = functional.normalize(aggregate(text, batch.segments.members(), "mean"), dim=1)
        powers = (pooled[self.put(rumors)] @ pooled.T).exp()
        following = np.arange(len(rumors))[:, None] + np.arange(1, min(CONTRASTS, len(rumors) - 1) + 1)
        positive = powers.gather(1, self.put(rumors[following % len(rumors)])).sum(1)
        return -(positive / (positive + powers[:, self.put(others[:CONTRASTS])].sum(1))).log().mean()


def _blocks(ptr: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Cascades within a factor of two in size, padded to one length: each slot's node, and whether it is real."""
    sizes = np.diff(ptr)
    classes = np.ceil(np.log2(sizes))
    for members in (np.flatnonzero(classes == kind) for kind in np.unique(classes)):
        steps = np.arange(sizes[members].max())
        real = steps < sizes[members, None]
        yield ptr[members, None] + steps * real, real
