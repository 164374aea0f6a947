"""The optimisation: epochs, early stopping on validation MRR, and a checkpoint to resume from."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from .._core import Cascades, Error
from ..kernels import dropout, segment_cross_entropy
from ..models import Model, files
from ..models.batch import Batch, spans
from ..models.files import as_array
from ..models.ops import Noise
from ..pipeline.ranking import Ranker
from .scoring import Scored
from .settings import Settings

#: A step holds at most this many nodes, unless one cascade alone has more.
STEP_NODES = 60_000


class Epoch(NamedTuple):
    number: int
    loss: float
    validation_mrr: float
    validation_loss: float
    seconds: float

    def __str__(self) -> str:
        validation = f"validation MRR {self.validation_mrr:.4f} and loss {self.validation_loss:.4f}"
        return f"epoch {self.number}: loss {self.loss:.4f}, {validation}, {self.seconds:.1f} s"


def loss_of(model: Model, batch: Batch, noise: Noise) -> torch.Tensor:
    """Cross-entropy over each cascade's candidates, plus that of the source being absent."""
    output = model.forward(batch, noise)
    if output.loss is not None:
        return output.loss
    labels, starts = np.array(batch.cascades.labels()), batch.segments.ptr[:-1]
    # A label that the record itself rules out teaches nothing.
    targets = np.where(batch.mask[starts + np.maximum(labels, 0)] == 0, labels, -1)
    loss = segment_cross_entropy(output.scores + model.put(batch.mask), batch.segments, targets).sum()
    if output.absent is not None and model.config.absent_fit:
        removed = model.put((labels < 0).astype(np.float32))
        loss = loss + binary_cross_entropy_with_logits(output.absent, removed, reduction="sum")
        earliest = np.flatnonzero([basis == "earliest" for basis in batch.cascades.bases()])
        first = np.flatnonzero(batch.mask == 0)
        x = model.put(model.columns(batch.x[first[np.searchsorted(first, starts[earliest])]]))
        if opening := model.define_opening(model.on_tensors(batch, x), x):
            truth = removed[model.put(earliest)]
            loss = loss + binary_cross_entropy_with_logits(opening.scores.reshape(-1), truth, reduction="sum")
    return loss / len(labels)


