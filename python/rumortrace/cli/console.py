"""Data goes to standard output; messages and progress go to standard error."""

import contextlib
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson

from ..reading import Problem, Progress

#: Work that ends sooner shows no progress.
PATIENCE_SECONDS = 1.0
#: Between progress lines, when standard error is a file or a pipe.
LOG_SECONDS = 10.0


def printable(text: str) -> str:
    """Users' text with its control characters escaped, so that it cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return wcswidth(text)


def cell(value: Any) -> str:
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
        names = list(dict.fromkeys(name for row in rows for name in row))
        lines = [names, *([cell(row.get(name)) for name in names] for row in rows)]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        padded = (
            "  ".join(text + " " * (width - _width(text)) for text, width in zip(line, widths, strict=True))
            for line in lines
        )
        sys.stdout.buffer.writelines(
            f"{line.rstrip()}\n".encode(sys.stdout.encoding, "backslashreplace") for line in padded
        )

    def rows(self, rows: Sequence[dict[str, Any]], as_json: bool) -> None:
        (self.json if as_json else self.table)(rows)
