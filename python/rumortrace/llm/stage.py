"""Turns a language model's judgement into a better result."""

from __future__ import annotations

import contextlib
import math
import os
import threading
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import orjson

from .._core import Candidate, Cascade, Cascades, Error, Result
from ..arguments import AnyCascades, Progress, StrPath, as_cascades
from ..io.cache import Cache
from ..io.records import from_records
from ..io.saving import cache_folder
from . import fast, paper
from .advisor import Advisor
from .backend import Backend, Cached, Prompt
from .evidence import SYSTEM, Evidence
from .forms import Notes
from .probes import PROBES

#: Candidates are named by one digit, which every tokenizer keeps as one token.
MOST_CANDIDATES = 9
#: The GNN has read the same posts, so part of what the model sees in a probe is already counted.
OVERLAP = 0.5


class EarlierStages(Protocol):
    """A `Locator`, as far as this stage needs one."""

    def rank(self, cascades: Cascades) -> list[Result]: ...


class LLM:
    """A language model as stage 3. One instance can serve many threads, one at a time.

    model: a GGUF file, a hub name such as `Qwen/Qwen3-32B-GGUF`, or your own `Backend`.
    mode: `fast` fuses the model's logits with the GNN; `paper` is TSR-RSD's three calls.
    explain: in fast mode, also write why.
    weight: of the model in the fusion. By default it is measured on built-in probes; see also `fit`.
    cache: a file that keeps the answers, so that a stopped run resumes.
    context, gpu_layers, tensor_split, threads: llama.cpp's. By default every layer goes to a GPU if there is one.
    """

    def __init__(
        self,
        model: StrPath | Backend,
        *,
        mode: str = "fast",
        explain: bool = False,
        weight: float | None = None,
        cache: StrPath | None = None,
        retries: int = 2,
        context: int = 4096,
        gpu_layers: int | None = None,
        tensor_split: Sequence[float] = (),
        threads: int | None = None,
    ) -> None:
        if mode not in ("fast", "paper"):
            raise Error(f"unknown LLM mode {mode!r}: expected fast or paper")
        if not 0 <= (weight or 0) <= 10 or retries < 0 or context < 1024:
            raise Error("the LLM's weight must be from 0 to 10, its retries 0 or more, and its context 1024 or more")
        self.mode, self.explain, self.retries, self._weight = mode, explain, retries, weight
        self._advisor = Advisor()
        self._given = model, cache, (context, gpu_layers, tuple(tensor_split), threads)
        self._open()

    def _open(self) -> None:
        model, cache, settings = self._given
        if isinstance(model, str | os.PathLike):
            from .runtime import Runtime

            model = Runtime(model, *settings)
        self._backend: Backend = model if cache is None else Cached(model, Cache(cache))
        self._scorer, self._lock, self._process = fast.Scorer(self._backend), threading.Lock(), os.getpid()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_backend": None, "_scorer": None, "_lock": None, "_process": None}

    @property
    def backend(self) -> Backend:
        """Opened again in a forked or spawned process."""
        if self._process != os.getpid():
            self._open()
        return self._backend

    def scores(self, cascade: Cascade, ids: Sequence[str]) -> np.ndarray:
        """The model's own score for each of some posts, from fast mode's logits."""
        evidence, places = self._evidence(cascade, ids, self._room())
        return self._scorer(evidence)[places]

    def _evidence(self, cascade: Cascade, ids: Sequence[str], tokens: int) -> tuple[Evidence, list[int]]:
        """The posts are listed in the cascade's hash order, which hides the GNN's. Also gives each id's place."""
        listed = list(filter(set(ids).__contains__, cascade.ids))
        return Evidence.of(cascade, listed, tokens, self.backend.count), list(map(listed.index, ids))

    def _explanation(self) -> Notes:
        return Notes(("reasoning",), min(240, self.backend.context // 20))

    def _room(self) -> int:
        """The tokens that fast mode has for the posts."""
        return self.backend.context - paper.INSTRUCTIONS - self._explanation().most_tokens

    @property
    def weight(self) -> float:
        """What the probes show beyond reasonable doubt: 0 for a model that guesses."""
        self.backend  # noqa: B018
        with self._lock:
            if self._weight is None:
                # The probes' answers hold nothing of the user's, so they are always kept.
                scorer = fast.Scorer(Cached(self.backend, Cache(cache_folder() / "probes.sqlite")))
                self._weight = OVERLAP * fast.fit_weight(
                    [self._probe(scorer, *probe) for probe in enumerate(PROBES)], slack=2
                )
            return self._weight

    def _probe(self, scorer: fast.Scorer, number: int, texts: list[str]) -> tuple[np.ndarray, np.ndarray, int]:
        ids = [f"{number}.{place}" for place in range(len(texts))]
        (cascade,) = from_records({"id": id_, "text": text} for id_, text in zip(ids, texts, strict=True))
        evidence, places = self._evidence(cascade, ids, self._room())
        return np.full(len(ids), 1 / len(ids)), scorer(evidence)[places], 0

    def fit(
        self,
        cascades: AnyCascades,
        locator: EarlierStages,
        view: str = "text",
        most: int = 200,
        progress: Progress | None = None,
    ) -> float:
        """Sets the weight from up to `most` of your complete cascades that `view` leaves uncertain."""
        shown = as_cascades(cascades).view(view)
        uncertain = [
            (cascade, ids, result)
            for cascade, result in zip(shown, locator.rank(shown), strict=True)
            if result.uncertain and cascade.label in (ids := [c.id for c in result.candidates[:MOST_CANDIDATES]])
        ][:most]
        if len(uncertain) < 10:
            raise Error(f"only {len(uncertain)} of these cascades are uncertain in the {view} view; a fit needs 10")
        cases = []
        for cascade, ids, result in uncertain:
            cases.append(
                (
                    _probabilities(result.candidates[: len(ids)]),
                    self.scores(cascade, ids),
                    ids.index(str(cascade.label)),
                )
            )
            if progress:
                progress(len(cases), len(uncertain))
        self._weight = fast.fit_weight(cases, slack=0.5)
        return self._weight

    def analyse(self, cascade: Cascade) -> list[str]:
        """CRSLL's advisor: for each node, why its author is or is not the source."""
        return self._advisor(self.backend, cascade)

    def alone(self, cascade: Cascade) -> np.ndarray:
        """A score for every node without the GNN: a knockout, in groups that one prompt can hold."""
        ids = cascade.ids
        left, scores = np.arange(len(ids)), np.zeros(len(ids))
        while len(left) > 1:
            winners = []
            for group in np.array_split(left, -(-len(left) // MOST_CANDIDATES)):
                own = self.scores(cascade, [ids[node] for node in group])
                scores[group] += 1 + np.exp(own)
                winners.append(group[own.argmax()])
            left = np.array(winners)
        return scores

    def refine(self, cascade: Cascade, result: Result) -> Result:
        """`result`, which the GNN gave for `cascade`, after the model's second look."""
        given = result.candidates[:MOST_CANDIDATES]
        if len(given) < 2:
            return result
        ranked, details = (self._fast if self.mode == "fast" else self._paper)(cascade, given)
        if ranked is None:
            reason = f"{result.reason}; the LLM gave no valid answer, so the GNN's stands"
            return result.replace(reason=reason, llm={"mode": self.mode, "fallback": True, **details})
        best, changed = ranked[0], ranked[0].id != result.source
        if changed:
            reason = f"the LLM put it ahead of {result.source}, the GNN's choice"
        elif details.get("weight") == 0:
            reason = f"{result.reason}; the LLM showed no skill, so it was given no weight"
        else:
            reason = f"{result.reason}; still first after the LLM"
        if details.get("reasoning"):
            reason += f": {' '.join(str(details['reasoning']).split())}"
        members = result.candidate_set
        return result.replace(
            source=best.id,
            user=best.user,
            observed=best.observed,
            probability=best.probability,
            stage="llm",
            reason=reason,
            candidates=ranked + result.candidates[len(ranked) :],
            candidate_set=members and list(dict.fromkeys([best.id, *members])),
            llm={"mode": self.mode, "fallback": False, "changed": changed, **details},
        )

    def _fast(self, cascade: Cascade, given: list[Candidate]) -> tuple[list[Candidate], dict[str, Any]]:
        ids = [candidate.id for candidate in given]
        details: dict[str, Any] = {"weight": self.weight}
        fused = _probabilities(given)
        if self.weight:
            fused = fast.fuse(fused, self.scores(cascade, ids), self.weight)
        order = np.argsort(-fused, kind="stable")
        if self.explain:
            form = self._explanation()
            evidence, places = self._evidence(cascade, ids, self._room())
            choice = f"Candidate {places[order[0]] + 1} is the likeliest source."
            question = f"{evidence.listing()}{choice} Say what speaks for or against that."
            (text,) = self.backend.write(Prompt(SYSTEM, (evidence.background,)), [question], form)
            with contextlib.suppress(orjson.JSONDecodeError):
                details |= orjson.loads(text) | {"nodes": _numbered(ids, places)}
        return [_with(given[i], float(fused[i])) for i in order], details

    def _paper(self, cascade: Cascade, given: list[Candidate]) -> tuple[list[Candidate] | None, dict[str, Any]]:
        ids = [candidate.id for candidate in given]
        evidence, places = self._evidence(cascade, ids, paper.room(len(ids), self.backend.context))
        answer, failures = paper.deliberate(self.backend, evidence, self.retries)
        if answer is None:
            return None, {"failures": failures}
        order = [places.index(node - 1) for node in answer["llm_ranked_nodes"]]
        # The ranking decides, and the confidences only say how steep it is.
        shares = sorted(
            (max(answer["llm_scores"][str(node)], 0.005) for node in answer["llm_ranked_nodes"]), reverse=True
        )
        scale = float(_probabilities(given).sum()) / math.fsum(shares)
        ranked = [_with(given[i], share * scale) for i, share in zip(order, shares, strict=True)]
        return ranked, answer | {"graph_id": cascade.name, "nodes": _numbered(ids, places), "failures": failures}


def _with(candidate: Candidate, probability: float) -> Candidate:
    return Candidate(candidate.id, candidate.user, round(probability, 6), candidate.observed)


def _probabilities(candidates: Sequence[Candidate]) -> np.ndarray:
    return np.array([candidate.probability for candidate in candidates])


def _numbered(ids: Sequence[str], places: Sequence[int]) -> dict[str, str]:
    """The post that each number in the model's answer stands for."""
    return {str(place + 1): id_ for place, id_ in sorted(zip(places, ids, strict=True))}
