"""Finds a GGUF file, on disk or by its name on the Hugging Face hub."""

import hashlib
import os
import re
from pathlib import Path

from .._core import Error
from ..arguments import StrPath
from ..extras import require

HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(:(?P<variant>[\w.-]+))?")
DEFAULT_VARIANT = "Q4_K_M"


def find(model: StrPath) -> Path:
    """A hub name is `owner/repository` or `owner/repository:Q8_0`. A file in the hub's cache needs no network."""
    path, named = Path(model).expanduser(), HUB_NAME.fullmatch(model) if isinstance(model, str) else None
    if path.is_file():
        return path
    if not named or path.suffix == ".gguf" or path.parent.exists():
        raise Error(f"{model}: no such file; expected a GGUF file, or a hub name such as Qwen/Qwen3-32B-GGUF")
    hub = require("huggingface_hub", "llm")
    variant = named["variant"] or DEFAULT_VARIANT
    patterns = [f"*{spelling}*.gguf" for spelling in (variant, variant.lower())]
    failure = f"it has no {variant} file; name another after a colon"
    for offline in (True, False):
        try:
            folder = Path(hub.snapshot_download(named["repository"], allow_patterns=patterns, local_files_only=offline))
        except (OSError, ValueError) as error:
            if not offline:
                failure = str(error).splitlines()[0]
            continue
        # Of a model in several files, llama.cpp takes the first and finds the rest.
        if files := sorted(file for pattern in patterns for file in folder.rglob(pattern) if "mmproj" not in file.name):
            return files[0]
    raise Error(f"{model}: not a file, and not fetched from the hub: {failure}")


def identity(path: Path) -> str:
    """A hash of the file's size and of 256 samples across it, which takes no time even for 20 GB."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in range(0, size, max(size // 256, 1)):
            file.seek(offset, os.SEEK_SET)
            digest.update(file.read(16384))
    return digest.hexdigest()
