"""One row of figures for each view and method."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .._core import BASELINES, Cascades
from ..locator import Locator
from ..metrics import Ranks, auroc, calibration_error, interval
from ..reading import AnyCascades, Progress, as_cascades
from ..scoring import Scored, labelled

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


def model_row(locator: Locator, scored: Scored, without_source: Cascades) -> Row:
    ranks = scored.ranks()
    confidence = scored.probabilities[scored.ptr[:-1] + scored.top[:, 0]]
    row = figures(ranks) | {
        "calibration error": calibration_error(confidence, ranks.hit(1)),
        "uncertain": float(scored.uncertain.mean()),
    }
    if scored.absent is not None:
        row["absent auroc"] = auroc(np.asarray(Scored.of(locator.ranker, without_source).absent), scored.absent)
    return row


def evaluate(
    cascades: AnyCascades,
    locator: Locator | None = None,
    views: Sequence[str] = ("blind",),
    *,
    seed: int = 0,
    baselines: Sequence[str] = tuple(BASELINES),
    progress: Progress | None = None,
) -> list[Row]:
    """Scores the cascades that have several posts and a known source, in each view.

    A baseline is left out of a view that gives it nothing to go on, where it would equal chance.
    """
    locator, cascades = locator or Locator(), labelled(as_cascades(cascades))
    views = [views] if isinstance(views, str) else views
    rows = []
    for done, view in enumerate(views, 1):
        shown = cascades.view(view, seed)
        scored = Scored.of(locator.ranker, shown)
        rows.append(
            {"view": view, "method": "model", **model_row(locator, scored, cascades.view(view, seed, source="removed"))}
        )
        chance = shown.baseline("chance")
        for name in baselines:
            scores = shown.baseline(name)
            if name == "chance" or np.unique(scores[chance > 0]).size > 1:
                rows.append({"view": view, "method": name, **figures(scored.ranks(scores))})
        if progress:
            progress(done, len(views))
    return rows
