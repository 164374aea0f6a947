"""The formats that Python's libraries read and write for the core. Each imports its library late."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .._core import Cascades, Reader
from ..problems import Problem

TABLES = {".parquet", ".pq", ".arrow", ".feather", ".ipc"}
#: This many rows of a Parquet file are decoded while the ones before become posts.
ROWS = 16384


def read_foreign(
    reader: Reader, files: list[tuple[Path, bytes | None]], article_as_root: bool, upfd_features: str | None
) -> tuple[Cascades, list[Problem]]:
    """Adds tables to `reader`, and returns UPFD's cascades and the problems of both."""
    problems, others = [], {}
    for path, content in files:
        if {suffix.lower() for suffix in path.suffixes[-2:]} & TABLES:
            problems += _add_table(reader, path, content)
        else:
            others[path] = content
    if not others:
        return Cascades([]), problems
    from . import upfd

    cascades, more = upfd.read(others, article_as_root, upfd_features)
    return cascades, problems + more


def _batches(reader: Reader, source: Any) -> Iterable[Any]:
    import pyarrow.parquet

    magic = source.read_at(6, 0)
    source.seek(0)
    if not magic.startswith(b"PAR1"):
        return [(pyarrow.ipc.open_file if magic == b"ARROW1" else pyarrow.ipc.open_stream)(source).read_all()]
    file = pyarrow.parquet.ParquetFile(source, pre_buffer=False)
    columns = [name for name in file.schema_arrow.names if reader.reads(name)]
    return file.iter_batches(ROWS, columns=columns) if columns and file.metadata.num_rows else [file.read(columns)]


def _add_table(reader: Reader, path: Path, content: bytes | None) -> list[Problem]:
    import pyarrow

    first = 1
    try:
        with pyarrow.OSFile(str(path)) if content is None else pyarrow.BufferReader(content) as source:
            if source.read_at(6, 0).lstrip().startswith(b"<"):
                return [Problem(str(path), 1, "this is a web page, probably an error saved in place of the download")]
            batches = iter(_batches(reader, source))
            with ThreadPoolExecutor(1) as ahead:
                coming = ahead.submit(_next_valid, batches)
                while (batch := coming.result()) is not None:
                    coming = ahead.submit(_next_valid, batches)
                    if not reader.add_arrow(path, batch.__arrow_c_stream__(), first):
                        break
                    first += batch.num_rows
    except (OSError, pyarrow.ArrowException) as error:
        return [Problem(str(path), first if first > 1 else 0, f"not a readable Parquet or Arrow file ({error})")]
    return []


def _next_valid(batches: Iterator[Any]) -> Any:
    """The core trusts offsets and text as they are."""
    if (batch := next(batches, None)) is not None:
        batch.validate(full=True)
    return batch
