import json
import random

import networkx as nx
import pytest
from made_up import EXAMPLES, LOCATOR

import rumortrace as rt

ROWS = [json.loads(line) for line in (EXAMPLES / "claims.jsonl").read_text().splitlines()]


def claims(rows, **options):
    return {r.cascade: r for r in LOCATOR.locate(rt.from_records(rows), group_by="claim", **options)}


def test_each_way_of_joining_and_the_reason_for_it():
    bridge, water, rent = claims(ROWS).values()
    assert (bridge.cascade, bridge.source, bridge.user, bridge.posts) == ("claim:101", "101", "marlow_updates", 12)
    assert (bridge.basis, bridge.probability) == ("earliest", None)
    assert bridge.threads == ["101", "111", "131", "121"]
    assert [(start["user"], start["joined_by"]) for start in bridge.later_starts] == [
        ("coast_news", "wording"),
        ("commuter_jo", "link"),
    ]
    assert all(sign in bridge.reason for sign in ("news.example/bridge", "a quote that repeats it", "cracks"))
    assert (water.threads, "copied text" in water.reason) == (["201", "211"], True)
    assert (rent.threads, rent.source) == (["301"], "301")


def test_row_order_changes_no_claim():
    assert claims(random.Random(0).sample(ROWS, len(ROWS))) == claims(ROWS)


def test_a_threshold_of_one_joins_by_hard_evidence_alone():
    assert claims(ROWS, claim_threshold=1)["claim:111"].threads == ["111", "131", "121"]


@pytest.mark.parametrize(
    "texts",
    [
        ["wow", "wow"],
        ["", ""],
        ["Police closed the harbour", "Police have found a lost dog"],
        ["Rents are rising https://news.example/", "A whale was seen https://news.example"],
        [
            "Gunman holds twelve hostages inside the harbour cafe https://news.example/live",
            "Airport closes its runway as flights are diverted north https://news.example/live",
        ],
        ["Rents are rising https://video.example/watch?v=1", "A whale was seen https://video.example/watch?v=2"],
    ],
)
def test_chance_likeness_joins_nothing(texts):
    assert len(claims([{"cascade": i, "id": i, "time": i, "text": text} for i, text in enumerate(texts)])) == 2


def test_a_script_without_spaces():
    texts = ["东湖大桥因发现裂缝已经封闭", "听说东湖大桥发现裂缝，封闭了", "今年的房租又涨了很多"]
    assert [
        r.threads
        for r in claims([{"cascade": i, "id": "a", "time": i, "text": t} for i, t in enumerate(texts)]).values()
    ] == [["0", "1"], ["2"]]


def test_without_times_the_origin_is_inferred_and_not_asserted():
    (claim,) = claims(
        [{"cascade": name, "id": name, "text": "The dam at Lake Orrin has broken"} for name in "ab"]
    ).values()
    assert (claim.basis, claim.uncertain) == ("inferred", True)
    assert sorted(candidate.id for candidate in claim.candidates) == ["a", "b"]


def test_results_convert(cli, tmp_path):
    results = LOCATOR.locate(rt.from_records([*ROWS, {"id": "9", "text": "<b>\x01"}]), group_by="claim")
    assert results.to_pandas().source.tolist() == results.to_arrow()["source"].to_pylist() == ["101", "201", "301", "9"]
    graph = results[0].to_networkx()
    assert [node for node, is_source in graph.nodes(data="is_source") if is_source] == [("101", "101")]
    assert graph.edges[("101", "101"), ("111", "111")]["kind"] == "claim"
    assert not graph.nodes["111", "114"]["observed"]
    results.write(tmp_path / "r.gexf")
    assert len(nx.read_gexf(tmp_path / "r.gexf")) == len(ROWS) + 2
    assert "<script>" not in LOCATOR.locate(rt.from_records([{"id": "<script>"}]))._repr_html_()
    assert cli("locate", EXAMPLES / "claims.jsonl", "--group-by", "claim", "--json")[1][1]["threads"] == ["201", "211"]
