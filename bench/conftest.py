"""Side-by-side timings: RUMORTRACE_DATA=DATA pytest bench

Each group has our entry and its peers. The summary divides the fastest peer's median by ours.
"""

import os
from collections import defaultdict
from pathlib import Path

import pytest
import torch

MEDIANS = defaultdict(dict)
NOTES = []


@pytest.fixture(scope="session")
def data():
    if "RUMORTRACE_DATA" not in os.environ:
        pytest.skip("set RUMORTRACE_DATA to the folder of unpacked corpora")
    return Path(os.environ["RUMORTRACE_DATA"])


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture
def race(benchmark):
    """Times `run` for one entry of a group. With `inputs`, each round takes the next of them.

    `also` is a further group and target that the time counts for.
    """

    def time(group, target, entry, run, inputs=None, rounds=5, also=None):
        benchmark.group = group
        calls = [(given,) for given in inputs] if inputs else [()] * rounds
        warm = calls[: max(len(calls) // 10, 1)]
        queue = iter(warm + calls)
        benchmark.pedantic(run, setup=lambda: (next(queue), {}), rounds=len(calls), warmup_rounds=len(warm))
        for own in filter(None, [(group, target), also]):
            MEDIANS[own][entry] = benchmark.stats.stats.median

    return time


@pytest.fixture
def note():
    return NOTES.append


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("fastest peer / rumortrace, by median")
    for (group, target), medians in sorted(MEDIANS.items()):
        peers = {name: median for name, median in medians.items() if name != "rumortrace"}
        if peers and "rumortrace" in medians:
            ours, peer = medians["rumortrace"], min(peers, key=peers.get)
            ratio = peers[peer] / ours
            verdict = "" if ratio >= target else "  SHORT"
            terminalreporter.line(
                f"{group:<44}{ours * 1e3:>11.3f} ms {peers[peer] * 1e3:>11.3f} ms {peer:<20}"
                f"{ratio:>7.1f}x (target {target}x){verdict}"
            )
    for line in NOTES:
        terminalreporter.line(line)
