"""Runs a GGUF model through llama.cpp, reading each shared start of a prompt only once."""

import ctypes
import functools
import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._core import Error, cores
from ..arguments import StrPath
from . import gguf
from .backend import Prompt
from .forms import Form
from .library import captured, complaint, llama
from .vocabulary import Vocabulary, open_model
from .writer import Writer

#: Answers written side by side.
PARALLEL = 16
BATCH = 512
#: The paper's temperature. A first attempt always takes the likeliest token.
RETRY_TEMPERATURE = 0.7
CUDA_BUILD = 'CMAKE_ARGS="-DGGML_CUDA=on" pip install --force-reinstall --no-cache-dir llama-cpp-python'


class Engine:
    """The loaded weights, and the memory of what they have read. Sequence 0 holds the shared start."""

    def __init__(self, runtime: "Runtime") -> None:
        parameters = llama.llama_model_default_params()
        parameters.n_gpu_layers = runtime.gpu_layers
        if runtime.tensor_split:
            self.split = (ctypes.c_float * llama.llama_max_devices())(*runtime.tensor_split)
            parameters.tensor_split, parameters.split_mode = self.split, llama.LLAMA_SPLIT_MODE_LAYER
        model = open_model(runtime.path, parameters)
        settings = llama.llama_context_default_params()
        settings.n_ctx, settings.n_batch, settings.n_ubatch = runtime.context, BATCH, BATCH
        settings.n_seq_max, settings.kv_unified = PARALLEL + 1, True
        settings.n_threads = settings.n_threads_batch = runtime.threads
        with captured() as lines:
            self.handle = llama.llama_init_from_model(model, settings)
        self.batch = self.handle and llama.llama_batch_ext_init(self.handle)
        weakref.finalize(self, self._free, model, self.handle, self.batch)
        if not self.handle:
            raise Error(
                f"{runtime.path}: llama.cpp could not start it with a context of {runtime.context} ({complaint(lines)})"
            )
        self.memory, self.width = llama.llama_get_memory(self.handle), runtime.vocabulary.size
        self.held: list[list[int]] = []
        self.lengths = [0] * (PARALLEL + 1)

    @staticmethod
    def _free(model: Any, handle: Any, batch: Any) -> None:
        with captured():
            llama.llama_batch_ext_free(batch)
            llama.llama_free(handle)
            llama.llama_model_free(model)

    def read(self, feeds: dict[int, list[int]]) -> dict[int, np.ndarray]:
        """Appends tokens to sequences, and gives the logits after each one's last. Sequence 0 gets none."""
        entries = [
            (token, self.lengths[sequence] + place, sequence, sequence > 0 and place == len(tokens) - 1)
            for sequence, tokens in feeds.items()
            for place, token in enumerate(tokens)
        ]
        logits, batch = {}, self.batch
        for start in range(0, len(entries), BATCH):
            part = entries[start : start + BATCH]
            llama.llama_batch_ext_clear(batch)
            for token, position, sequence, wanted in part:
                if (i := llama.llama_batch_ext_add_token(batch, sequence, token)) < 0:
                    raise Error(f"llama.cpp refused a token, with status {i}")
                llama.llama_batch_ext_set_pos(batch, i, ctypes.byref(llama.llama_pos(position)))
                if wanted:
                    llama.llama_batch_ext_set_output_logits(batch, i, True)
            with captured() as lines:
                if status := llama.llama_process(self.handle, llama.LLAMA_PROCESS_TYPE_DECODE, batch):
                    raise Error(f"llama.cpp failed with status {status} ({complaint(lines)})")
                for i, (_, _, sequence, wanted) in enumerate(part):
                    if wanted:
                        logits[sequence] = np.ctypeslib.as_array(
                            llama.llama_get_logits_ith(self.handle, i), (self.width,)
                        ).copy()
        for sequence, tokens in feeds.items():
            self.lengths[sequence] += len(tokens)
        return logits

    def branch(self, pieces: list[list[int]], count: int) -> None:
        """Makes sequences 1 to `count` hold `pieces`.

        Each piece is always read in a batch of its own, so its rounding, and with it the answer,
        is the same whether or not it was still in memory.
        """
        held, self.held = self.held, []
        kept = next(
            (i for i, (a, b) in enumerate(zip(held, pieces, strict=False)) if a != b), min(len(held), len(pieces))
        )
        for sequence in range(1, PARALLEL + 1):
            llama.llama_memory_seq_rm(self.memory, sequence, -1, -1)
        # A recurrent model cannot go back part of the way.
        if not (kept and llama.llama_memory_seq_rm(self.memory, 0, sum(map(len, pieces[:kept])), -1)):
            llama.llama_memory_clear(self.memory, False)
            kept = 0
        self.lengths[0] = sum(map(len, pieces[:kept]))
        for piece in pieces[kept:]:
            self.read({0: piece})
        for sequence in range(1, count + 1):
            llama.llama_memory_seq_cp(self.memory, 0, sequence, -1, -1)
            self.lengths[sequence] = self.lengths[0]
        self.held = pieces


