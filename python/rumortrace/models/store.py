"""Models by name and by path: a new one, a stored one, or the bundled one."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._core import FEATURES, Error
from ..arguments import StrPath
from ..extras import require
from .base import Config, Model
from .files import read

BUNDLED = Path(__file__).with_name("bundled.safetensors")
#: Each architecture's module and class, and its width and depth.
ARCHITECTURES = {
    "tracer": ("tracer", "Tracer", 64, 2),
    "gcn": ("paper", "Gcn", 128, 2),
    "sage": ("paper", "Sage", 128, 2),
    "gat": ("paper", "Gat", 128, 2),
    "crsll": ("crsll", "Crsll", 256, 1),
}
COLUMN_KINDS = list(dict.fromkeys(kind for kind, _ in FEATURES))
EMBEDDINGS = ["content", "bert", "spacy", "given"]
CONTENT_WIDTH = 256


def _class(architecture: str) -> type[Model]:
    if architecture not in ARCHITECTURES:
        raise Error(f"unknown architecture {architecture!r}: expected one of {', '.join(ARCHITECTURES)}")
    module, name, *_ = ARCHITECTURES[architecture]
    return getattr(require(f"{__package__}.{module}", "train"), name)


def load(path: StrPath | None = None) -> Model:
    """The model in a file, or the bundled one."""
    if path is None or path == "bundled":
        return _bundled()
    header, arrays = read(path, "model")
    if header.get("architecture") == "pyg":
        raise Error(f"{path}: holds the weights of your own module; open it with PygModel(module).load(path)")
    try:
        config = Config(**header)
    except TypeError as error:
        raise Error(f"{path}: its settings are damaged ({error})") from error
    model = _class(config.architecture)(config, arrays)
    if {name: a.shape for name, a in arrays.items()} != model.shapes():
        raise Error(f"{path}: its weights do not fit its settings")
    return model


@functools.cache
def _bundled() -> Model:
    return load(BUNDLED)


def inputs(features: Sequence[str] | None, given: int = 0) -> dict[str, Any]:
    """The settings that make a model read these kinds of features; by default, all that need no download.

    `given` is the width of the features that came with the data.
    """
    features = features or [*COLUMN_KINDS, "content", *(["given"] if given else [])]
    if "given" in features and not given:
        raise Error("the features `given` were asked for, but these cascades came with none")
    if unknown := set(features) - {*COLUMN_KINDS, *EMBEDDINGS}:
        raise Error(f"unknown features {min(unknown)!r}: expected some of {', '.join([*COLUMN_KINDS, *EMBEDDINGS])}")
    from .embeddings import ENCODERS, default_encoder, encoder

    encoders = {kind: default_encoder(kind) for kind in ENCODERS if kind in features}
    widths = {"content": CONTENT_WIDTH, "given": given} | {
        kind: encoder(kind, name, "cpu").width for kind, name in encoders.items()
    }
    return {
        "columns": [name for kind, name in FEATURES if kind in features],
        "embeddings": {kind: widths[kind] for kind in EMBEDDINGS if kind in features},
        "encoders": encoders,
        "buckets": CONTENT_WIDTH if "content" in features else 1,
    }


def create(
    architecture: str = "tracer", features: Sequence[str] | None = None, seed: int = 0, given: int = 0, **options: Any
) -> Model:
    """An untrained model."""
    import numpy as np

    kind, (*_, width, layers) = _class(architecture), ARCHITECTURES[architecture]
    config = Config(architecture, width, layers, **inputs(features, given), options=options)
    model = kind(kind.adapt(config), {})
    random = np.random.default_rng(seed)
    model.weights = {
        name: model.initial(name, shape, random).astype(np.float32) for name, shape in model.shapes().items()
    }
    return model
