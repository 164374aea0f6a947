"""Cascades from rows in memory: dicts, data frames and graphs."""

import datetime
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .._core import Cascades, Reader
from ..arguments import AnyMapping, Columns, column_pairs, mapping_text
from .problems import Problem, checked

#: In a data frame with more columns than this, the first rows show which are worth converting.
NARROW, FIRST_ROWS = 24, 2048


def from_records(
    rows: Any,
    *,
    columns: Columns | None = None,
    mapping: AnyMapping | None = None,
    dates: str | None = None,
    on_error: Callable[[Problem], object] | None = None,
) -> Cascades:
    """Builds cascades from dicts, a pandas or polars frame, an Arrow table or a NetworkX graph.

    The rows may be of any format that `read` knows, such as tweets as the API gave them.
    """
    reader = Reader(columns and column_pairs(columns), mapping and mapping_text(mapping), dates)  # type: ignore[arg-type]
    if type(rows) is list or not hasattr(rows, "__arrow_c_stream__"):
        reader.add_rows(rows if type(rows) is list else as_rows(rows), plain)
    elif not hasattr(rows, "iloc"):
        reader.add_arrow(rows.__arrow_c_stream__())
    elif not _add_frame(reader, _unindexed(rows)):
        return from_records(as_rows(rows), columns=columns, mapping=mapping, dates=dates, on_error=on_error)
    found = reader.finish()
    return checked(found.cascades, problems, on_error) if (problems := found.problems) else found.cascades


def as_rows(given: Any) -> Any:
    """One dict, a data frame or a graph as dicts. Anything else holds dicts already."""
    if isinstance(given, Mapping):
        return [given]
    if hasattr(given, "is_directed"):
        return _graph_rows(given)
    if hasattr(given, "iloc"):
        return _unindexed(given).to_dict("records")
    if hasattr(given, "to_dicts"):
        return given.to_dicts()
    return given.to_pylist() if hasattr(given, "to_pylist") else given


def _unindexed(frame: Any) -> Any:
    return frame.reset_index(drop=not any(frame.index.names) or frame.index.name in frame.columns)


def _add_frame(reader: Reader, frame: Any) -> bool:
    """False if Arrow cannot hold the frame: a pandas column may mix types, and an Arrow column may not."""
    try:
        if frame.shape[1] <= NARROW:
            reader.add_arrow(frame.__arrow_c_stream__())
        elif reader.add_arrow(frame.iloc[:FIRST_ROWS].__arrow_c_stream__()) and len(frame) > FIRST_ROWS:
            wanted = [reader.wants(str(name)) for name in frame.columns]
            reader.add_arrow(frame.iloc[FIRST_ROWS:, wanted].__arrow_c_stream__())
    except (TypeError, ValueError, OverflowError, NotImplementedError, ImportError):
        return False
    return True


def _graph_rows(graph: Any) -> Iterator[dict[str, Any]]:
    """One cascade. A directed edge runs from parent to child, unless its reverse is there too."""
    directed = graph.is_directed()
    name = graph.name or f"graph-{zlib.crc32(repr(sorted(map(str, graph))).encode()):08x}"
    for node, attributes in graph.nodes(data=True):
        before = list(graph.pred[node] if directed else graph[node])
        links = {other for other in before if not directed or graph.has_edge(node, other)}
        ties = {"parent": [str(other) for other in before if other not in links], "links": list(map(str, links))}
        yield {"cascade": name} | attributes | {"id": str(node)} | ties


def plain(value: Any) -> Any:
    """A value of any other type as one that JSON has."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple | set | frozenset):
        return list(value)
    if hasattr(value, "dtype"):
        plainer = (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).tolist()
        return plainer if type(plainer) is not type(value) else str(value)
    return str(value)
