"""The kinds of argument that many functions take."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from ._core import Cascade, Cascades

StrPath: TypeAlias = str | os.PathLike[str]
#: Called with the work done so far and the whole.
Progress: TypeAlias = Callable[[int, int], object]
AnyCascades: TypeAlias = Cascades | Cascade | Iterable[Cascade]

Sequence.register(Cascades)


def as_cascades(items: AnyCascades) -> Cascades:
    return items if type(items) is Cascades else Cascades(items)


def listed(paths: StrPath | Iterable[StrPath]) -> Iterable[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths
