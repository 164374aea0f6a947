"""The stages in order: each cascade stops at the first that can answer it."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING

from .._core import Cascades, Error, Memos, Result, cores
from ..arguments import AnyCascades, Progress, StrPath, as_cascades
from ..report.results import Results
from .gate import Gate
from .history import AnyHistory, as_history

if TYPE_CHECKING:
    from ..llm import LLM
    from ..models import Model
    from .ranking import Ranker


class Locator:
    """Names the source of each cascade. One locator can serve many threads.

    model: a model file or a trained model; by default the bundled one, loaded when first needed.
    llm: a GGUF file, a hub name or an `LLM`, for the cascades that the gate finds uncertain.
    history: earlier cascades, a path to them, or a `History`.
    device: `cpu`, `cuda` or `cuda:N`.
    top_k, threshold, paper_gate, budget: the gate; see `Gate`.
    coverage: adds to each ranked result a set of candidates that holds the source this often.
    threads: for ranking on the CPU; by default one for each core.
    """

    def __init__(
        self,
        model: StrPath | Model | None = None,
        llm: StrPath | LLM | None = None,
        history: AnyHistory | None = None,
        *,
        device: str = "cpu",
        top_k: int = 5,
        threshold: float = 1.2,
        paper_gate: bool = False,
        budget: float | None = None,
        coverage: float | None = None,
        threads: int | None = None,
    ) -> None:
        if coverage is not None and not 0 < coverage < 1:
            raise Error(f"the coverage must be between 0 and 1, not {coverage}")
        self.gate = Gate(top_k, threshold, paper_gate, budget)
        self.device, self.coverage = str(device), coverage
        self.threads = max(threads or cores(), 1)
        self._model = model
        if isinstance(llm, str | os.PathLike):
            from ..llm import LLM

            llm = LLM(llm)
        self.llm = llm
        self.history = None if history is None else as_history(history)
        # What the caller named is checked now, not when the first open cascade arrives.
        if (model is not None or coverage) and not self.model.config.conformal and coverage:
            raise Error("this model holds no calibration, so it cannot give a coverage; train it with `train`")
        if self.device != "cpu":
            self.ranker  # noqa: B018

    def __getstate__(self) -> dict[str, object]:
        """The bundled model is loaded again, not sent."""
        state = {name: value for name, value in vars(self).items() if name not in ("model", "ranker")}
        return state if self._model is None else state | {"_model": self.model}

    @functools.cached_property
    def model(self) -> Model:
        from .. import models

        model = self._model if isinstance(self._model, models.Model) else models.load(self._model)
        return model.advised(self.llm)

    @functools.cached_property
    def ranker(self) -> Ranker:
        from .ranking import Ranker

        return Ranker(self.model, self.gate, self.device, self.threads, self.coverage)

    def locate(
        self,
        cascades: AnyCascades,
        *,
        view: str = "full",
        seed: int = 0,
        group_by: str | None = None,
        claim_threshold: float | None = None,
        progress: Progress | None = None,
    ) -> Results:
        """One result for each cascade, in order.

        view, seed: evidence to hide first.
        group_by: `claim` joins the cascades that carry one claim, and gives one result for each claim.
        claim_threshold: how alike their wording must be; 1 joins only by links, quotes and copies.
        """
        if group_by not in (None, "cascade", "claim"):
            raise Error(f"group_by must be cascade or claim, not {group_by!r}")
        cascades = as_cascades(cascades)
        if view != "full":
            cascades = cascades.view(view, seed)
        results = self.refine(cascades, self.rank(cascades, progress), progress)
        if group_by == "claim":
            from .claims import by_claim

            results = by_claim(cascades, results, self.locate, claim_threshold)
        return Results(results)

    @property
    def reranks(self) -> bool:
        """Whether there is a stage 3. A CRSLL model uses the LLM as its advisor instead."""
        return self.llm is not None and not (self._model is not None and self.model.needs_advisor)

    def refine(self, cascades: Cascades, results: list[Result], progress: Progress | None = None) -> list[Result]:
        """Stage 3 alone, on the results that `rank` gave."""
        if self.llm is None or not self.reranks:
            return results
        results, chosen = results.copy(), self.gate.select(results)
        for done, index in enumerate(chosen, 1):
            results[index] = self.llm.refine(cascades[index], results[index])
            if progress:
                progress(done, len(chosen))
        return results

    def rank(self, cascades: Cascades, progress: Progress | None = None, memos: Memos | None = None) -> list[Result]:
        """Stages 0 to 2, which never wait for the LLM. `memos` are a monitor's, of cascades that it has seen before."""
        if "ranker" not in vars(self) and not self.coverage and (results := cascades.settled()) is not None:
            return results
        return self.ranker.answers(cascades, self.history, progress, memos)

    def informed(self, cascades: Cascades) -> Cascades:
        """The cascades with what the history knows of their accounts."""
        return cascades if self.history is None else self.history.attach(cascades)
