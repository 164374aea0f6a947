"""CRSLL, the pretrained encoders, and both papers' experiments, at toy size."""

import json
import resource
import subprocess
import sys

import numpy as np
import pytest
import torch
from scripted import Scripted, noise, tiny_qwen
from test_history import NEW, PAST

import rumortrace as rt
from rumortrace import models
from rumortrace.models import embeddings
from rumortrace.models.crsll import COMPONENTS
from rumortrace.training import Settings
from rumortrace.training.loop import loss_of

WRITTEN = rt.from_records(row | {"rumor": i % 2} for i, c in enumerate(rt.simulate(60, 8, "si")) for row in c.records())


@pytest.fixture(autouse=True, scope="module")
def tiny_encoders(tmp_path_factory):
    import spacy
    from transformers import BertConfig, BertModel, BertTokenizerFast

    bert, vectors = tmp_path_factory.mktemp("bert"), tmp_path_factory.mktemp("spacy")
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        "breaking",
        "officials",
        "say",
        "is",
        "this",
        "true",
        "wow",
        "the",
    ]
    BertTokenizerFast(vocab={word: i for i, word in enumerate(words)}).save_pretrained(bert)
    torch.manual_seed(0)
    BertModel(
        BertConfig(
            vocab_size=len(words), hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16
        )
    ).save_pretrained(bert)
    pipeline = spacy.blank("en")
    for word, vector in zip(words, np.eye(len(words), dtype=np.float32), strict=True):
        pipeline.vocab.set_vector(word, vector)
    pipeline.to_disk(vectors)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RUMORTRACE_BERT", str(bert))
        patch.setenv("RUMORTRACE_SPACY", str(vectors))
        yield


@pytest.mark.parametrize("kind", ["bert", "spacy"])
def test_embeddings_are_cached_on_disk(kind):
    name, texts = embeddings.default_encoder(kind), ["wow", "", "is this true", "wow"]
    first, second = embeddings.Encoder(kind, name, "cpu"), embeddings.Encoder(kind, name, "cpu")
    rows = first(texts, first.width)
    assert (rows[0] == rows[3]).all()
    assert (rows[0] != rows[2]).any()
    assert not rows[1].any()
    assert (second(texts, first.width) == rows).all()
    assert "encode" not in vars(second)


