"""The same weights and features in our core, in PyG and in ONNX Runtime, on blind cascades, with equal threads."""

import functools

import corpora
import numpy as np
import onnx_peer
import oracle
import pytest
import torch
from sklearn.feature_extraction.text import HashingVectorizer
from torch_geometric.data import Batch as PygBatch
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.utils import softmax

import rumortrace as rt
from rumortrace import models
from rumortrace.models.batch import spans
from rumortrace.pipeline.batches import CPU_NODES
from rumortrace.pipeline.ranking import Ranker
from rumortrace.training import PRESETS
from rumortrace.training.examples import epochs
from rumortrace.training.loop import Trainer
from rumortrace.training.scoring import labelled

FEATURES = models.store.COLUMN_KINDS
every_corpus = pytest.mark.parametrize("corpus", ["pheme", "weibo"])
every_architecture = pytest.mark.parametrize("architecture", ["gcn", "sage", "gat"])


@functools.cache
def sample(data, corpus):
    cascades = labelled(corpora.read(data, corpus))
    return cascades.take(
        np.random.default_rng(0).permutation(len(cascades))[: 2048 if corpus == "pheme" else 192]
    ).view("blind")


def ours(model, threads=1):
    """From cascades with their features ready to each node's probability. It also runs the gate, which no peer does."""
    ranker = Ranker(model, threads=threads)
    return lambda prepared: ranker.rank(prepared).probabilities


def in_onnx(entry, model, cascades, threads=1):
    """The peer, once it has been seen to give our answer."""
    score, graph = onnx_peer.scorer(entry, model, threads), rt.to_pyg(cascades[0], FEATURES)
    scores = torch.from_numpy(score(graph.x.numpy(), graph.edge_index.numpy()))
    np.testing.assert_allclose(scores.softmax(0), ours(model)(cascades[:1]), atol=1e-5)
    return score


@every_corpus
@every_architecture
@pytest.mark.parametrize("entry", ["rumortrace", "PyG", *onnx_peer.FORMS])
def test_one_graph_a_call(race, data, corpus, architecture, entry):
    model, cascades = models.create(architecture, FEATURES), sample(data, corpus)
    time = functools.partial(race, f"one graph a call, {corpus}, {architecture}", 5 if corpus == "pheme" else 3, entry)
    graphs = rt.to_pyg(cascades, FEATURES)
    if entry == "rumortrace":
        time(ours(model), [rt.Cascades(cascade).prepared() for cascade in cascades])
    elif entry == "PyG":
        peer = oracle.like(model)
        with torch.inference_mode():
            time(lambda graph: peer(graph.x, graph.edge_index).softmax(0), graphs)
    else:
        score = in_onnx(entry, model, cascades)

        def run(arrays):
            scores = score(*arrays)
            powers = np.exp(scores - scores.max())
            return powers / powers.sum()

        time(run, [(graph.x.numpy(), graph.edge_index.contiguous().numpy()) for graph in graphs])


@every_corpus
@every_architecture
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("entry", ["rumortrace", "PyG", "PyG, small batches", "torch.compile", *onnx_peer.FORMS])
def test_batches(race, data, corpus, architecture, threads, entry):
    model, cascades = models.create(architecture, FEATURES), sample(data, corpus)
    group = f"batches, {corpus}, {architecture}, {threads} thread"
    against_torch, against_onnx = (f"{group}, torch", 4), (f"{group}, ONNX", 2)
    if entry == "rumortrace":
        race(*against_torch, entry, functools.partial(ours(model, threads), cascades.prepared()), also=against_onnx)
        return
    torch.set_num_threads(threads)
    parts = spans(cascades.sizes(), 10**9, 64) if entry == "PyG" else spans(cascades.sizes(), CPU_NODES)
    graphs, peer = rt.to_pyg(cascades, FEATURES), oracle.like(model)
    batches = [PygBatch.from_data_list(graphs[part]) for part in parts]
    if entry in onnx_peer.FORMS:
        score = in_onnx(entry, model, cascades, threads)

        def run(x, edges, starts, sizes):
            scores = score(x, edges)
            powers = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
            return powers / np.add.reduceat(powers, starts).repeat(sizes)

        arrays = [[part.numpy() for part in (b.x, b.edge_index, b.ptr[:-1], b.ptr.diff())] for b in batches]
        race(*against_onnx, entry, lambda: [run(*batch) for batch in arrays])
        return
    if entry == "torch.compile":
        torch.compiler.reset()
        peer = torch.compile(peer, dynamic=True)
    with torch.no_grad():
        race(*against_torch, entry, lambda: [softmax(peer(b.x, b.edge_index), ptr=b.ptr) for b in batches])


@every_corpus
@every_architecture
@pytest.mark.parametrize("entry", ["rumortrace", "PyG"])
def test_training_epoch(race, data, corpus, architecture, entry):
    """The paper's settings. Both sides have their features ready, and shuffle and batch them."""
    model, cascades, settings = models.create(architecture, FEATURES), sample(data, corpus), PRESETS["paper"]
    peer = oracle.like(model, settings.dropout).train()
    optimiser = torch.optim.Adam(
        peer.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    graphs = [graph.to_dict() for graph in rt.to_pyg(cascades, FEATURES)]
    graphs = [Data(x=g["x"], edge_index=g["edge_index"], source_idx=g["source_idx"]) for g in graphs]

    def theirs():
        for batch in DataLoader(graphs, settings.batch_size, shuffle=True):
            probabilities = softmax(peer(batch.x, batch.edge_index), ptr=batch.ptr)
            optimiser.zero_grad()
            (-probabilities[batch.ptr[:-1] + batch.source_idx].log().mean()).backward()
            optimiser.step()

    run = Trainer(model, settings, epochs(cascades, settings.views)).run_epoch if entry == "rumortrace" else theirs
    race(f"training epoch, {corpus}, {architecture}", 2, entry, run, rounds=3)


@every_corpus
@pytest.mark.parametrize("entry", ["rumortrace", "sklearn+PyG"])
def test_rows_to_result(race, data, corpus, entry):
    vectoriser = HashingVectorizer(n_features=256, analyzer="char_wb", ngram_range=(2, 3), dtype=np.float32)
    peer, locator = oracle.Scorer("gat", 256).eval(), rt.Locator(threads=1)

    @torch.inference_mode()
    def theirs(rows):
        place = {row["id"]: index for index, row in enumerate(rows)}
        edges = [
            (index, place[other]) for index, row in enumerate(rows) for other in row.get("links", ()) if other in place
        ]
        edge_index = torch.tensor(edges + [edge[::-1] for edge in edges], dtype=torch.long).reshape(-1, 2).T
        x = torch.from_numpy(vectoriser.transform([row.get("text", "") for row in rows]).toarray())
        best = peer(x, edge_index).softmax(0).topk(min(5, len(rows)))
        return [(rows[index]["id"], p) for index, p in zip(best.indices.tolist(), best.values.tolist(), strict=True)]

    run = (lambda rows: locator.locate(rt.from_records(rows))) if entry == "rumortrace" else theirs
    race(
        f"rows to result, {corpus}",
        20 if corpus == "pheme" else 8,
        entry,
        run,
        [cascade.records() for cascade in sample(data, corpus)],
    )
