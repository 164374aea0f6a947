"""Embedding: feed a monitor from your own loop, and act on the answers as they change."""

import random

import rumortrace as rt

# Made-up posts, out of order, as a feed would bring them.
feed = [row for cascade in rt.simulate(3, 8, "si") for row in cascade.records()]
random.Random(0).shuffle(feed)

monitor = rt.Monitor(rt.Locator(), max_age=6 * 3600)
for start in range(0, len(feed), 6):
    for result in monitor.add(feed[start : start + 6]):
        print(f"{result.cascade}: {result.source} for now ({result.basis})")
for result in monitor.flush():
    print(f"{result.cascade}: {result.source} in the end, because {result.reason}")
