"""Model files and checkpoints: safetensors, with the settings, a format version and a checksum in the header."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import orjson

from .._core import Error, Tensor, TensorFile
from ..arguments import StrPath
from ..io.saving import replacing
from .damage import checksum, damage

if TYPE_CHECKING:
    import numpy as np

#: Format 1 has no checksum.
FORMAT = 2


def as_array(values: Any) -> np.ndarray:
    """The core's tensor, or torch's, as an array on the host."""
    import numpy as np

    if type(values) is Tensor:
        return np.frombuffer(bytearray(values.data), values.dtype).reshape(values.shape)
    return values if isinstance(values, np.ndarray) else values.detach().cpu().numpy()


def as_tensor(values: Any) -> Tensor:
    """An array, or torch's tensor, as the core's."""
    if type(values) is Tensor:
        return values
    array = as_array(values)
    return Tensor(array.dtype.str, array.shape or (1,), array.tobytes())


def write(path: StrPath, kind: str, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    # The checksum must be of the settings as they will be read back.
    header = orjson.loads(orjson.dumps({"format": FORMAT, "kind": kind, **header}))
    tensors = {name: as_tensor(values) for name, values in arrays.items()}
    metadata = {"rumortrace": orjson.dumps(header | {"checksum": checksum(header, tensors)}).decode()}
    with replacing(path, private=kind != "model") as file:
        file.write(TensorFile(metadata, tensors).pack())


def read(path: StrPath, kind: str) -> tuple[dict[str, Any], dict[str, Tensor]]:
    try:
        file = TensorFile.read(path)
        header, tensors = orjson.loads(file.metadata["rumortrace"]), file.tensors
        version, found, stated = int(header["format"]), header["kind"], header.pop("checksum", None)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise Error(f"{path}: not a readable rumortrace {kind} file ({error})") from error
    if found != kind:
        raise Error(f"{path}: expected a {kind} file, found a {found} file")
    if version > FORMAT:
        raise Error(f"{path}: written in format {version}, and this release reads up to {FORMAT}; upgrade rumortrace")
    if flaw := damage(header, tensors, stated):
        raise Error(f"{path}: this {kind} file is damaged: {flaw}")
    del header["format"], header["kind"]
    return header, tensors
