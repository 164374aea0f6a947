"""Splits, training and scoring."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest

import rumortrace as rt
from rumortrace import models
from rumortrace.training import figures
from rumortrace.training.splits import split

CASCADES = rt.simulate(150, 15, "si")


def hit(model, view):
    return rt.evaluate(rt.simulate(100, 15, "si", seed=9), rt.Locator(model), [view], baselines=[])[0]["hit@1"]


@pytest.mark.parametrize("architecture", ["gcn", "sage", "gat", "tracer"])
def test_training_learns(architecture):
    model = rt.train(CASCADES, architecture=architecture, views="text", epochs=6, batch_size=16)
    assert hit(model, "text") > 0.9


def test_a_model_that_never_saw_a_missing_source_does_not_estimate_one():
    def estimates(views):
        locator = rt.Locator(rt.train(CASCADES, views=views, epochs=1))
        cascades = CASCADES[:1].view("text") + CASCADES[:1].view("full", links=0)
        return [result.source_absent is not None for result in locator.locate(cascades)]

    assert (estimates("blind"), estimates("mixed")) == ([False, False], [True, True])


def test_a_stopped_run_resumes_to_the_same_file(tmp_path):
    def stop(epoch):
        if epoch.number == 2:
            raise KeyboardInterrupt

    rt.train(CASCADES, tmp_path / "whole", epochs=4)
    with pytest.raises(KeyboardInterrupt):
        rt.train(CASCADES, tmp_path / "resumed", epochs=4, report=stop)
    with pytest.raises(rt.Error, match="other data or settings"):
        rt.train(CASCADES, tmp_path / "resumed", epochs=4, seed=1)
    epochs = []
    rt.train(CASCADES, tmp_path / "resumed", epochs=4, report=epochs.append)
    assert [epoch.number for epoch in epochs] == [3, 4]
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "whole"]


def test_early_stopping():
    epochs = []
    rt.train(CASCADES, preset="paper", patience=2, report=epochs.append)
    best = max(epochs, key=lambda epoch: epoch.validation_mrr)
    assert len(epochs) == best.number + 2 < 50


def test_fine_tuning_leaves_the_bundled_model_alone():
    before = models.load().stored("score")
    tuned = rt.train(CASCADES, init="bundled", epochs=3, views="shape")
    assert hit(tuned, "text") > 0.8
    assert (models.load().stored("score") == before).all()


def test_cascades_with_no_answer_are_refused():
    with pytest.raises(rt.Error, match="is_source"):
        rt.train(rt.from_records([{"id": "a"}, {"id": "b"}]))


@pytest.mark.parametrize("seed", range(5))
def test_splits_keep_events_and_shared_threads_together(seed):
    stated = rt.from_records([{"cascade": i, "id": 1, "event": f"e{i % 5}"} for i in range(50)])
    unstated = rt.from_records([{"cascade": i, "id": 1} for i in range(40, 60)])
    parts = split(stated + unstated, seed=seed)
    assert sum(map(len, parts)) == 70
    assert all(parts)
    for a, b in itertools.combinations(parts, 2):
        assert not {c.name for c in a} & {c.name for c in b}
        assert not {c.event for c in a} & {c.event for c in b} - {None}
    assert [len(part) for part in split(stated, "cascade", seed)] == [35, 5, 10]


def test_ties_count_in_expectation():
    ranks = figures.Ranks.of(np.array([5, 2, 2, 2, 0.0, 1]), np.array([0, 5, 6]), np.array([2, 0]))
    assert [ranks.hit(k).tolist() for k in (1, 3, 5)] == [[0, 1], [2 / 3, 1], [1, 1]]
    assert ranks.reciprocal() == pytest.approx([(1 / 2 + 1 / 3 + 1 / 4) / 3, 1])


def test_auroc_and_calibration_error():
    assert figures.auroc(np.array([3, 1]), np.array([1, 0])) == 0.875
    assert figures.calibration_error(np.array([0.95, 0.95, 0.5, 0.5]), np.array([1, 0, 1, 0])) == pytest.approx(0.225)


def scores_on(graph, name):
    cascades = rt.from_records([{"id": node, "links": list(graph[node])} for node in graph])
    return dict(zip(map(int, cascades[0].ids), cascades.baseline(name), strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_jordan_centre_is_minus_the_eccentricity(seed):
    for graph in (nx.random_labeled_tree(30, seed=seed), nx.connected_watts_strogatz_graph(30, 4, 0.3, seed=seed)):
        assert scores_on(graph, "jordan") == {node: -far for node, far in nx.eccentricity(graph).items()}


def test_rumor_centrality_counts_spreading_orders_and_never_overflows():
    tree = nx.random_labeled_tree(7, seed=1)
    for root, score in scores_on(tree, "rumor-centrality").items():
        orders = sum(1 for _ in nx.all_topological_sorts(nx.bfs_tree(tree, root)))
        assert math.exp(score) * math.factorial(7) == pytest.approx(orders, rel=1e-4)
    scores = scores_on(nx.path_graph(50_001), "rumor-centrality")
    assert max(scores, key=scores.get) == 25_000
    assert np.isfinite(list(scores.values())).all()
