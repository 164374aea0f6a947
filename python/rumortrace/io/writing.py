"""Tables as JSON Lines, CSV, TSV, Parquet or Arrow. A file is written whole or not at all."""

import contextlib
import os
import sys
from typing import BinaryIO

from .._core import Cascades, Error
from ..arguments import StrPath
from .saving import replacing

KINDS = {
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".arrow": "arrow",
    ".feather": "arrow",
}


def kind_of(path: StrPath | None, kinds: dict[str, str] = KINDS) -> str:
    """The format that a path's ending asks for. No path is JSON Lines on standard output."""
    if path is None:
        return "json"
    if (kind := kinds.get(os.path.splitext(path)[1].lower())) is None:
        raise Error(f"{path}: expected a name that ends in one of {', '.join(kinds)}")
    return kind


def output(path: StrPath | None) -> contextlib.AbstractContextManager[BinaryIO]:
    return contextlib.nullcontext(sys.stdout.buffer) if path is None else replacing(path)


def _uniquely_named(cascades: Cascades) -> Cascades:
    """Two corpora may use one name, and in one table that would merge their cascades."""
    names, taken = [], {cascade.name for cascade in cascades}
    if len(taken) == len(cascades):
        return cascades
    used: dict[str, int] = {}
    for cascade in cascades:
        name = cascade.name
        while name in used or (name != cascade.name and name in taken):
            used[cascade.name] += 1
            name = f"{cascade.name} ({used[cascade.name]})"
        used[name] = 1
        names.append(name)
    return cascades.renamed(names)


def write_posts(cascades: Cascades, path: StrPath | None) -> None:
    kind, cascades = kind_of(path), _uniquely_named(cascades)
    with output(path) as file:
        cascades.write(kind, file)
