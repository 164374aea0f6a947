"""Cascades from rows in memory: dicts, data frames and graphs."""

import datetime
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ._core import Cascades, Reader
from .problems import Problem, checked


def from_records(
    rows: Any,
    *,
    columns: dict[str, str] | None = None,
    dates: str | None = None,
    on_error: Callable[[Problem], object] | None = None,
) -> Cascades:
    """Builds cascades from dicts, a pandas or polars frame, an Arrow table or a NetworkX graph."""
    reader = Reader(columns, dates)
    if type(rows) is list or not (hasattr(rows, "__arrow_c_stream__") or hasattr(rows, "is_directed")):
        reader.add_rows("records", rows, plain)
    else:
        _add_object(reader, rows)
    cascades, problems, _ = reader.finish()
    return checked(cascades, problems, on_error) if problems else cascades


def _add_object(reader: Reader, given: Any) -> None:
    """A data frame, an Arrow table or a NetworkX graph."""
    if hasattr(given, "is_directed"):
        reader.add_rows("graph", _graph_rows(given), plain)
        return
    if hasattr(given, "iloc"):
        given = given.reset_index(drop=not any(given.index.names) or given.index.name in given.columns)
        given = given[[name for name in given.columns if reader.reads(str(name))]]
    try:
        stream = given.__arrow_c_stream__()
    except (TypeError, ValueError, OverflowError):
        # A pandas column may mix types, and an Arrow column may not.
        reader.add_rows("records", given.to_dict("records"), plain)
    else:
        reader.add_arrow("records", stream, 1)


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
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple | set | frozenset):
        return list(value)
    if hasattr(value, "dtype"):
        return (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).tolist()
    return str(value)
