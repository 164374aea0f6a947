"""Model files and checkpoints: safetensors, with the settings and a format version in the header."""

from typing import Any

import numpy as np
import orjson
import safetensors.numpy

from .._core import Error
from ..arguments import StrPath
from ..files import replacing

FORMAT = 1


def write(path: StrPath, kind: str, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    metadata = {"rumortrace": orjson.dumps({"format": FORMAT, "kind": kind, **header}).decode()}
    with replacing(path) as file:
        file.write(safetensors.numpy.save({name: np.ascontiguousarray(a) for name, a in arrays.items()}, metadata))


def read(path: StrPath, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = orjson.loads(file.metadata()["rumortrace"])
            version, found = header.pop("format"), header.pop("kind")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, KeyError, TypeError, ValueError, safetensors.SafetensorError) as error:
        raise Error(f"{path}: not a readable rumortrace {kind} file ({error})") from error
    if found != kind:
        raise Error(f"{path}: expected a {kind} file, found a {found} file")
    if version > FORMAT:
        raise Error(f"{path}: written in format {version}, and this release reads up to {FORMAT}; upgrade rumortrace")
    return header, arrays
