"""Fills in one form, token by token."""

import ctypes
import weakref

import numpy as np

from .._core import Error
from .forms import Form, Gap
from .library import llama
from .vocabulary import Vocabulary

_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


class Grammar:
    def __init__(self, vocabulary: Vocabulary, text: str) -> None:
        self.sampler = llama.llama_sampler_init_grammar(vocabulary.handle, text.encode(), b"root")
        if not self.sampler:
            raise Error(f"llama.cpp refused the grammar {text!r}")
        weakref.finalize(self, llama.llama_sampler_free, self.sampler)

    def _allowed(self, tokens: np.ndarray) -> np.ndarray:
        candidates = np.zeros(len(tokens), _CANDIDATE)
        candidates["id"] = tokens
        array = llama.llama_token_data_array(
            candidates.ctypes.data_as(llama.llama_token_data_p), len(tokens), -1, False
        )
        llama.llama_sampler_apply(self.sampler, ctypes.byref(array))
        return candidates["id"][candidates["logit"] == 0]

    def take_best(self, logits: np.ndarray) -> int | None:
        """Checking a whole vocabulary takes longer than a small model's step, so the likeliest go first."""
        for count in (1, 256, len(logits)):
            likeliest = (
                logits.argmax(0, keepdims=True)
                if count == 1
                else np.argpartition(-logits, min(count, len(logits)) - 1)[:count]
            )
            if len(allowed := self._allowed(np.sort(likeliest[logits[likeliest] > -np.inf]))):
                token = int(allowed[logits[allowed].argmax()])
                llama.llama_sampler_accept(self.sampler, token)
                return token
        return None


class Writer:
    """`pending` holds the tokens that the model must read before the next `step`; none once `text` is whole."""

    def __init__(self, vocabulary: Vocabulary, form: Form) -> None:
        self.vocabulary, self.steps = vocabulary, form.steps()
        self.text, self.pending = "", list[int]()
        self._open(next(self.steps))

    def _open(self, gap: Gap) -> None:
        self.gap, self.grammar, self.filled = gap, Grammar(self.vocabulary, gap.grammar), b""
        self.text += gap.before
        self.pending += self.vocabulary.encode(gap.before)

    def step(self, logits: np.ndarray) -> None:
        logits[self.vocabulary.unwritable] = -np.inf
        token = self.grammar.take_best(logits)
        if token is None:
            # Only a broken model gets here. The unfinished text fails validation.
            self.pending = []
            return
        self.pending = [token]
        self.filled += self.vocabulary.piece(token)
        if self.gap.complete.fullmatch(filled := self.filled.decode(errors="replace")):
            self.text += filled
            try:
                self._open(self.steps.send(filled))
            except StopIteration as end:
                self.text += end.value
                self.pending = []
