"""Cascades from files, or made up."""

from collections.abc import Callable, Iterable

from .. import _core
from .._core import Cascades
from ..arguments import AnyMapping, Columns, Progress, StrPath, column_pairs, listed, mapping_text
from .problems import Problem, checked


def read(
    *paths: StrPath | Iterable[StrPath],
    columns: Columns | None = None,
    mapping: AnyMapping | None = None,
    dates: str | None = None,
    on_error: Callable[[Problem], object] | None = None,
    on_skip: Callable[[list[str]], object] | None = None,
    progress: Progress | None = None,
    article_as_root: bool = False,
    upfd_features: str | None = None,
    inspect: bool = False,
) -> Cascades:
    """Reads files, folders and archives, each in the format that its path or its records show. `-` is standard input.

    The result's `summary` says what was understood.

    columns: for a field of the post table, the column or dotted path that holds it, or a list of them.
    mapping: a format of your own, as a TOML file or a dict; docs/mappings.md shows how to write one.
    dates: `day-first` or `month-first`, for a file whose dates do not show it.
    on_error: takes each problem. Without it, anything unreadable raises `ReadError`.
    on_skip: takes the files of no known kind that were passed over inside a folder.
    article_as_root: FakeNewsNet and UPFD with the article as the source, as in the TSR-RSD paper.
    upfd_features: bert, spacy, profile or content; models read them as `given`.
    inspect: keeps each file's columns and some of their values in `summary.details`.
    """
    reader = _core.Reader(column_pairs(columns), mapping_text(mapping), dates, article_as_root, inspect)
    reader.add_paths([path for group in paths for path in listed(group)], progress)
    more, more_problems = None, list[Problem]()
    if files := reader.foreign():
        from . import upfd

        more, more_problems = upfd.read(dict(files), article_as_root, upfd_features)
    found = reader.finish(more)
    if found.skipped and on_skip:
        on_skip(found.skipped)
    return checked(found.cascades, [*found.problems, *more_problems], on_error)


def simulate(
    count: int = 10, posts: int = 50, spread: str = "ic", accounts: int | None = None, seed: int = 0
) -> Cascades:
    """`count` made-up, complete cascades of at most `posts` posts. `spread` is si, sir, ic or lt."""
    return _core.simulate(spread, count, posts, accounts or max(1000, 4 * posts), seed)
