"""Trains the bundled model: python scripts/build_model.py DATA [OUT]. A stopped run resumes."""

import argparse
from pathlib import Path

import corpora
import numpy as np

import rumortrace as rt
from rumortrace import models
from rumortrace.training import Settings
from rumortrace.training.examples import SHARES, mixed, with_history
from rumortrace.training.run import fit

NO_TEXT = {"blind": 2, "sparse": 1, "shape": 3, "snapshot": 1, "unlinked": 0.5, "any": 2}
BY_ACCOUNT = {"blind": 1, "sparse": 1, "snapshot": 6, "early": 1, "unlinked": 0.5, "any": 2}
#: A corpus, how often an epoch shows each of its cascades, in which views, and whether with a history.
MIX = [
    ("pheme", 3.0, SHARES, False),
    ("pheme", 1.0, BY_ACCOUNT, True),
    ("weibo", 1.0, SHARES | {"blind": 1.5, "sparse": 1, "text": 6, "shape": 0.5}, False),
    ("weibo", 0.5, BY_ACCOUNT, True),
    ("twitter15", 0.5, NO_TEXT, False),
    ("twitter15", 0.7, BY_ACCOUNT, True),
    ("twitter16", 0.5, NO_TEXT, False),
    ("twitter16", 0.7, BY_ACCOUNT, True),
    ("fakenewsnet", 0.08, NO_TEXT | {"shape": 1}, False),
    # A whole story is many separate tweets, and must not be taken for a thread that has lost its root.
    ("fakenewsnet", 0.12, {"full": 1}, False),
    ("fakenewsnet", 0.5, BY_ACCOUNT | {"blind": 12, "snapshot": 2}, True),
]
#: Made-up cascades of each kind of spread in an epoch.
SIMULATED = 60
#: A few stories are as large as hundreds of others together, and teach no more than one.
LARGEST = 2000


class Sampler:
    def __init__(self, data: Path) -> None:
        self.splits = {corpus: corpora.split(data, corpus) for corpus in corpora.FOLDERS}
        self.histories = {corpus: rt.History(parts.train) for corpus, parts in self.splits.items()}
        # A new event is the usual case, so each of PHEME's gets a history of the others.
        pheme = self.splits["pheme"].train
        events = sorted({cascade.event for cascade in pheme})
        self.other_events = {event: rt.History(c for c in pheme if c.event != event) for event in events}

    def informed(self, corpus: str, cascades: rt.Cascades, random: np.random.Generator) -> rt.Cascades:
        if corpus == "pheme":
            cascades, fresh = cascades[: len(cascades) // 2], cascades[len(cascades) // 2 :]
            parts = (self.other_events.get(c.event, self.histories[corpus]).attach(rt.Cascades(c)) for c in fresh)
            return with_history(cascades, self.histories[corpus], random) + rt.Cascades(part[0] for part in parts)
        return with_history(cascades, self.histories[corpus], random)

    def __call__(self, random: np.random.Generator, part: str = "train", times: float = 1) -> rt.Cascades:
        examples = rt.Cascades([])
        for corpus, repeats, shares, remembers in MIX:
            cascades = getattr(self.splits[corpus], part)
            small = np.flatnonzero(np.array(cascades.sizes()) <= LARGEST)
            chosen = cascades.take(np.resize(random.permutation(small), int(len(small) * repeats * times)))
            examples += mixed(self.informed(corpus, chosen, random) if remembers else chosen, random, shares)
        # In the corpora the source is nearly always the hub. In a deep, made-up spread it need not be.
        for spread in ("si", "sir", "ic", "lt"):
            made_up = rt.simulate(
                int(SIMULATED * times), int(random.choice([40, 150, 400])), spread, seed=int(random.integers(2**32))
            )
            examples += mixed(made_up.view("full", text=False), random, {"blind": 2, "shape": 1, "any": 1})
        return examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path, nargs="?", default=models.BUNDLED)
    parser.add_argument("--epochs", type=int, default=40)
    args = parser.parse_args()
    sampler = Sampler(args.data)
    settings = Settings(epochs=args.epochs, dropout=0.45, weight_decay=0.1, keep_last=True)
    validation = sampler(np.random.default_rng(0), "validation", 4)
    fit(models.create(), sampler, validation, settings, args.out, lambda epoch: print(epoch, flush=True))


if __name__ == "__main__":
    main()
