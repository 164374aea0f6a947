"""The formats that Python's libraries read and write for the core. Each imports its library late."""

from pathlib import Path

from .._core import Cascades, Reader
from ..problems import Problem

TABLES = {".parquet", ".pq", ".arrow", ".feather", ".ipc"}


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


def _add_table(reader: Reader, path: Path, content: bytes | None) -> list[Problem]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.OSFile(str(path)) if content is None else pyarrow.BufferReader(content) as source:
            magic = source.read_at(6, 0)
            if magic.startswith(b"PAR1"):
                file = pyarrow.parquet.ParquetFile(source)
                table = file.read([name for name in file.schema_arrow.names if reader.reads(name)])
            elif magic.lstrip().startswith(b"<"):
                return [Problem(str(path), 1, "this is a web page, probably an error saved in place of the download")]
            else:
                source.seek(0)
                table = (pyarrow.ipc.open_file if magic == b"ARROW1" else pyarrow.ipc.open_stream)(source).read_all()
            # The core trusts offsets and text as they are.
            table.validate(full=True)
    except (OSError, pyarrow.ArrowException) as error:
        return [Problem(str(path), 0, f"not a readable Parquet or Arrow file ({error})")]
    reader.add_arrow(path, table.__arrow_c_stream__())
    return []
