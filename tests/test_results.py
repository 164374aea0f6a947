"""The core's result objects, and the one schema behind every form of them."""

import ast
import copy
import csv
import pickle
from pathlib import Path

import orjson
import pytest
from made_up import EXAMPLES, LOCATOR

import rumortrace as rt

RESULTS = rt.Results(
    [
        *rt.Locator(coverage=0.9).locate(rt.read(EXAMPLES / "posts.jsonl")),
        *LOCATOR.locate(rt.read(EXAMPLES / "claims.jsonl"), group_by="claim"),
    ]
)


def test_every_form_has_the_same_fields_and_values(tmp_path):
    plain = [result.to_dict() for result in RESULTS]
    for suffix in ("jsonl", "csv"):
        RESULTS.write(tmp_path / f"r.{suffix}")
    assert list(map(orjson.loads, (tmp_path / "r.jsonl").read_bytes().splitlines())) == plain
    with open(tmp_path / "r.csv", encoding="utf-8-sig", newline="") as file:
        cells = list(csv.DictReader(file))
    assert list(cells[0]) == list(RESULTS.to_pandas().columns)
    for result, own, row, line in zip(RESULTS, plain, RESULTS.to_arrow().to_pylist(), cells, strict=True):
        row["later_starts"] = row["later_starts"] and orjson.loads(row["later_starts"])
        assert {name: value for name, value in row.items() if name in own or value is not None} == own
        assert orjson.loads(line["candidates"]) == own.pop("candidates")
        assert {name: getattr(result, name) for name in own} == own


def test_the_type_stub_and_the_manual_list_the_fields():
    stub = ast.parse(Path(rt.__file__).with_name("_core.pyi").read_text())
    (result,) = (node for node in stub.body if getattr(node, "name", None) == "Result")
    fields = [node.target.id for node in result.body if isinstance(node, ast.AnnAssign)]
    names = RESULTS.to_arrow().column_names
    assert fields == [*names, "subject", "to_networkx", "_repr_html_"]
    manual = (EXAMPLES.parent / "docs/cli.md").read_text().partition("## The result")[2].partition("\n## ")[0]
    assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda result: pickle.loads(pickle.dumps(result))])
def test_a_copy_is_equal_and_still_knows_its_source(clone):
    for result in RESULTS:
        assert (clone(result), clone(result).to_dict()) == (result, result.to_dict())
        assert clone(result.candidates[0]) == result.candidates[0]


def test_a_replaced_source_shows_its_own_text():
    result = next(result for result in RESULTS if len(result.candidates) > 1)
    other = result.replace(source=result.candidates[1].id)
    assert other != result
    assert other.text == result.subject[0].record(other.source)["text"] != result.text
    with pytest.raises(TypeError, match="colour"):
        result.replace(colour="red")
