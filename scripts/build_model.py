"""Trains the bundled model: python scripts/build_model.py DATA [OUT]. A stopped run resumes."""

import argparse
from pathlib import Path

import corpora
import numpy as np

import rumortrace as rt
from rumortrace import models
from rumortrace.training import Settings
from rumortrace.training.examples import SHARES, mixed
from rumortrace.training.run import fit

WITHOUT_TEXT = {"blind": 3, "sparse": 1, "shape": 2, "snapshot": 2, "unlinked": 0.5, "any": 2}
#: How often an epoch shows each cascade of a corpus, and in which views.
MIX = {
    "pheme": (3.0, SHARES),
    "weibo": (0.8, SHARES | {"blind": 1, "sparse": 1.5, "shape": 0.5, "early": 2}),
    "twitter15": (0.6, WITHOUT_TEXT),
    "twitter16": (0.6, WITHOUT_TEXT),
    "fakenewsnet": (0.25, WITHOUT_TEXT | {"shape": 0.5, "snapshot": 1}),
}
#: A few stories are as large as hundreds of others together, and teach no more than one.
LARGEST = 2000


def sample(parts: dict[str, rt.Cascades], random: np.random.Generator, times: float = 1) -> rt.Cascades:
    examples = rt.Cascades([])
    for corpus, (repeats, shares) in MIX.items():
        small = np.flatnonzero(np.array(parts[corpus].sizes()) <= LARGEST)
        chosen = np.resize(random.permutation(small), int(len(small) * repeats * times))
        examples += mixed(parts[corpus].take(chosen), random, shares)
    return examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path, nargs="?", default=models.BUNDLED)
    parser.add_argument("--epochs", type=int, default=24)
    args = parser.parse_args()
    splits = {corpus: corpora.split(args.data, corpus) for corpus in MIX}
    training = {corpus: parts.train for corpus, parts in splits.items()}
    validation = sample({corpus: parts.validation for corpus, parts in splits.items()}, np.random.default_rng(0), 3)
    settings = Settings(epochs=args.epochs, patience=args.epochs)
    fit(
        models.create(),
        lambda random: sample(training, random),
        validation,
        settings,
        args.out,
        lambda e: print(e, flush=True),
    )


if __name__ == "__main__":
    main()