class Trainer:
    """One run's state. `examples` gives an epoch's examples from that epoch's own random source."""

    def __init__(self, model: Model, settings: Settings, examples: Callable[[np.random.Generator], Cascades]) -> None:
        self.model, self.settings, self.examples = model.to(settings.device), settings, examples
        self.parameters = {name: values.requires_grad_() for name, values in self.model.parameters().items()}
        # Adam takes full steps however seldom a weight gets a gradient, so a table of words would learn the
        # training posts by heart through their rare words. A large epsilon lets only common words move far.
        table = [values for name, values in self.parameters.items() if name == "words"]
        rest = [values for name, values in self.parameters.items() if name != "words"]
        groups: list[dict[str, Any]] = [{"params": rest}, {"params": table, "eps": 3e-4}]
        optimiser = torch.optim.AdamW if settings.anneal else torch.optim.Adam
        self.optimiser = optimiser(groups, settings.learning_rate, weight_decay=settings.weight_decay, fused=True)
        self.epoch, self.best_epoch, self.best_merit = 0, 0, -1e9
        self.best = self.snapshot()

    def snapshot(self) -> dict[str, np.ndarray]:
        return {name: as_array(values).copy() for name, values in self.model.weights.items()}

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        with torch.no_grad():
            for name, values in self.model.weights.items():
                values.copy_(torch.from_numpy(weights[name]))

    def run_epoch(self) -> float:
        settings = self.settings
        random = np.random.default_rng([settings.seed, self.epoch])

        def noise(values: torch.Tensor, strength: float) -> torch.Tensor:
            return dropout(values, settings.dropout * strength, int(random.integers(2**31)))

        examples = self.examples(random)
        examples = examples.take(random.permutation(len(examples)))
        steps = list(spans(examples.sizes(), STEP_NODES, settings.batch_size))
        total = torch.zeros((), device=self.model.device)
        for step, span in enumerate(steps):
            if settings.anneal:
                done = (self.epoch + (step + 1) / len(steps)) / settings.epochs
                for group in self.optimiser.param_groups:
                    group["lr"] = settings.learning_rate * min(done / 0.03, 1.01 - done)
            loss = loss_of(self.model, self.model.batch(examples[span]), noise)
            self.optimiser.zero_grad()
            loss.backward()
            if settings.anneal:
                torch.nn.utils.clip_grad_norm_(self.parameters.values(), 1.0, foreach=True)
            self.optimiser.step()
            total += loss.detach()
        self.epoch += 1
        return total.item() / len(steps)

    def fit(
        self, validation: Cascades, report: Callable[[Epoch], object] | None, checkpoint: "Checkpoint | None"
    ) -> Model:
        """Trains until the end or an early stop, and returns the best epoch's model."""

        def validate() -> tuple[float, float]:
            ranker = Ranker(self.model, device=self.settings.device, threads=torch.get_num_threads())
            scored = Scored.of(ranker, validation)
            mrr, loss = float(scored.ranks().reciprocal().mean()), scored.loss()
            merit = self.epoch if self.settings.keep_last else mrr
            if merit >= self.best_merit:
                self.best_epoch = self.epoch if merit > self.best_merit else self.best_epoch
                self.best, self.best_merit = self.snapshot(), merit
            return mrr, loss

        if not (checkpoint and checkpoint.resume(self)):
            validate()
        while self.epoch < self.settings.epochs and self.epoch - self.best_epoch < self.settings.patience:
            start = time.perf_counter()
            # Modules that draw from torch's own generator are seeded too, and the host's is left as it was.
            with torch.random.fork_rng([self.model.device] if self.model.device.type == "cuda" else []):
                torch.manual_seed(self.settings.seed * 100_003 % 2**62 + self.epoch)
                loss = self.run_epoch()
            if not math.isfinite(loss):
                raise Error("training diverged; lower the learning rate")
            figures = validate()
            if checkpoint:
                checkpoint.write(self)
            if report:
                report(Epoch(self.epoch, loss, *figures, time.perf_counter() - start))
        self.restore(self.best)
        return self.model.to(None if self.model.runs_in_core else "cpu")


class Checkpoint(NamedTuple):
    path: Path
    #: Of the settings and the data. A checkpoint of another run is not resumed.
    fingerprint: str

    def write(self, trainer: Trainer) -> None:
        arrays = {f"best/{name}": values for name, values in trainer.best.items()}
        arrays |= {f"last/{name}": values for name, values in trainer.snapshot().items()}
        for index, state in trainer.optimiser.state_dict()["state"].items():
            arrays |= {f"optimiser/{index}/{name}": as_array(values) for name, values in state.items()}
        progress = [trainer.epoch, trainer.best_epoch, trainer.best_merit]
        files.write(self.path, "checkpoint", {"fingerprint": self.fingerprint, "progress": progress}, arrays)

    def resume(self, trainer: Trainer) -> bool:
        if not self.path.exists():
            return False
        header, tensors = files.read(self.path, "checkpoint")
        arrays = {name: as_array(values) for name, values in tensors.items()}
        if header["fingerprint"] != self.fingerprint:
            raise Error(f"{self.path} belongs to a run with other data or settings; delete it, or write elsewhere")
        trainer.epoch, trainer.best_epoch, trainer.best_merit = header["progress"]
        trainer.best = {name: arrays[f"best/{name}"] for name in trainer.best}
        trainer.restore({name: arrays[f"last/{name}"] for name in trainer.best})
        state: dict[int, Any] = {}
        for key, values in arrays.items():
            if key.startswith("optimiser/"):
                _, index, name = key.split("/")
                state.setdefault(int(index), {})[name] = torch.from_numpy(
                    values.reshape(()) if name == "step" else values
                )
        trainer.optimiser.load_state_dict(trainer.optimiser.state_dict() | {"state": state})
        return True
