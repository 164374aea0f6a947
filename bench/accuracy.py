"""The bundled model on cascades that it never saw, beside a boosted ranker fitted for each row.

python bench/accuracy.py DATA [--model FILE] [--no-boosted]
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import lightgbm
import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import SGDClassifier

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))
import corpora

import rumortrace as rt
from rumortrace.cli.console import Console
from rumortrace.training.examples import REMOVED
from rumortrace.training.figures import Ranks, auroc
from rumortrace.training.splits import position

PLAIN = [
    *(("pheme", view) for view in ("blind", "sparse", "text", "shape", "early")),
    ("twitter15", "shape"),
    ("weibo", "blind"),
    ("weibo", "text"),
]
WITH_HISTORY = [
    *((corpus, "snapshot") for corpus in ("pheme", "twitter15", "twitter16", "weibo")),
    ("fakenewsnet", "blind"),
]
FOLDS, RIVALS = 5, 60


class Boosted:
    """LightGBM's ranker over degree, profile, account counts and a score from character n-grams.

    Counts and text scores are out of fold. It learns from each source, its hubs and 60 rivals at random.
    """

    vectoriser = HashingVectorizer(analyzer="char_wb", ngram_range=(1, 4), n_features=2**19)

    def __init__(self, train: rt.Cascades, view: str) -> None:
        folds = np.array([int(position(cascade.name, 1) * FOLDS) for cascade in train])
        self.joined, self.started = [Counter() for _ in range(FOLDS + 1)], [Counter() for _ in range(FOLDS + 1)]
        for cascade, fold, label in zip(train, folds, train.labels(), strict=True):
            users = [node.user for node in cascade.nodes()]
            for own in (fold, FOLDS):
                self.joined[own].update(set(users) - {None})
                self.started[own].update({users[label]} - {None})
        shown, random = train.view(view), np.random.default_rng(0)
        tables, texts, labels = [], [], []
        for cascade, fold, label in zip(shown, folds, shown.labels(), strict=True):
            table = self.table(cascade, fold)
            hubs = np.argsort(-table[:, [0, 6]], 0)[:5].ravel()
            kept = np.unique([label, *hubs, *random.permutation(len(table))[:RIVALS]])
            tables.append(table[kept])
            labels.append(kept == label)
            texts += np.array(cascade.texts, object)[kept].tolist()
        y, sizes, self.text = np.concatenate(labels), list(map(len, labels)), None
        scores = np.zeros(len(y))
        if any(texts):
            x, of = self.vectoriser.transform(texts), np.repeat(folds, sizes)
            for fold in range(FOLDS + 1):
                self.text = SGDClassifier("log_loss", alpha=3e-6, max_iter=8, tol=None, random_state=0).fit(
                    x[of != fold], y[of != fold]
                )
                if fold < FOLDS:
                    scores[of == fold] = self.text.decision_function(x[of == fold])
        data = lightgbm.Dataset(np.column_stack([np.concatenate(tables), scores]), y, group=sizes)
        self.ranker = lightgbm.train(
            {"objective": "lambdarank", "learning_rate": 0.05, "min_data_in_leaf": 50, "verbose": -1}, data, 200
        )

    def table(self, cascade: rt.Cascade, fold: int | None = None) -> np.ndarray:
        nodes, rows = cascade.nodes(), {row["id"]: row for row in cascade.records()}
        degree = np.bincount(np.array(cascade.edges()[1], int).ravel(), minlength=len(nodes))
        profile = [
            [rows.get(node.id, {}).get(name, -1) for name in ("followers", "following", "posts", "verified")]
            for node in nodes
        ]
        counts = [
            [of[FOLDS][node.user] - (0 if fold is None else of[fold][node.user]) for of in (self.joined, self.started)]
            for node in nodes
        ]
        own = Counter(node.user for node in nodes)
        table = np.column_stack(
            [degree, profile, counts, [[len(node.text), own[node.user] if node.user else 0] for node in nodes]]
        ).astype(float)
        return np.column_stack(
            [
                table,
                table / np.maximum(table.max(0), 1),
                table[:, 6] / (table[:, 5] + 1),
                np.full(len(nodes), len(nodes)),
            ]
        )

    def hit(self, shown: rt.Cascades) -> float:
        texts = [text for cascade in shown for text in cascade.texts]
        scores = self.text.decision_function(self.vectoriser.transform(texts)) if self.text else np.zeros(len(texts))
        ranked = self.ranker.predict(
            np.column_stack([np.concatenate([self.table(cascade) for cascade in shown]), scores])
        )
        return float(Ranks.of(ranked, np.cumsum([0, *shown.sizes()]), np.array(shown.labels())).hit(1).mean())


def row(name: str, test: rt.Cascades, view: str, locator: rt.Locator) -> dict:
    model, *others = rt.evaluate(test, locator, view, baselines=["chance", "degree", "followers", "started-most"])
    shown = ("cascades", "hit@1", "hit@1 interval", "mrr", "calibration error", "absent auroc", "coverage", "set size")
    return (
        {"corpus": name, "view": view}
        | {key: model[key] for key in shown}
        | {other["method"]: other["hit@1"] for other in others}
    )


def unlinked(test: rt.Cascades, locator: rt.Locator) -> float:
    """How well `source_absent` tells a missing source, for posts with times and no links.

    A lone post has no estimate, and counts at the base rate.
    """
    answers = (locator.locate(test.view("full", links=0, source=fate)) for fate in ("kept", "removed"))
    kept, removed = (
        np.array([REMOVED if r.source_absent is None else r.source_absent for r in results]) for results in answers
    )
    return auroc(removed, kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--no-boosted", dest="boosted", action="store_false")
    args, console = parser.parse_args(), Console()
    for pairs in (PLAIN, WITH_HISTORY):
        rows = []
        for corpus, view in pairs:
            train, validation, test = corpora.split(args.data, corpus)
            past = train + validation
            rows.append(
                row(
                    corpus,
                    test,
                    view,
                    rt.Locator(args.model, history=past if pairs is WITH_HISTORY else None, coverage=0.9),
                )
            )
            if args.boosted:
                rows[-1]["boosted"] = Boosted(past, view).hit(test.view(view))
        console.table(rows)

    print("By time: the history ends before the first scored cascade begins.")
    rows = []
    for corpus, view in WITH_HISTORY:
        train, validation, test = corpora.split(args.data, corpus)
        cut = np.quantile([cascade.span[0] for cascade in test], 0 if corpus == "pheme" else 0.6)
        past = rt.Cascades(cascade for cascade in train + validation if cascade.span[1] < cut)
        later = rt.Cascades(cascade for cascade in test if cascade.span[0] >= cut)
        rows.append(
            row(corpus, later, view, rt.Locator(args.model, history=past, coverage=0.9)) | {"history": len(past)}
        )
    console.table(rows)
    locator = rt.Locator(args.model)
    console.table(
        [
            {"corpus": c, "unlinked absent auroc": unlinked(corpora.split(args.data, c).test, locator)}
            for c in ("pheme", "weibo")
        ]
    )
    # The simulator's text gives the source away.
    console.table(
        [
            row(
                f"simulated {kind}",
                rt.simulate(200, 200, kind, seed=2**40).view("full", text=False),
                "blind",
                rt.Locator(args.model, coverage=0.9),
            )
            for kind in ("si", "ic")
        ]
    )


if __name__ == "__main__":
    main()
