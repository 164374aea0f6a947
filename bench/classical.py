"""Checks our classical baselines against cosasi's, and races GraphSL's learned baselines on one small network.

pip install cosasi GraphSL six; python bench/classical.py DATA
"""

import contextlib
import io
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import networkx as nx
import numpy as np
import torch
from scipy.sparse import csr_matrix

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))
import corpora

import rumortrace as rt
from rumortrace.cli.console import Console
from rumortrace.training.figures import Ranks
from rumortrace.training.scoring import Scored, labelled


def against_cosasi(data: Path) -> list[dict]:
    # cosasi puts the working folder on the path, where `kernels` would hide the package that transformers wants.
    with mock.patch.object(sys, "path", list(sys.path)):
        from cosasi.source_inference import single_source

    rows = []
    for corpus in ("pheme", "twitter15"):
        shown = labelled(corpora.read(data, corpus)).view("shape")
        graphs = ((cascade, nx.Graph(cascade.edges()[1])) for cascade in shown)
        usable = [(c, g) for c, g in graphs if 5 < len(g) == len(c.ids) <= 300 and nx.is_tree(g)][:25]
        for name, theirs in (
            ("jordan", single_source.jordan_centrality),
            ("rumor-centrality", single_source.rumor_centrality),
        ):
            row = {
                "corpus": corpus,
                "method": name,
                "trees": len(usable),
                "same best nodes": 0,
                "cosasi fails": 0,
                "ours fails": 0,
                "our seconds": 0.0,
                "cosasi seconds": 0.0,
            }
            for cascade, graph in usable:
                start = time.perf_counter()
                ours = rt.Cascades(cascade).baseline(name)
                middle = time.perf_counter()
                try:
                    scores = theirs(graph, graph).data["scores"]
                    best = {node for node in graph if scores[node] >= max(scores.values()) * (1 - 1e-9)}
                    row["same best nodes"] += best == set(np.flatnonzero(ours == ours.max()))
                except OverflowError:
                    row["cosasi fails"] += 1
                row["ours fails"] += int(not np.isfinite(ours).all())
                row["our seconds"] += middle - start
                row["cosasi seconds"] += time.perf_counter() - middle
            rows.append(row)
    return rows


def graphsl_scores(
    adjacency: object, train: torch.Tensor, test: torch.Tensor, epochs: int = 20
) -> dict[str, np.ndarray]:
    """GraphSL gives only metrics, so its scores are taken as they go to its AUC."""
    from GraphSL.GNN.GCNSI import main as gcnsi
    from GraphSL.GNN.IVGD import main as ivgd
    from GraphSL.GNN.SLVAE import main as slvae

    def recorded(module: object, run: Callable[[], object]) -> np.ndarray:
        with mock.patch.object(module, "roc_auc_score", return_value=0.0) as auc:
            run()
        return np.array([np.ravel(call.args[1]) for call in auc.call_args_list])

    one, two, three = gcnsi.GCNSI(), ivgd.IVGD(), slvae.SLVAE()
    gcn, cut, *_ = one.train(adjacency, train, num_epoch=epochs)
    diffusion = two.train_diffusion(adjacency, train, num_epoch=epochs)
    inverse, *_ = two.train(adjacency, train, diffusion, num_epoch=epochs)
    vae, seeds, *_ = three.train(adjacency, train, num_epoch=epochs)
    return {
        # One at a time: given several, its test scores them all from the last one's input.
        "GCNSI": recorded(gcnsi, lambda: [one.test(adjacency, pair[None], gcn, cut) for pair in test]),
        "IVGD": recorded(ivgd, lambda: two.test(adjacency, test, diffusion, inverse, cut)),
        "SL-VAE": recorded(slvae, lambda: three.infer(test, vae, seeds, cut)),
    }


def against_graphsl() -> list[dict]:
    """GraphSL needs one fixed network: here 120 made-up accounts. All see it, and who took part."""
    size, cascades = 120, rt.simulate(210, 20, "ic", accounts=120)
    train, test = cascades[:150], cascades[150:]
    network = nx.empty_graph(size)
    for cascade in train:
        accounts = [int(node.user[1:]) for node in cascade.nodes()]
        network.add_edges_from((accounts[a], accounts[b]) for a, b in cascade.edges()[0])
    adjacency = csr_matrix(nx.to_scipy_sparse_array(network, range(size), dtype=np.float32))

    def matrices(part: rt.Cascades) -> torch.Tensor:
        pairs = torch.zeros(len(part), size, 2)
        for pair, cascade, label in zip(pairs, part, part.labels(), strict=True):
            accounts = [int(node.user[1:]) for node in cascade.nodes()]
            pair[accounts[label], 0], pair[accounts, 1] = 1, 1
        return pairs

    shown = rt.History(train).attach(test).view("snapshot", posts=1)
    ptr, labels = np.cumsum([0, *shown.sizes()]), np.array(shown.labels())
    crsll = rt.train(train, preset="crsll", views="snapshot")
    scores = {
        name: Scored.of(rt.Locator(model).ranker, shown).scores for name, model in (("bundled", None), ("CRSLL", crsll))
    }
    scores |= {name: shown.baseline(name) for name in ("started-most", "chance")}
    for name, by_account in graphsl_scores(adjacency, matrices(train), matrices(test)).items():
        scores[name] = np.array(
            [by_account[i, int(node.user[1:])] for i, cascade in enumerate(shown) for node in cascade.nodes()]
        )
    ranks = {name: Ranks.of(values, ptr, labels) for name, values in scores.items()}
    return [
        {"method": name, "hit@1": float(own.hit(1).mean()), "mrr": float(own.reciprocal().mean())}
        for name, own in ranks.items()
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    Console().table(against_cosasi(Path(sys.argv[1])))
    with contextlib.redirect_stdout(io.StringIO()):
        table = against_graphsl()
    Console().table(table)
