"""No answer may come from row order, ids, labels, batching or threads."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import LOCATOR, by_id, locate, tables

import rumortrace as rt
from rumortrace._core import VIEWS


def scores(rows):
    cascades = rt.from_records(rows)
    return dict(zip(cascades[0].ids, LOCATOR.ranker.rank(cascades).scores.tolist(), strict=True))


@given(tables(), st.randoms(), st.sampled_from(VIEWS))
def test_row_order_and_repeats_change_nothing(rows, shuffler, view):
    assert locate(shuffler.sample(rows + rows[:2], len(rows + rows[:2])), view=view) == locate(rows, view=view)


@given(tables(), st.randoms())
def test_renaming_ids_changes_no_score(rows, shuffler):
    fresh = {f"p{i}": str(number) for i, number in enumerate(shuffler.sample(range(10**6), 12))} | {None: None}
    renamed = [
        row
        | {
            "cascade": "other",
            "id": fresh[row["id"]],
            "parent": fresh[row.get("parent")],
            "links": [fresh[x] for x in row.get("links", [])],
        }
        for row in shuffler.sample(rows, len(rows))
    ]
    assert scores(renamed) == pytest.approx({fresh[id]: score for id, score in scores(rows).items()}, abs=1e-4)


@given(tables(), st.integers(0, 8))
def test_the_label_is_not_evidence(rows, source):
    assert locate([row | {"is_source": i == source} for i, row in enumerate(rows)]) == locate(rows)


@given(tables())
def test_an_export_reads_back_as_the_same_answer(rows):
    assert locate(rt.from_records(rows)[0].records()) == locate(rows)


@pytest.mark.parametrize("view", ["blind", "sparse", "shape", "snapshot"])
def test_batch_size_and_threads_change_nothing(view):
    cascades = rt.simulate(300, 40, "sir") + rt.simulate(2, 3000, "si")
    one_by_one = [LOCATOR.locate(cascade, view=view)[0] for cascade in cascades]
    assert rt.Locator(threads=1).locate(cascades, view=view) == one_by_one
    assert rt.Locator(threads=4).locate(cascades, view=view) == one_by_one


def test_equal_posts_tie_exactly_and_no_row_wins_for_its_place():
    winners = []
    for seed in range(200):
        ids = [str(n) for n in random.Random(seed).sample(range(10**9), 7)]
        result = locate([{"id": id, "text": "the same words"} for id in ids])
        assert len({c.probability for c in result.candidates}) == 1
        winners.append(ids.index(result.source))
    assert np.bincount(winners).min() > 12


FIELDS = {
    "blind": {"links", "user", "text", "followers"},
    "sparse": {"links", "user", "text", "followers"},
    "shape": {"links"},
    "text": {"text"},
    "snapshot": {"user"},
    "early": {"user", "text", "followers"},
}


@pytest.mark.parametrize("view", FIELDS)
def test_what_each_view_leaves(view):
    rows = [
        {"id": i, "parent": i // 2 if i else None, "time": i, "user": f"u{i}", "text": "@u0 so", "followers": 3}
        for i in range(1000)
    ]
    (cascade,) = rt.from_records(rows).view(view)
    shown = cascade.records()
    assert {name for row in shown for name in row} - {"cascade", "id", "is_source"} == FIELDS[view]
    assert {row.get("text") for row in shown} <= {"so", None}
    assert sorted(int(row["id"]) for row in shown) == list(range(300 if view in ("snapshot", "early") else 1000))
    links = sum(len(row.get("links", [])) for row in shown)
    assert 70 < links < 130 if view == "sparse" else links == (999 if "links" in FIELDS[view] else 0)
    assert cascade.label == "0"


def test_a_snapshot_holds_five_posts_and_the_source():
    rows = [{"cascade": "c", "id": i, "time": i, "is_source": i == 9} for i in range(10)]
    assert sorted(rt.from_records(rows).view("snapshot")[0].ids) == ["0", "1", "2", "3", "9"]


def test_a_growing_post_count_does_not_tell_the_order():
    rows = [{"id": i, "time": i, "user": "ann", "posts": 100 + i} for i in range(3)]
    assert {row["posts"] for row in by_id(rt.from_records(rows).view("blind")[0]).values()} == {102}
