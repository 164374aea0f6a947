"""Data goes to standard output; messages and progress go to standard error."""

import contextlib
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any

import orjson

from ..arguments import Progress
from ..problems import Problem

#: Work that ends sooner shows no progress.
PATIENCE_SECONDS = 1.0
#: Between progress lines, when standard error is a file or a pipe.
LOG_SECONDS = 10.0


def printable(text: str) -> str:
    """Users' text with its control characters escaped, so that it cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _padded(column: list[str]) -> list[str]:
    if all(map(str.isascii, column)):
        return list(map(str.ljust, column, repeat(max(map(len, column)))))
    from wcwidth import wcswidth

    widths = [len(text) if text.isascii() else wcswidth(text) for text in column]
    widest = max(widths)
    return [text + " " * (widest - width) for text, width in zip(column, widths, strict=True)]


def cell(value: Any) -> str:
    if type(value) is str:
        return printable(value)
    if value is None:
        return "-"
    if isinstance(value, tuple | list):
        return "-".join(map(cell, value))
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 100 else f"{value:,.0f}"
    return printable(str(value))


class Console:
    def __init__(self) -> None:
        self.problems = 0

    def say(self, message: object) -> None:
        print(*map(printable, f"rumortrace: {message}".split("\n")), sep="\n", file=sys.stderr, flush=True)

    def problem(self, problem: Problem) -> None:
        self.problems += 1
        self.say(printable(str(problem)))

    def skipped(self, paths: list[str]) -> None:
        more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
        self.say(f"passed over files of no known kind: {', '.join(paths[:3])}{more}")

    @contextlib.contextmanager
    def progress(self, label: str, unit: str) -> Iterator[Progress]:
        start, bar = time.monotonic(), None
        live = sys.stderr.isatty()

        def update(done: int, total: int) -> None:
            nonlocal bar
            if bar is None and time.monotonic() - start > (PATIENCE_SECONDS if live else LOG_SECONDS):
                from tqdm import tqdm

                bar = tqdm(
                    desc=label,
                    unit=f" {unit}",
                    initial=done,
                    total=total,
                    leave=False,
                    mininterval=0.1 if live else LOG_SECONDS,
                    miniters=0,
                )
            if bar is not None:
                bar.total = total
                bar.update(done - bar.n)

        try:
            yield update
        finally:
            if bar is not None:
                bar.close()

    def json(self, rows: Iterable[dict[str, Any]]) -> None:
        sys.stdout.buffer.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)

    def table(self, rows: Sequence[dict[str, Any]]) -> None:
        if not rows:
            return
        names = dict.fromkeys(chain.from_iterable(rows))
        columns = [_padded([name, *(cell(row.get(name)) for row in rows)]) for name in names]
        lines = map(str.rstrip, map("  ".join, zip(*columns, strict=True)))
        sys.stdout.buffer.write("\n".join([*lines, ""]).encode(sys.stdout.encoding, "backslashreplace"))

    def rows(self, rows: Sequence[dict[str, Any]], as_json: bool) -> None:
        (self.json if as_json else self.table)(rows)
