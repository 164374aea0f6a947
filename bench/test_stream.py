"""The monitor on real cascades, replayed with each one's posts in time order and 200 cascades interleaved."""

import functools
import itertools
import os
import subprocess
import sys
import threading
import time
from collections import defaultdict

import corpora
import numpy as np
import oracle
import orjson
import pytest
import torch
from sklearn.feature_extraction.text import HashingVectorizer
from torch_geometric.data import Batch, Data
from torch_geometric.utils import softmax

import rumortrace as rt
from rumortrace.monitor.stream import Stream

#: With `full` the record settles every cascade; with `blind` the GNN ranks every one.
views = pytest.mark.parametrize("view", ["full", "blind"])


@functools.cache
def replay(data, view):
    cascades = corpora.read(data, "pheme")
    threads = []
    for whole, shown in zip(cascades, cascades.view(view), strict=True):
        times = {node.id: node.time or 0 for node in whole.nodes()}
        threads.append(sorted(shown.records(), key=lambda row: times[row["id"]]))
    groups = (itertools.zip_longest(*threads[start : start + 200]) for start in range(0, len(threads), 200))
    return [orjson.dumps(row) + b"\n" for group in groups for rows in group for row in rows if row]


def stream(path, monitor=None):
    with open(path, "rb") as file:
        Stream(monitor or rt.Monitor(latency=0.01), file.fileno()).run(lambda results: None)


@views
@pytest.mark.parametrize("entry", ["rumortrace", "batch locate"])
def test_against_batch(race, data, tmp_path, view, entry):
    (path := tmp_path / "posts.jsonl").write_bytes(b"".join(replay(data, view)))
    run = stream if entry == "rumortrace" else lambda path: rt.Locator().locate(rt.read(path))
    race(f"stream against batch, {view}", 0.5, entry, lambda: run(path))


@views
@pytest.mark.parametrize("entry", ["rumortrace", "Python+PyG"])
def test_against_a_python_monitor(race, data, view, entry):
    """Both take the same micro-batches of 1,000 lines. The peer hashes each post's words once."""
    lines = replay(data, view)[:30_000]
    batches = [lines[start : start + 1000] for start in range(0, len(lines), 1000)]
    vectoriser, peer = HashingVectorizer(n_features=256, dtype=np.float32), oracle.Scorer("gat", 256).eval()
    torch.set_num_threads(2)

    def ours():
        monitor = rt.Monitor()
        return [monitor.add_lines(b"".join(batch)) for batch in batches], monitor.flush()

    def graph(posts):
        place = {id_: index for index, id_ in enumerate(posts)}
        edges = [
            (i, place[o])
            for i, (row, _) in enumerate(posts.values())
            for o in [row.get("parent"), *row.get("links", ())]
            if o in place
        ]
        edge_index = torch.tensor(edges + [edge[::-1] for edge in edges], dtype=torch.long).reshape(-1, 2).T
        return Data(x=torch.from_numpy(np.stack([x for _, x in posts.values()])), edge_index=edge_index)

    @torch.inference_mode()
    def theirs():
        cascades = defaultdict(dict)
        for batch in batches:
            rows = list(map(orjson.loads, batch))
            for row, x in zip(rows, vectoriser.transform([row.get("text", "") for row in rows]).toarray(), strict=True):
                cascades[row["cascade"]][row["id"]] = row, x
            graphs = Batch.from_data_list([graph(cascades[name]) for name in {row["cascade"] for row in rows}])
            shares = softmax(peer(graphs.x, graphs.edge_index), ptr=graphs.ptr).numpy()
            [shares[a:b].argmax() for a, b in itertools.pairwise(graphs.ptr.tolist())]

    race(f"stream against a Python monitor, {view}", 10, entry, ours if entry == "rumortrace" else theirs, rounds=3)


class Latencies(list):
    """Stands in for the monitor's histograms, to keep every value."""

    observe = list.append


@views
def test_latency_at_half_load(data, tmp_path, note, view):
    lines = replay(data, view)
    (path := tmp_path / "posts.jsonl").write_bytes(b"".join(lines))
    stream(path)
    start = time.perf_counter()
    stream(path)
    rate = len(lines) / (time.perf_counter() - start) / 2
    step = int(rate / 1000)
    chunks = [b"".join(lines[first : first + step]) for first in range(0, len(lines), step)]
    monitor = rt.Monitor(latency=0.01)
    monitor.metrics = type("Kept", (), {"answer": Latencies(), "batch": Latencies()})
    reading, writing = os.pipe()
    behind = [0.0]

    def feed():
        start = time.monotonic()
        with open(writing, "wb") as pipe:
            for number, chunk in enumerate(chunks):
                time.sleep(max(start + number / 1000 - time.monotonic(), 0))
                pipe.write(chunk)
                pipe.flush()
                behind.append(time.monotonic() - start - number / 1000)
            time.sleep(0.2)

    threading.Thread(target=feed).start()
    stream(reading, monitor)
    p50, p99 = np.percentile(monitor.metrics.answer, [50, 99]) * 1e3
    note(
        f"stream, {view}, at {rate:,.0f} posts/s: p50 {p50:.1f} ms, p99 {p99:.1f} ms (target 50); "
        f"the feed fell {max(behind) * 1e3:.0f} ms behind"
    )


FLAT = """
import rumortrace as rt
monitor, lines = rt.Monitor(max_rows=500_000), rt.simulate(1000, 20, "si").json_lines()
for block in range(1, 501):
    monitor.add_lines(lines.replace(b'"sim0-', b'"%d-' % block))
    if block % 100 == 0:
        print(int(open("/proc/self/status").read().split("VmRSS:")[1].split()[0]) // 1000)
"""


def test_memory_over_ten_million_posts(note):
    sizes = subprocess.check_output([sys.executable, "-c", FLAT], text=True).split()
    note(f"stream with 500,000 rows held: {', '.join(sizes)} MB after 2, 4, 6, 8 and 10 million posts")