class Runtime:
    """A `Backend`. The file is checked now, and its weights are loaded by the first question."""

    def __init__(
        self,
        model: StrPath,
        context: int = 4096,
        gpu_layers: int | None = None,
        tensor_split: Sequence[float] = (),
        threads: int | None = None,
    ) -> None:
        with captured():
            can_offload = llama.llama_supports_gpu_offload()
        if (gpu_layers or tensor_split) and not can_offload:
            raise Error(
                f"GPU offload was asked for, but llama-cpp-python has no GPU build or finds no card; run: {CUDA_BUILD}"
            )
        if len(tensor_split) > llama.llama_max_devices() or min(tensor_split, default=0) < 0:
            raise Error("the split takes one share of 0 or more for each card")
        self.path = gguf.find(model)
        self.vocabulary, self.identity = Vocabulary(self.path), gguf.identity(self.path)
        self.context, self.tensor_split = context, tensor_split
        self.gpu_layers = gpu_layers if gpu_layers is not None else -1 if can_offload else 0
        # Its threads spin while they wait for each other, so one too many is far worse than one too few.
        self.threads = threads or max(cores() // 2, 1)
        self.lock = threading.Lock()

    @functools.cached_property
    def engine(self) -> Engine:
        return Engine(self)

    def count(self, text: str) -> int:
        return len(self.vocabulary.encode(text))

    def _groups(self, prompt: Prompt, questions: Sequence[str], answer: int) -> Iterator[list[list[int]]]:
        """The questions as tokens, in groups that fit the context together, with the engine ready for each."""
        encode, (opening, middle, ending) = self.vocabulary.encode, self.vocabulary.frame
        pieces = [opening + encode(prompt.system) + middle, *map(encode, filter(None, prompt.shared))]
        asked = [encode(question) + ending for question in questions]
        fitting = min((self.context - sum(map(len, pieces))) // (max(map(len, asked)) + answer), PARALLEL)
        if fitting < 1:
            raise Error(f"the prompt and its answer do not fit a context of {self.context} tokens; raise the context")
        for start in range(0, len(asked), fitting):
            self.engine.branch(pieces, len(group := asked[start : start + fitting]))
            yield group

    def choose(self, prompt: Prompt, questions: Sequence[str], start: str, options: Sequence[str]) -> list[list[float]]:
        opening = self.vocabulary.encode(start)
        tokens = [self.vocabulary.encode(start + option)[-1] for option in options]
        rows = []
        with self.lock:
            for group in self._groups(prompt, questions, len(opening)):
                for sequence, question in enumerate(group, 1):
                    rows.append(
                        np.nan_to_num(self.engine.read({sequence: question + opening})[sequence][tokens]).tolist()
                    )
        return rows

    def write(self, prompt: Prompt, questions: Sequence[str], form: Form, attempt: int = 0) -> list[str]:
        random, texts = np.random.default_rng(attempt), []
        with self.lock:
            for group in self._groups(prompt, questions, form.most_tokens):
                writers = {sequence: Writer(self.vocabulary, form) for sequence in range(1, len(group) + 1)}
                feeds = {sequence: question + writers[sequence].pending for sequence, question in enumerate(group, 1)}
                while feeds:
                    for sequence, logits in self.engine.read(feeds).items():
                        writers[sequence].step(
                            logits + RETRY_TEMPERATURE * random.gumbel(size=len(logits)) if attempt else logits
                        )
                    feeds = {sequence: writer.pending for sequence, writer in writers.items() if writer.pending}
                texts += [writer.text for writer in writers.values()]
        return texts
