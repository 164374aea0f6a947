"""Where cascades come from: files, rows in memory, or a simulation."""

import datetime
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from . import _core
from ._core import Cascade, Cascades, Error

StrPath: TypeAlias = str | os.PathLike[str]
#: Called with the work done so far and the whole.
Progress: TypeAlias = Callable[[int, int], object]
AnyCascades: TypeAlias = Cascades | Cascade | Iterable[Cascade]

Sequence.register(Cascades)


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
    columns: dict[str, str] | None = None,
    dates: str | None = None,
    on_error: Callable[[Problem], object] | None = None,
    on_skip: Callable[[list[str]], object] | None = None,
    progress: Progress | None = None,
    article_as_root: bool = False,
    upfd_features: str | None = None,
) -> Cascades:
    """Reads files, folders and archives, each in the format that its path or its records show. `-` is standard input.

    columns: for a field of the post table, the column that holds it.
    dates: `day-first` or `month-first`, for a file whose dates do not show it.
    on_error: takes each problem. Without it, anything unreadable raises `ReadError`.
    on_skip: takes the files of no known kind that were passed over inside a folder.
    article_as_root: FakeNewsNet and UPFD with the article as the source, as in the TSR-RSD paper.
    upfd_features: bert, spacy, profile or content; models read them as `given`.
    """
    reader = _core.Reader(columns, dates, article_as_root)
    reader.add_paths([path for group in paths for path in listed(group)], progress)
    more, more_problems = Cascades([]), list[Problem]()
    if files := reader.foreign():
        from .formats import read_foreign

        more, more_problems = read_foreign(reader, files, article_as_root, upfd_features)
    cascades, problems, skipped = reader.finish()
    if skipped and on_skip:
        on_skip(skipped)
    return checked(cascades + more, [*problems, *more_problems], on_error)


def from_records(
    rows: Any,
    *,
    columns: dict[str, str] | None = None,
    dates: str | None = None,
    on_error: Callable[[Problem], object] | None = None,
) -> Cascades:
    """Builds cascades from dicts, a pandas or polars frame, an Arrow table or a NetworkX graph."""
    reader = _core.Reader(columns, dates)
    if type(rows) is list or not (hasattr(rows, "__arrow_c_stream__") or hasattr(rows, "is_directed")):
        reader.add_rows("records", rows, plain)
    else:
        from .formats import add_object

        add_object(reader, rows)
    cascades, problems, _ = reader.finish()
    return checked(cascades, problems, on_error) if problems else cascades


def simulate(
    count: int = 10, posts: int = 50, spread: str = "ic", accounts: int | None = None, seed: int = 0
) -> Cascades:
    """`count` made-up, complete cascades of at most `posts` posts. `spread` is si, sir, ic or lt."""
    return _core.simulate(spread, count, posts, accounts or max(1000, 4 * posts), seed)


def as_cascades(items: AnyCascades) -> Cascades:
    return items if type(items) is Cascades else Cascades(items)


def listed(paths: StrPath | Iterable[StrPath]) -> Iterable[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def checked(
    cascades: Cascades, problems: Iterable[tuple[str, int, str]], on_error: Callable[[Problem], object] | None
) -> Cascades:
    found = [Problem(*problem) for problem in problems]
    if on_error is not None:
        for problem in found:
            on_error(problem)
    elif found:
        raise ReadError(found, cascades)
    return cascades


def plain(value: Any) -> Any:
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
