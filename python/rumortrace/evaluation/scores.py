"""One row of figures for each view and method."""

import time
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .._core import BASELINES, Cascades, Error, Result
from ..arguments import AnyCascades, Progress, as_cascades
from ..pipeline.locator import Locator
from ..training.figures import Ranks, auroc, calibration_error, interval, set_figures
from ..training.scoring import Scored, labelled
from ..training.splits import position

Row: TypeAlias = dict[str, Any]


def figures(ranks: Ranks) -> Row:
    hits, reciprocal = ranks.hit(1), ranks.reciprocal()
    return {
        "cascades": len(hits),
        "hit@1": float(hits.mean()),
        "hit@1 interval": interval(hits),
        "hit@3": float(ranks.hit(3).mean()),
        "hit@5": float(ranks.hit(5).mean()),
        "mrr": float(reciprocal.mean()),
        "mrr interval": interval(reciprocal),
    }


def means(columns: dict[str, np.ndarray]) -> Row:
    return {name: float(values.mean()) for name, values in columns.items()}


def model_row(locator: Locator, scored: Scored, without_source: Cascades) -> Row:
    ranks = scored.ranks()
    confidence = scored.probabilities[scored.ptr[:-1] + scored.top[:, 0]][scored.labels >= 0]
    row = figures(ranks) | {
        "calibration error": calibration_error(confidence, ranks.hit(1)),
        "uncertain": float(scored.uncertain.mean()),
    }
    if locator.model.names_sets:
        row |= means(set_figures(scored.scores > 0, scored.ptr, scored.labels))
    if scored.absent is not None:
        row["absent auroc"] = auroc(np.asarray(Scored.of(locator.ranker, without_source).absent), scored.absent)
    return row


def proofs(whole: Cascades, shown: Cascades) -> Row:
    """How often the record claims a proof in a view, and how many of those miss the whole cascade's source."""
    proven = [place for place, basis in enumerate(shown.bases()) if basis == "root"]
    answers = zip(whole.take(proven), Locator().rank(shown.take(proven)), strict=True)
    wrong = [result.source != cascade.label for cascade, result in answers]
    return {"roots": len(wrong) / len(whole), "wrong roots": float(np.mean(wrong)) if wrong else 0.0}


def reranked(scored: Scored, cascades: Cascades, results: Sequence[Result]) -> np.ndarray:
    """The scores, with the candidates that the LLM weighed raised above the rest in its order."""
    scores = scored.scores.astype(np.float64)
    for cascade, start, result in zip(cascades, scored.ptr, results, strict=False):
        if result.stage == "llm" and result.llm and result.llm.get("weight") != 0:
            ids, by_order = cascade.ids, result.llm["mode"] == "paper"
            for rank, candidate in enumerate(result.candidates):
                scores[start + ids.index(candidate.id)] = 1e6 + (-rank if by_order else candidate.probability or 0)
    return scores


def llm_row(locator: Locator, scored: Scored, cascades: Cascades, progress: Progress | None = None) -> Row:
    start = time.perf_counter()
    results = locator.locate(cascades, progress=progress)
    return figures(scored.ranks(reranked(scored, cascades, results))) | {
        "sent": float(np.mean([result.llm is not None for result in results])),
        "fallbacks": sum(bool(result.llm and result.llm["fallback"]) for result in results),
        "seconds each": (time.perf_counter() - start) / len(results),
    }


def sampled(cascades: Cascades, count: int | None, seed: int) -> Cascades:
    if count is None:
        return cascades
    if count < 1:
        raise Error("a sample holds at least one cascade")
    return cascades.take(sorted(np.argsort([position(f"sample {cascade.name}", seed) for cascade in cascades])[:count]))


def evaluate(
    cascades: AnyCascades,
    locator: Locator | None = None,
    views: Sequence[str] = ("blind",),
    *,
    seed: int = 0,
    sample: int | None = None,
    baselines: Sequence[str] = tuple(BASELINES),
    progress: Progress | None = None,
) -> list[Row]:
    """Scores the cascades that have several posts and a known source, in each view.

    A baseline is left out of a view that gives it nothing to go on, where it would equal chance.
    """
    locator, cascades = locator or Locator(), sampled(labelled(as_cascades(cascades)), sample, seed)
    cascades = locator.informed(cascades)
    views = [views] if isinstance(views, str) else views
    rows = []
    for done, view in enumerate(views, 1):
        shown = cascades.view(view, seed)
        scored = Scored.of(locator.ranker, shown)
        rows.append(
            {"view": view, "method": "model", **model_row(locator, scored, cascades.view(view, seed, source="removed"))}
        )
        row = rows[-1]
        if view == "thin":
            row |= proofs(cascades, shown)
        if locator.reranks:
            rows.append({"view": view, "method": "model + llm", **llm_row(locator, scored, shown, progress)})
        chance = shown.baseline("chance")
        for name in baselines:
            scores = shown.baseline(name)
            if name == "chance" or np.unique(scores[chance > 0]).size > 1:
                rows.append({"view": view, "method": name, **figures(scored.ranks(scores))})
        if locator.coverage:
            ranked = [(c.label, r.candidate_set or []) for c, r in zip(shown, locator.rank(shown), strict=True)]
            row["coverage"] = float(np.mean([label in members for label, members in ranked]))
            row["set size"] = float(np.mean([len(members) for _, members in ranked]))
        if progress:
            progress(done, len(views))
    return rows
