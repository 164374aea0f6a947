"""Ranking batch by batch, for what the core cannot do alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from .._core import Cascades, Ranker, Rankings, Result
from ..kernels import segment_softmax, topk_gate
from ..models.base import Array, Model
from ..models.batch import Batch, spans
from ..models.files import as_array
from .gate import Gate
from .history import History

#: Nodes in one batch. For torch on the CPU, that is about what stays in a core's cache.
CPU_NODES, GPU_NODES, EMBEDDED_NODES = 1024, 500_000, 8192


@dataclass(slots=True)
class Ranking:
    """The arrays of the core's `Rankings`."""

    scores: Array
    probabilities: Array
    top: Array
    entropy: Array
    uncertain: Array
    absent: Array | None

    @classmethod
    def joined(cls, parts: Iterable["Ranking | Rankings"]) -> Self:
        """The parts as one, in host memory."""
        columns = zip(*([getattr(part, field.name) for field in fields(cls)] for part in parts), strict=True)
        return cls(*(None if own[0] is None else np.concatenate(list(map(as_array, own))) for own in columns))


def _parts(cascades: Cascades, nodes: int) -> Iterator[Cascades]:
    return (cascades[span] for span in spans(cascades.sizes(), nodes))


@dataclass
class WithEmbeddings:
    """The core ranks, and Python supplies the embeddings that it cannot compute."""

    model: Model
    core: Ranker

    def rank(self, cascades: Cascades) -> Ranking:
        return Ranking.joined(self.core.rank(part, self.model.extra(part)) for part in _parts(cascades, EMBEDDED_NODES))

    def answers(self, cascades: Cascades, history: History | None) -> Iterator[list[Result]]:
        for part in _parts(cascades, EMBEDDED_NODES):
            yield self.core.answers(part, None if history is None else history.core, extra=self.model.extra(part))


@dataclass
class InTorch:
    """The model and the gate run on tensors, and the core words the answers."""

    model: Model
    gate: Gate
    core: Ranker

    def _launch(self, batch: Batch) -> Ranking:
        """Starts the work. On a GPU, nothing here waits for the card."""
        import torch

        model, gate = self.model, self.gate
        with torch.no_grad():
            output = model.forward(batch)
        scores = output.scores / model.config.temperature + model.put(batch.mask)
        absent = output.absent if model.config.absent_fit else None
        gated = topk_gate(scores, batch.segments, gate.k, gate.threshold, gate.paper)
        return Ranking(scores, segment_softmax(scores, batch.segments), *gated, absent)

    def _each(self, cascades: Cascades) -> Iterator[tuple[Batch, Ranking]]:
        """The next batch is built while the card works on this one."""
        running = None
        for part in _parts(cascades, CPU_NODES if self.model.device.type == "cpu" else GPU_NODES):
            batch = self.model.batch(part)
            if running:
                yield running[0], Ranking.joined([running[1]])
            running = batch, self._launch(batch)
        if running:
            yield running[0], Ranking.joined([running[1]])

    def rank(self, cascades: Cascades) -> Ranking:
        return Ranking.joined(ranking for _, ranking in self._each(cascades))

    def answers(self, cascades: Cascades, history: History | None) -> Iterator[list[Result]]:
        done = 0
        for batch, ranking in self._each(cascades if history is None else history.attach(cascades)):
            # A result keeps its cascade, which must not keep the history.
            subjects = cascades[done : (done := done + len(batch.cascades))]
            yield self.core.answers_from(subjects, ranking, batch.x)
