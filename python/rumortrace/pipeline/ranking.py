"""Stages 0 to 2 with a model: it scores the nodes, and the gate judges how sure it is."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from .. import _core
from .._core import Cascades, Memos, Rankings, Result
from ..arguments import Progress
from ..models import Model, planning
from .gate import Gate
from .history import History

if TYPE_CHECKING:
    from .batches import InTorch, Ranking, WithEmbeddings


class Ranker:
    """On the CPU the core does it all in one call. A GPU, a model in torch and a text encoder go batch by batch."""

    def __init__(
        self,
        model: Model,
        gate: Gate | None = None,
        device: str = "cpu",
        threads: int = 1,
        coverage: float | None = None,
    ) -> None:
        config, in_core = model.config, device == "cpu" and model.runs_in_core
        self.model, self.gate = model if in_core else model.to(device), gate or Gate()
        self._core = _core.Ranker(
            planning.scorer(model) if in_core else None,
            planning.opening(model) if config.absent_fit else None,
            gate=self.gate,
            threads=threads,
            temperature=config.temperature,
            absent_fit=config.absent_fit,
            mass=config.conformal[math.ceil(coverage * 100 - 1e-9)] if coverage else None,
            names_sets=model.names_sets,
        )
        self._batches: InTorch | WithEmbeddings | None = None
        if not in_core or model.extra_embeddings:
            from . import batches

            self._batches = (
                batches.WithEmbeddings(model, self._core)
                if in_core
                else batches.InTorch(self.model, self.gate, self._core)
            )

    def answers(
        self, cascades: Cascades, history: History | None, progress: Progress | None, memos: Memos | None
    ) -> list[Result]:
        """One result for each cascade, in order."""
        past = None if history is None else history.core
        if self._batches is None:
            return self._core.answers(cascades, past, progress, memos)
        is_open = [basis == "inferred" for basis in cascades.bases()]
        settled, unsettled = (
            cascades.take([i for i, own in enumerate(is_open) if own is kind]) for kind in (False, True)
        )
        recorded = iter(self._core.answers(settled, past, None, memos))
        ranked: list[Result] = []
        for part in self._batches.answers(unsettled, history):
            ranked += part
            if progress:
                progress(len(ranked), len(unsettled))
        ranked.reverse()
        return [ranked.pop() if own else next(recorded) for own in is_open]

    def rank(self, cascades: Cascades) -> Rankings | Ranking:
        """The scores and verdicts as flat arrays, whether or not the record settles a cascade."""
        return self._core.rank(cascades) if self._batches is None else self._batches.rank(cascades)
