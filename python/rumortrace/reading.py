"""Cascades from files, or made up."""

from collections.abc import Callable, Iterable

from . import _core
from ._core import Cascades
from .arguments import Progress, StrPath, listed
from .problems import Problem, checked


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


def simulate(
    count: int = 10, posts: int = 50, spread: str = "ic", accounts: int | None = None, seed: int = 0
) -> Cascades:
    """`count` made-up, complete cascades of at most `posts` posts. `spread` is si, sir, ic or lt."""
    return _core.simulate(spread, count, posts, accounts or max(1000, 4 * posts), seed)