def test_a_model_on_the_cpu_leaves_the_card_alone(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    embeddings.encoder.cache_clear()
    cascades = rt.from_records([{"cascade": 1, "id": text, "text": text} for text in ("wow true", "true wow is")])
    assert rt.Locator(models.create(features=["bert"])).locate(cascades)[0].stage == "gnn"
    assert "encode" in vars(embeddings.encoder("bert", embeddings.default_encoder("bert"), "cpu"))


def test_crsll_learns_from_the_history_alone_and_names_a_set(tmp_path):
    rt.train(PAST, tmp_path / "m", preset="crsll", views="snapshot", epochs=12, learning_rate=5e-3)
    locator = rt.Locator(tmp_path / "m", history=PAST)
    assert [r.sources for r in locator.locate(NEW, view="snapshot")] == [[c.label] for c in NEW]
    assert rt.evaluate(NEW, locator, "snapshot", baselines=[])[0]["f1"] == 1


def test_crsll_has_no_text_branch_when_its_views_hide_the_text():
    assert "comments" in Settings("crsll", views=("early",)).create(WRITTEN).config.options["inputs"]
    assert Settings("crsll", views=("snapshot",)).create(WRITTEN).config.encoders == {}


def test_crsll_reads_the_advisors_analyses(tmp_path):
    backend = Scripted("advisor", noise)
    llm = rt.LLM(backend)
    rt.train(WRITTEN, tmp_path / "m", preset="crsll", llm=llm, epochs=6)
    assert len(backend.prompts) <= 60 * 5
    assert (
        rt.evaluate(rt.simulate(20, 8, "si", seed=5), rt.Locator(tmp_path / "m", llm), "early", baselines=[])[0][
            "hit@1"
        ]
        > 0.8
    )
    with pytest.raises(rt.Error, match="--llm"):
        rt.Locator(tmp_path / "m")


def crsll(*without):
    return models.create("crsll", inputs=["topology", "profiles", "comments"], without=list(without)).to("cpu")


def test_every_component_takes_part_in_the_loss():
    def loss(*without):
        torch.manual_seed(0)
        model = crsll(*without)
        return loss_of(model, model.batch(WRITTEN[:12].view("early")), lambda values, strength: values).item()

    assert len({loss(), *map(loss, COMPONENTS)}) == 6


def test_crsll_keeps_cascades_apart_in_a_batch():
    cascades, ranker = (
        (WRITTEN[:3] + rt.simulate(3, 6, "si") + rt.simulate(1, 40, "si")).view("blind"),
        rt.Locator(crsll()).ranker,
    )
    alone = np.concatenate([ranker.rank(cascades[i : i + 1]).scores for i in range(len(cascades))])
    np.testing.assert_allclose(ranker.rank(cascades).scores, alone, atol=1e-4)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory in Linux's unit")
def test_crsll_trains_on_30000_posts_in_little_memory():
    """The attention matrices alone would take 29 GB. A narrow model keeps the test short."""
    code = """
import rumortrace as rt
from rumortrace.models import store
from rumortrace.training.loop import loss_of
store.ARCHITECTURES["crsll"] = ("crsll", "Crsll", 16, 1)
model = store.create("crsll", inputs=["topology", "comments"]).to("cpu")
model.weights["graph"].requires_grad_()
loss_of(model, model.batch(rt.simulate(1, 30_000, "si").view("blind")), lambda values, strength: values).backward()
"""
    subprocess.run([sys.executable, "-P", "-c", code], check=True)
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 4e6


def test_the_tsr_rsd_experiment_runs_and_resumes(cli, write, tmp_path):
    llm = ["--llm", tiny_qwen(tmp_path / "m.gguf"), "--llm-mode", "paper", "--tested", 3]
    args = [
        "experiment",
        "tsr-rsd",
        write("p.jsonl", WRITTEN.json_lines()),
        "-o",
        tmp_path / "out",
        "--seeds",
        1,
        "--epochs",
        2,
        *llm,
        "--plots",
        "--json",
    ]
    status, rows, _ = cli(*args)
    tables = {name: [row for row in rows if row["table"] == name] for name in ("grid", "groups", "stages", "sweep")}
    assert status == 0
    assert len(tables["grid"]) == 3 * 5 + 4
    assert sum(row["cascades"] for row in tables["groups"]) == 12
    assert [(row["method"], row["sent"]) for row in tables["stages"][:3]] == [
        ("GNN", 0),
        ("GNN + LLM", 1),
        ("LLM only", 1),
    ]
    sent = [row["sent"] for row in tables["sweep"]]
    assert sent == sorted(sent, reverse=True)
    assert (tmp_path / "out/sweep.png").read_bytes().startswith(b"\x89PNG")
    _, again, err = cli(*args)
    assert (again, "seed 0" in err) == (rows, False)


def test_the_crsll_experiment(cli, write, tmp_path):
    posts, llm = write("p.jsonl", WRITTEN.json_lines()), tiny_qwen(tmp_path / "m.gguf")
    assert (
        cli("experiment", "crsll", posts, "-o", tmp_path, "--folds", 3, "--epochs", 1, "--sample", 12, "--llm", llm)[0]
        == 0
    )
    rows = json.loads((tmp_path / "crsll.json").read_text())
    assert [row["method"] for row in rows[-5:]] == ["tracer", "LLM as predictor", "LPSI", "started-most", "chance"]
    assert [(row["cascades"], "f1" in row) for row in rows] == [(12, True)] * (4 + 5 + 5)
