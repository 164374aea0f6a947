"""Claim grouping on PHEME's source tweets, with text and times only, and its speed at a million posts.

python bench/claims.py DATA
"""

import random
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import TfidfVectorizer

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))
import corpora

import rumortrace as rt
from rumortrace.cli.console import Console


def b_cubed(found: list, true: list) -> float:
    both, ours, theirs = Counter(zip(found, true, strict=True)), Counter(found), Counter(true)
    precision = sum(count**2 / ours[a] for (a, _), count in both.items()) / len(true)
    recall = sum(count**2 / theirs[b] for (_, b), count in both.items()) / len(true)
    return 2 * precision * recall / (precision + recall)


def main() -> None:
    events, locator, table = defaultdict(list), rt.Locator(), []
    for cascade in corpora.read(Path(sys.argv[1]), "pheme"):
        if cascade.claim:
            source = cascade.record(cascade.label)
            events[cascade.event].append(
                ({"cascade": cascade.name, "id": "p", "text": source["text"], "time": source["time"]}, cascade.claim)
            )
    for event, pairs in events.items():
        rows, true = map(list, zip(*sorted(pairs, key=lambda pair: pair[0]["time"]), strict=True))
        named = {
            thread: r.threads[0]
            for r in locator.locate(rt.from_records(rows), group_by="claim")
            for thread in r.threads
        }
        found = [named[row["cascade"]] for row in rows]
        vectors = TfidfVectorizer(stop_words="english").fit_transform([row["text"] for row in rows])
        distances = (1 - (vectors @ vectors.T).toarray()).clip(0)
        clusterings = (
            AgglomerativeClustering(
                None, metric="precomputed", linkage="average", distance_threshold=limit
            ).fit_predict(distances)
            for limit in np.arange(0.7, 1, 0.01)
        )
        # For each true claim of several threads: is its earliest thread the origin named for most of them?
        origins = [
            Counter(own for own, other in zip(found, true, strict=True) if other == claim).most_common(1)[0][0]
            == rows[true.index(claim)]["cascade"]
            for claim, count in Counter(true).items()
            if count > 1
        ]
        table.append(
            {
                "event": event + (" (never tuned on)" if event in {*corpora.TEST_EVENTS, "ebola-essien"} else ""),
                "threads": len(rows),
                "claims": len(set(true)),
                "B-cubed F1": b_cubed(found, true),
                "TF-IDF at this event's best threshold": max(b_cubed(list(labels), true) for labels in clusterings),
                "earliest named": float(np.mean(origins)),
            }
        )
    Console().table(table)

    draw, words = random.Random(0), [f"{n:x}x" for n in range(30_000)]
    weights = np.cumsum(1 / np.arange(10, len(words) + 10)).tolist()
    for count, size in ((100_000, 10), (1_000_000, 1)):
        topics = [draw.choices(words, cum_weights=weights, k=12) for _ in range(count // 20)]
        rows = (
            {
                "cascade": c,
                "id": i,
                "parent": 0 if i else None,
                "time": c * 10 + i,
                "text": " ".join(draw.sample(topic, 8)),
            }
            for c, topic in enumerate(draw.choices(topics, k=count))
            for i in range(size)
        )
        cascades, start = rt.from_records(rows), time.perf_counter()
        claims = locator.locate(cascades, group_by="claim")
        print(
            f"{count:,} made-up threads of {size} posts, on {len(topics):,} topics: "
            f"{len(claims):,} claims in {time.perf_counter() - start:.1f} s"
        )


if __name__ == "__main__":
    main()
