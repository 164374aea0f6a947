"""A model's tokenizer and chat template. Opening them checks the file without loading its weights."""

import ctypes
import functools
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from .._core import Error
from .library import captured, complaint, llama

SYSTEM, USER = "\ue000system\ue001", "\ue000user\ue001"
SPECIAL = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_USER_DEFINED


def open_model(path: Path, parameters: Any) -> Any:
    with captured() as lines:
        model = llama.llama_model_load_from_file(bytes(path), parameters)
    if not model:
        raise Error(f"{path}: not a whole GGUF model that llama.cpp can load ({complaint(lines)})")
    return model


class Vocabulary:
    def __init__(self, path: Path) -> None:
        parameters = llama.llama_model_default_params()
        parameters.vocab_only = True
        model = open_model(path, parameters)
        weakref.finalize(self, llama.llama_model_free, model)
        self.handle = llama.llama_model_get_vocab(model)
        self.size = llama.llama_vocab_n_tokens(self.handle)
        template = llama.llama_model_chat_template(model, None)
        if not template or not self.size:
            raise Error(f"{path}: has no chat template; expected an instruction-tuned model")
        try:
            #: The tokens before the system message, between it and the user's, and before the answer.
            self.frame = self._frame(template.decode())
        except Exception as error:
            raise Error(f"{path}: its chat template cannot be used ({error})") from error

    def _frame(self, template: str) -> list[list[int]]:
        """The template only ever sees placeholders, so no post can take part in its logic."""
        bos, eos = llama.llama_vocab_bos(self.handle), llama.llama_vocab_eos(self.handle)
        marks = {
            "bos_token": self.piece(bos).decode() if bos >= 0 else "",
            "eos_token": self.piece(eos).decode() if eos >= 0 else "",
        }
        render = functools.partial(
            llama.llama_chat_format.Jinja2ChatFormatter(template, **marks), enable_thinking=False
        )
        try:
            chat = render(messages=[{"role": "system", "content": SYSTEM}, {"role": "user", "content": USER}]).prompt
        except ValueError:
            chat = ""
        if SYSTEM not in chat:
            chat = render(messages=[{"role": "user", "content": f"{SYSTEM}\n\n{USER}"}]).prompt
        opening, rest = chat.split(SYSTEM)
        middle, ending = rest.split(USER)
        # Templates that know no `enable_thinking` leave the thought open, or leave it to the model to open.
        if ending.rstrip().endswith("<think>"):
            ending = ending.rstrip() + "\n\n</think>\n\n"
        elif "</think>" in template and "</think>" not in ending:
            ending += "<think>\n\n</think>\n\n"
        frame = [self._tokenize(part, special=True) for part in (opening, middle, ending)]
        if llama.llama_vocab_get_add_bos(self.handle) and frame[0][:1] != [bos]:
            frame[0].insert(0, bos)
        return frame

    def _tokenize(self, text: str, special: bool) -> list[int]:
        data = text.encode(errors="replace")
        tokens = (llama.llama_token * (3 * len(data) + 4))()
        return tokens[: llama.llama_tokenize(self.handle, data, len(data), tokens, len(tokens), False, special)]

    def encode(self, text: str) -> list[int]:
        """Plain text. llama.cpp matches tokens such as `<think>` even when told not to, so those are spelled out."""
        tokens = []
        for token in self._tokenize(text, special=False):
            if llama.llama_vocab_get_attr(self.handle, token) & SPECIAL and len(word := self.piece(token).decode()) > 1:
                tokens += self.encode(word[0]) + self.encode(word[1:])
            else:
                tokens.append(token)
        return tokens

    def piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(1024)
        return buffer[: llama.llama_token_to_piece(self.handle, token, buffer, len(buffer), 0, True)]  # type: ignore[return-value]

    @functools.cached_property
    def unwritable(self) -> np.ndarray:
        """The tokens that no answer may hold."""
        tokens = range(self.size)
        return np.flatnonzero(
            [
                llama.llama_vocab_get_attr(self.handle, t) & SPECIAL or llama.llama_vocab_is_eog(self.handle, t)
                for t in tokens
            ]
        )
