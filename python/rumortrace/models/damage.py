"""Tells a damaged model or checkpoint from a sound one."""

import zlib
from typing import Any

import orjson

from .._core import Tensor

#: The bundled model was saved in format 1, which has no checksum. This gives its checksum by that of its settings
#: alone, so that a copy of it is checked too.
KNOWN = {0x8EB305C7: 0xD6A2098D}
#: A disk loses at least a sector at a time, and no trained matrix holds this many zero bytes in a row.
SECTOR = 512
#: A gap in the table of words is damage if chance would leave it less often than this.
UNLIKELY = 1e-12


def checksum(header: dict[str, Any], arrays: dict[str, Tensor]) -> int:
    """Of the settings, and of each array's name, type, shape and bytes."""
    names = sorted(arrays)
    layout = [(name, arrays[name].dtype, arrays[name].shape) for name in names]
    total = zlib.crc32(orjson.dumps([header, layout], option=orjson.OPT_SORT_KEYS))
    for name in names:
        total = arrays[name].checksum(total)
    return total


def _has_hole(name: str, values: Tensor) -> bool:
    """Whether it holds zeros that training does not leave. Biases and an optimiser's state may be all zeros."""
    if len(values.shape) < 2 or name.startswith("optimiser/"):
        return False
    if name.rpartition("/")[2] != "words":
        return bytes(SECTOR) in values.data
    # A word that training never met is a row of zeros, but hashing spreads the other rows evenly.
    import numpy as np

    table = np.frombuffer(values.data, values.dtype).reshape(values.shape)
    met = np.flatnonzero(table.any(axis=1))
    gap = np.diff(met, prepend=-1, append=len(table)).max() - 1
    return len(met) > 0 and (len(met) + 1) * (1 - gap / len(table)) ** len(met) < UNLIKELY


def damage(header: dict[str, Any], arrays: dict[str, Tensor], stated: int | None) -> str | None:
    """What is wrong, if anything. `stated` is the checksum that the file holds."""
    if stated is None:
        stated = KNOWN.get(checksum(header, {}))
    if (stated is not None or header["format"] != 1) and stated != checksum(header, arrays):
        return "its checksum does not match"
    # A user's own module may hold any values.
    if header.get("architecture") == "pyg":
        return None
    if not all(values.is_finite() for values in arrays.values()):
        return "its weights are not all finite"
    if stated is None and any(_has_hole(name, values) for name, values in arrays.items()):
        return "a long run of its weights is zero"
    return None
