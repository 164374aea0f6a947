"""What every model is: settings, named weights, and one definition. Ranking on the CPU loads this without NumPy."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

from .._core import FEATURES, Cascade, Cascades, Error
from ..arguments import StrPath
from ..extras import require
from .files import as_array, write
from .ops import Noise, Ops, Value

if TYPE_CHECKING:
    import numpy as np

    from ..llm import LLM
    from .batch import Batch

#: A weight is the core's `Tensor` when loaded, a NumPy array when new, and a torch tensor in training and on a GPU.
Array: TypeAlias = Any
_EVERY_COLUMN = list(range(len(FEATURES)))


def no_noise(values: Array, strength: float) -> Array:
    return values


class Output(NamedTuple):
    #: One for each node.
    scores: Array
    #: For each cascade, the logit that its source is not among the nodes.
    absent: Array | None = None
    #: A loss that the model defines for itself; training then uses it in place of cross-entropy.
    loss: Array | None = None


@dataclass
class Config:
    architecture: str
    width: int
    layers: int
    #: The core's feature columns that the model reads, by name.
    columns: list[str]
    #: Further inputs: `content`, `bert`, `spacy` or `given`, with their widths.
    embeddings: dict[str, int] = field(default_factory=dict)
    #: The pretrained encoder behind `bert` and `spacy`.
    encoders: dict[str, str] = field(default_factory=dict)
    #: The number of hash buckets for text.
    buckets: int = 1
    #: Scores are divided by this, so that probabilities match how often they come true.
    temperature: float = 1.0
    #: Scale and offset of the logit that the source is absent. None if training showed it no absent source.
    absent_fit: tuple[float, float] | None = (1.0, 0.0)
    #: For coverages of 0 to 100%, the probability mass that a candidate set needs.
    conformal: list[float] = field(default_factory=list)
    #: Settings of one architecture alone.
    options: dict[str, Any] = field(default_factory=dict)


class Model:
    """Subclasses give `shapes` and `define`. One that needs more than `Ops` gives `forward` instead, in torch."""

    #: Whether it has a definition, so that ranking on the CPU needs no torch.
    runs_in_core = True
    #: Whether a positive score means "a source", so that the model names a set of them.
    names_sets = False
    #: Writes an analysis of each post, for a model that reads such.
    advisor: Callable[[Cascade], list[str]] | None = None

    def __init__(self, config: Config, weights: dict[str, Array]) -> None:
        self.config, self.weights = config, weights
        known = {name: index for index, (_, name) in enumerate(FEATURES)}
        if missing := [name for name in config.columns if name not in known]:
            raise Error(f"this model reads features that this release lacks ({missing[0]}); upgrade rumortrace")
        #: Of its columns among the core's.
        self.places = [known[name] for name in config.columns]
        #: None unless the weights are torch's.
        self.device: Any = None

    @staticmethod
    def adapt(config: Config) -> Config:
        """A new model's settings, as this architecture needs them."""
        return config

    def shapes(self) -> dict[str, tuple[int, ...]]:
        raise NotImplementedError

    def define(self, ops: Ops) -> Output:
        """A column of scores for the nodes, and perhaps one of logits for the cascades."""
        raise NotImplementedError

    def define_opening(self, ops: Ops, x: Value) -> Output | None:
        """From the columns of each cascade's earliest post, the logit that an unseen post came first."""
        return None

    def on_tensors(self, batch: Batch, x: Array, noise: Noise = no_noise) -> Ops:
        from .tensors import OnTensors

        return OnTensors(self.weights, batch, x, self.put, noise)

    def forward(self, batch: Batch, noise: Noise = no_noise) -> Output:
        """The flat output for a batch, once `to` has moved the weights."""
        scores, absent, _ = self.define(self.on_tensors(batch, self.inputs(batch), noise))
        return Output(scores.reshape(-1), None if absent is None else absent.reshape(-1))

    def initial(self, name: str, shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
        """Glorot's uniform values for a matrix, and zeros for a bias."""
        import numpy as np

        return random.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape)) if len(shape) > 1 else np.zeros(shape)

    def parameters(self) -> dict[str, Array]:
        """The weights that training moves."""
        return self.weights

    @property
    def needs_advisor(self) -> bool:
        return "analyses" in self.config.options.get("inputs", ())

    def advised(self, llm: LLM | None) -> Self:
        """This model, with `llm` as its advisor if it needs one."""
        if not self.needs_advisor or (self.advisor and llm is None):
            return self
        if llm is None:
            raise Error("this model reads an LLM's analysis of each post; give an LLM with --llm or llm=")
        model = copy.copy(self)
        model.advisor = llm.analyse
        return model

    def batch(self, cascades: Cascades) -> Batch:
        from .batch import Batch

        return Batch(cascades, self.config.buckets)

    def columns(self, x: np.ndarray) -> np.ndarray:
        return x if self.places == _EVERY_COLUMN else x.take(self.places, 1)

    @property
    def extra_embeddings(self) -> dict[str, int]:
        """The embeddings that the core cannot compute, with their widths. They come last among the inputs."""
        return {kind: width for kind, width in self.config.embeddings.items() if kind != "content"}

    def extra(self, cascades: Cascades) -> np.ndarray:
        """A row of `extra_embeddings` for each node."""
        from .embeddings import embed

        return embed(self.extra_embeddings, cascades, self.config.encoders, str(self.device or "cpu"))

    @property
    def input_width(self) -> int:
        return len(self.config.columns) + sum(self.config.embeddings.values())

    def inputs(self, batch: Batch) -> Array:
        """A row for each node: the model's columns, then its embeddings."""
        import numpy as np

        parts = [self.columns(batch.x)]
        if "content" in self.config.embeddings:
            parts.append(batch.counted_tokens())
        if self.extra_embeddings:
            parts.append(self.extra(batch.cascades))
        return self.put(np.concatenate(parts, 1) if len(parts) > 1 else parts[0])

    def put(self, array: np.ndarray) -> Array:
        """`array` where the weights are."""
        if self.device is None:
            return array
        from ..kernels.autograd import upload

        return upload(array, self.device)

    def to(self, device: str | None) -> Self:
        """A copy whose weights are tensors on `device`, or arrays for None."""
        moved = copy.copy(self)
        moved.config = copy.deepcopy(self.config)
        moved.weights = {name: as_array(values).astype("float32") for name, values in self.weights.items()}
        moved.device = device and torch_device(device)
        moved.weights = {name: moved.put(values) for name, values in moved.weights.items()}
        return moved

    def save(self, path: StrPath) -> None:
        """Writes one safetensors file, atomically."""
        write(path, "model", asdict(self.config), {name: self.stored(name) for name in self.weights})

    def stored(self, name: str) -> np.ndarray:
        return as_array(self.weights[name])


def torch_device(name: str) -> Any:
    torch = require("torch", "train" if name == "cpu" else "gpu")
    try:
        device = torch.device(name)
    except RuntimeError:
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise Error(f"unknown device {name!r}: expected cpu, cuda or cuda:N")
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise Error(f"device {name!r} was asked for, but torch finds {torch.cuda.device_count()} CUDA devices")
    return device
