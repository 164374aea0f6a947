"""A damaged model or training checkpoint is refused, and a sound one is not."""

import random
from pathlib import Path

import numpy as np
import orjson
import pytest
import safetensors.numpy

import rumortrace as rt
from rumortrace import models
from rumortrace.models import files

STORED = Path(__file__).with_name("stored")


def zeroed(path, start, end, copy):
    data = np.fromfile(path, np.uint8)
    data[int(start * len(data)) : int(end * len(data))] = 0
    data.tofile(copy)
    return copy


def save_in_format_1(path, kind, header, arrays):
    metadata = {"rumortrace": orjson.dumps({"format": 1, "kind": kind, **header}).decode()}
    safetensors.numpy.save_file({name: files.as_array(values) for name, values in arrays.items()}, path, metadata)


@pytest.mark.parametrize(
    ("path", "start", "end", "cause"),
    [
        (models.BUNDLED, 0.5, 1, "checksum"),
        (models.BUNDLED, 0.7, 0.700001, "checksum"),
        (STORED / "model-2.safetensors", 0.5, 1, "checksum"),
        (STORED / "model-1.safetensors", 0.5, 1, "zero"),
        (STORED / "model-1.safetensors", 0.6, 0.65, "zero"),
    ],
)
def test_a_partly_zeroed_model_is_refused(tmp_path, path, start, end, cause):
    with pytest.raises(rt.Error, match=f"m: this model file is damaged: .*{cause}"):
        rt.Locator(zeroed(path, start, end, tmp_path / "m"))


def test_no_flipped_bit_gives_another_model(tmp_path):
    sound, draw = (STORED / "model-2.safetensors").read_bytes(), random.Random(0)
    for place in draw.sample(range(4000), 300) + draw.sample(range(len(sound)), 100):
        data = bytearray(sound)
        data[place] ^= 1 << draw.randrange(8)
        (tmp_path / "m").write_bytes(data)
        with pytest.raises(rt.Error):
            files.read(tmp_path / "m", "model")


def test_a_damaged_checkpoint_is_refused(tmp_path):
    arrays = {"last/w": np.ones((64, 64), np.float32), "optimiser/0/exp_avg": np.zeros((16, 16), np.float32)}
    files.write(tmp_path / "new", "checkpoint", {}, arrays)
    save_in_format_1(tmp_path / "old", "checkpoint", {}, arrays)
    for name in ("new", "old"):
        assert set(files.read(tmp_path / name, "checkpoint")[1]) == set(arrays)
        with pytest.raises(rt.Error, match="checkpoint file is damaged"):
            files.read(zeroed(tmp_path / name, 0.4, 0.6, tmp_path / "bad"), "checkpoint")
    save_in_format_1(tmp_path / "old", "checkpoint", {}, {"last/w": np.array([np.inf])})
    with pytest.raises(rt.Error, match="not all finite"):
        files.read(tmp_path / "old", "checkpoint")


@pytest.mark.parametrize("met", [0, 1, 20, 3000])
def test_words_that_training_never_met_are_no_damage(tmp_path, met):
    model = models.create()
    words = model.weights["words"]
    words[np.random.default_rng(0).choice(len(words), met)] = 0.1
    model.save(tmp_path / "m")
    save_in_format_1(tmp_path / "m", "model", *files.read(tmp_path / "m", "model"))
    assert np.count_nonzero(models.load(tmp_path / "m").stored("words")) == np.count_nonzero(words)
    if met > 1000:
        with pytest.raises(rt.Error, match="zero"):
            models.load(zeroed(tmp_path / "m", 0.9, 1, tmp_path / "bad"))
