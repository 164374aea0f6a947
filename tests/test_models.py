"""Stage 1 against PyG's layers, and the model files."""

import numpy as np
import oracle
import orjson
import pytest
import safetensors.numpy
import torch
from hypothesis import given
from hypothesis import strategies as st

import rumortrace as rt
from rumortrace import kernels, models
from rumortrace.integrations.pyg import edge_index
from rumortrace.models import files
from rumortrace.models.files import as_array
from rumortrace.pipeline.ranking import Ranker

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]


def perturbed(architecture, features=None, given=0):
    model, random = models.create(architecture, features, given=given), np.random.default_rng(1)
    model.weights = {
        name: values + random.normal(0, 0.05, values.shape).astype(np.float32) for name, values in model.weights.items()
    }
    return model


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("posts", [5, 60])
@pytest.mark.parametrize("architecture", oracle.LAYERS)
def test_values_and_gradients_equal_pyg(architecture, posts, device):
    model = perturbed(architecture)
    batch = model.batch(rt.simulate(4, posts, "si").view("blind", links=0.8))
    peer = oracle.like(model)
    expected = peer(torch.from_numpy(model.inputs(batch)), torch.from_numpy(edge_index(batch.graph)))
    np.testing.assert_allclose(Ranker(model).rank(batch.cascades).scores, expected.detach(), atol=1e-4)

    trained = model.to(device)
    for values in trained.weights.values():
        values.requires_grad_()
    trained.forward(batch).scores.square().mean().backward()
    expected.square().mean().backward()
    for name, values in trained.weights.items():
        theirs = oracle.counterpart(peer, architecture, name).grad
        torch.testing.assert_close(values.grad.cpu().t().flatten(), theirs.flatten(), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", ["bundled", "no words", "some columns", "given", "gcn", "gat"])
def test_a_model_is_the_same_in_the_core_and_on_tensors(device, kind):
    """With no text or profiles, many nodes are twins, which the core scores once."""
    whole = rt.simulate(6, 90, "si")
    cascades = whole.view("blind", links=0.7, times=0.3) + whole.view("shape", links=0.7) + whole.view("snapshot")
    vectors = np.random.default_rng(0).random((sum(cascades.sizes()), 3)) < 0.1
    cascades = cascades.with_vectors(vectors.astype(np.float32))
    model = {
        "bundled": models.load,
        "no words": lambda: perturbed("tracer", ["structure", "text"]),
        "some columns": lambda: perturbed("sage", ["time", "text", "content"]),
        "given": lambda: perturbed("tracer", given=3),
    }.get(kind, lambda: perturbed(kind))()
    batch, ranking = model.batch(cascades), Ranker(model).rank(cascades)
    scores, absent, _ = model.to(device).forward(batch)
    np.testing.assert_allclose(ranking.scores, as_array(scores) / model.config.temperature + batch.mask, atol=1e-3)
    assert (absent is None) == (ranking.absent is None) == (model.config.architecture != "tracer")
    if absent is not None:
        np.testing.assert_allclose(ranking.absent, as_array(absent), atol=1e-3)


def test_results_are_the_same_from_the_core_and_from_tensors():
    """This is the way that a GPU takes."""
    model = models.load().to(None)
    model.runs_in_core = False
    whole = rt.simulate(60, 30)
    cascades = whole[:20].view("blind") + whole[20:40] + whole[40:].view("full", links=0.5)
    settings = {"coverage": 0.9, "history": whole}
    theirs, ours = (rt.Locator(own, **settings).locate(cascades[::-1]) for own in (model, None))
    assert {result.basis for result in ours} == {"root", "earliest", "inferred"}
    for a, b in zip(ours, theirs, strict=True):
        assert (a.source, a.reason, a.candidate_set, a.text) == (b.source, b.reason, b.candidate_set, b.text)
        assert (a.probability, a.source_absent) == pytest.approx((b.probability, b.source_absent), abs=1e-4)


@given(
    st.integers(0, 9),
    st.integers(1, 70),
    st.sampled_from([1, 15, 16, 17, 64, 83, 128]),
    st.booleans(),
    st.integers(0, 2),
)
def test_linear_is_right_and_the_same_for_a_row_alone(rows, depth, width, relu, dimensions):
    random = np.random.default_rng(rows * depth)
    x, weight = (random.normal(size=shape).astype(np.float32) for shape in ((rows, depth), (depth, width)))
    x[x < 0.5] = 0
    base = random.normal(size=(rows, width)[-dimensions:]).astype(np.float32) if dimensions else None
    out = kernels.linear(x, weight, base, relu)
    np.testing.assert_allclose(out, (x @ weight + (0 if base is None else base)).clip(0 if relu else None), atol=1e-4)
    for row in range(rows):
        assert (
            kernels.linear(x[row : row + 1], weight, base[row] if dimensions == 2 else base, relu) == out[row]
        ).all()


def test_a_batch_reaches_torch_without_a_copy():
    model = models.load().to("cpu")
    batch = model.batch(rt.simulate())
    assert not batch.x.flags.owndata
    assert model.inputs(batch).data_ptr() == batch.x.ctypes.data


def test_the_bundled_file_is_small_versioned_and_holds_only_weights():
    assert models.BUNDLED.stat().st_size < 5_000_000
    with safetensors.safe_open(models.BUNDLED, "numpy") as file:
        header = orjson.loads(file.metadata()["rumortrace"])
        assert {file.get_tensor(name).dtype.kind for name in file.keys()} == {"f"}  # noqa: SIM118
    assert header["format"] == 1
    assert set(header) <= {"format", "kind", *models.base.Config.__dataclass_fields__}


@pytest.mark.parametrize("architecture", ["gat", "tracer"])
def test_a_saved_model_gives_the_same_answers(tmp_path, architecture):
    model, cascades = models.create(architecture, ["structure", "content"]), rt.simulate().view("blind")
    model.save(tmp_path / "m")
    assert rt.Locator(tmp_path / "m").locate(cascades) == rt.Locator(model).locate(cascades)


def test_wrong_model_files_are_refused_at_once(tmp_path):
    models.create("gcn").save(tmp_path / "good")
    header, arrays = files.read(tmp_path / "good", "model")
    (tmp_path / "cut").write_bytes((tmp_path / "good").read_bytes()[:-9])
    safetensors.numpy.save_file({name: as_array(values) for name, values in arrays.items()}, tmp_path / "foreign")
    files.write(tmp_path / "newer", "model", header | {"format": 99}, arrays)
    files.write(tmp_path / "misfit", "model", header | {"width": 3}, arrays)
    for name, cause in {
        "missing": "not a readable",
        "cut": "not a readable",
        "foreign": "not a readable",
        "newer": "upgrade",
        "misfit": "do not fit",
    }.items():
        with pytest.raises(rt.Error, match=f"{name}: .*{cause}"):
            rt.Locator(tmp_path / name)
