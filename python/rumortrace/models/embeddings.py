"""A vector for each post: from BERT or spaCy, or one that came with the data."""

import functools
import hashlib
import os
import threading
from collections.abc import Callable, Sequence

import numpy as np

from .._core import Cascades, Error
from ..extras import require
from ..io.cache import Cache
from ..io.saving import cache_folder

#: The encoders of new models; a stored model names its own. `RUMORTRACE_BERT` and `RUMORTRACE_SPACY` choose others.
ENCODERS = {"bert": "google-bert/bert-base-uncased", "spacy": "en_core_web_lg"}
Encode = Callable[[list[str]], np.ndarray]


def default_encoder(kind: str) -> str:
    return os.environ.get(f"RUMORTRACE_{kind.upper()}") or ENCODERS[kind]


def embed(widths: dict[str, int], cascades: Cascades, encoders: dict[str, str], device: str) -> np.ndarray:
    """A row for each node, with each kind of embedding in turn."""

    def one(kind: str, width: int) -> np.ndarray:
        if kind != "given":
            return encoder(kind, encoders[kind], device)([text for each in cascades for text in each.texts], width)
        given = cascades.vectors()
        if given.shape[1] not in (0, width):
            raise Error(f"this model reads {width} given features, and these cascades have {given.shape[1]}")
        return given if given.shape[1] else np.zeros((len(given), width), np.float32)

    return np.concatenate([one(kind, width) for kind, width in widths.items()], 1)


def _bert(name: str, device: str) -> Encode:
    torch, transformers = require("torch", "bert"), require("transformers", "bert")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name).eval().to(device)

    @torch.no_grad()
    def encode(texts: list[str]) -> np.ndarray:
        inputs = tokenizer(
            texts, padding=True, truncation=True, max_length=128, return_tensors="pt", split_special_tokens=True
        ).to(device)
        states, real = model(**inputs).last_hidden_state, inputs["attention_mask"][..., None]
        return ((states * real).sum(1) / real.sum(1)).float().cpu().numpy()

    return encode


def _spacy(name: str) -> Encode:
    try:
        pipeline = require("spacy", "spacy").load(name)
    except OSError as error:
        raise Error(f"spaCy has no pipeline {name!r}; run: python -m spacy download {name}") from error
    return lambda texts: np.stack([document.vector for document in pipeline.pipe(texts)])


class Encoder:
    """Encodes each distinct text once. The cache on disk holds hashes and vectors, and no text."""

    def __init__(self, kind: str, name: str, device: str) -> None:
        self.kind, self.name, self.device = kind, name, device
        self.cache = Cache(cache_folder() / f"{kind}-{hashlib.sha256(name.encode()).hexdigest()[:16]}.sqlite")
        self.lock = threading.Lock()

    @functools.cached_property
    def encode(self) -> Encode:
        return _bert(self.name, self.device) if self.kind == "bert" else _spacy(self.name)

    @functools.cached_property
    def width(self) -> int:
        return len(self._vectors(["width"])["width"])

    def _vectors(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        keys = {text: hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts if text}
        stored = self.cache.get(keys.values())
        missing = sorted((text for text, key in keys.items() if key not in stored), key=lambda text: (len(text), text))
        for start in range(0, len(missing), 64):
            part = missing[start : start + 64]
            with self.lock:
                fresh = {
                    keys[text]: vector.astype("<f2").tobytes()
                    for text, vector in zip(part, self.encode(part), strict=True)
                }
            self.cache.put(fresh)
            stored |= fresh
        return {text: np.frombuffer(stored[key], "<f2") for text, key in keys.items()}

    def __call__(self, texts: Sequence[str], width: int) -> np.ndarray:
        """A row for each text; zeros for an empty one."""
        found, rows = self._vectors(texts), np.zeros((len(texts), width), np.float32)
        for row, text in zip(rows, texts, strict=True):
            if text:
                row[:] = found[text]
        return rows


encoder = functools.cache(Encoder)
