"""Where cascades come from: files, rows in memory, or a simulation."""

import datetime
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from . import _core
from ._core import Cascade, Cascades, Error

StrPath: TypeAlias = str | os.PathLike[str]
#: Called with the work done so far and the whole.
Progress: TypeAlias = Callable[[int, int], object]
AnyCascades: TypeAlias = Cascades | Cascade | Iterable[Cascade]


class Problem(NamedTuple):
    """A file or a line that could not be read."""

    path: str
    #: Counted from 1; 0 when the problem concerns the whole file.
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.message}"


class ReadError(Error):
    """Part of the input could not be read. `cascades` holds everything that could."""

    def __init__(self, problems: list[Problem], cascades: Cascades) -> None:
        super().__init__(problems, cascades)
        self.problems, self.cascades = problems, cascades

    def __str__(self) -> str:
        more = [f"and {len(self.problems) - 10} more"] if len(self.problems) > 10 else []
        return "\n".join([*map(str, self.problems[:10]), *more])


def read(
    *paths: StrPath | Iterable[StrPath],
    on_error: Callable[[Problem], object] | None = None,
    on_skip: Callable[[list[str]], object] | None = None,
    progress: Progress | None = None,
    article_as_root: bool = False,
) -> Cascades:
    """Reads files and folders, each in the format that its path or its records show.

    Anything unreadable raises `ReadError`, unless `on_error` is given to take each problem.
    `on_skip` gets the files of no known kind that were passed over inside a folder.
    """
    reader = _core.Reader(article_as_root)
    reader.add_paths([path for group in paths for path in _listed(group)], progress)
    cascades, skipped = _finish(reader, on_error)
    if skipped and on_skip:
        on_skip(skipped)
    return cascades


def from_records(rows: Iterable[Mapping[str, Any]], *, on_error: Callable[[Problem], object] | None = None) -> Cascades:
    """Builds cascades from rows of the post table: dicts, or a pandas or polars frame."""
    reader = _core.Reader()
    if hasattr(rows, "to_dicts"):
        rows = rows.to_dicts()
    elif hasattr(rows, "to_dict"):
        rows = rows.to_dict("records")
    reader.add_rows(rows, _plain)
    return _finish(reader, on_error)[0]


def simulate(
    count: int = 10, posts: int = 50, spread: str = "ic", accounts: int | None = None, seed: int = 0
) -> Cascades:
    """`count` made-up, complete cascades of at most `posts` posts. `spread` is si, sir, ic or lt."""
    return _core.simulate(spread, count, posts, accounts or max(1000, 4 * posts), seed)


def as_cascades(items: AnyCascades) -> Cascades:
    return items if type(items) is Cascades else Cascades(items)


def _listed(paths: StrPath | Iterable[StrPath]) -> Iterable[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def _finish(reader: _core.Reader, on_error: Callable[[Problem], object] | None) -> tuple[Cascades, list[str]]:
    cascades, problems, skipped = reader.finish()
    if problems and on_error is None:
        raise ReadError([Problem(*problem) for problem in problems], cascades)
    for problem in problems:
        on_error(Problem(*problem))  # type: ignore[misc]
    return cascades, skipped


def _plain(value: Any) -> Any:
    """A value of any other type as one that JSON has."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple | set | frozenset):
        return list(value)
    if hasattr(value, "dtype"):
        return (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).tolist()
    return str(value)
