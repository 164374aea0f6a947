"""Post tables and results as JSON Lines, CSV, TSV, Parquet or Arrow. A file is written whole or not at all."""

import contextlib
import io
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from operator import attrgetter
from typing import Any, BinaryIO

import orjson

from .._core import Cascades, Error, delimited
from ..files import replacing
from ..reading import StrPath
from ..result import Result, field_names

KINDS = {
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".csv": ",",
    ".tsv": "\t",
    ".parquet": "parquet",
    ".arrow": "arrow",
    ".feather": "arrow",
}
RESULT_KINDS = KINDS | {".html": "html", ".gexf": "gexf"}
POST_COLUMNS = {
    **dict.fromkeys(["cascade", "id", "parent"], "string"),
    **dict.fromkeys(["links", "quotes", "urls"], "list"),
    **dict.fromkeys(["time", "user", "handle", "text"], "string"),
    **dict.fromkeys(["followers", "following", "posts"], "uint64"),
    "verified": "bool",
    "joined": "string",
    **dict.fromkeys(["observed", "is_source"], "bool"),
    **dict.fromkeys(["event", "claim"], "string"),
    "rumor": "bool",
}
RESULT_COLUMNS = {
    **dict.fromkeys(["cascade", "source", "user"], "string"),
    "observed": "bool",
    "probability": "float64",
    "posts": "int64",
    **dict.fromkeys(["stage", "basis"], "string"),
    **dict.fromkeys(["source_absent", "entropy"], "float64"),
    "uncertain": "bool",
    "reason": "string",
    "candidates": "candidates",
    **dict.fromkeys(["threads", "candidate_set", "sources"], "list"),
    **dict.fromkeys(["later_starts", "llm"], "json"),
}
#: Cascades that are turned into text at a time.
CHUNK = 2000


def kind_of(path: StrPath | None, inputs: Iterable[StrPath] = (), kinds: dict[str, str] = KINDS) -> str:
    """The format that a path's ending asks for. No path is JSON Lines on standard output."""
    if path is None:
        return "json"
    if (kind := kinds.get(os.path.splitext(path)[1].lower())) is None:
        raise Error(f"{path}: expected a name that ends in one of {', '.join(kinds)}")
    refuse_overwrite(path, inputs)
    return kind


def refuse_overwrite(path: StrPath, inputs: Iterable[StrPath]) -> None:
    if os.path.exists(path) and any(os.path.exists(given) and os.path.samefile(path, given) for given in inputs):
        raise Error(f"{path} is an input too; write to another file")


def _output(path: StrPath | None) -> contextlib.AbstractContextManager[BinaryIO]:
    return contextlib.nullcontext(sys.stdout.buffer) if path is None else replacing(path)


def _delimited(chunks: Iterable[bytes], names: Sequence[str], delimiter: str, file: BinaryIO) -> None:
    # The byte-order mark is how Excel knows UTF-8.
    file.write(f"{delimiter.join(names)}\r\n".encode("utf-8-sig"))
    file.writelines(delimited(lines, names, ord(delimiter)) for lines in chunks)


def _columnar(table: Any, kind: str, file: BinaryIO) -> None:
    import pyarrow.feather
    import pyarrow.parquet

    (pyarrow.parquet.write_table if kind == "parquet" else pyarrow.feather.write_feather)(table, file)


def _chunks(cascades: Cascades) -> Iterator[bytes]:
    return (cascades[start : start + CHUNK].json_lines() for start in range(0, len(cascades), CHUNK))


def post_table(cascades: Cascades, typed_times: bool = True) -> Any:
    """The cascades as an Arrow table. Times become timestamps, unless that would lose how coarse some are."""
    import pyarrow
    import pyarrow.compute
    import pyarrow.json

    schema = pyarrow.schema(
        {name: pyarrow.list_(pyarrow.string()) if kind == "list" else kind for name, kind in POST_COLUMNS.items()}
    )
    parse = pyarrow.json.ParseOptions(explicit_schema=schema)
    parts = [
        pyarrow.json.read_json(io.BytesIO(lines), pyarrow.json.ReadOptions(block_size=len(lines) + 1), parse)
        for lines in _chunks(cascades)
    ]
    table = pyarrow.concat_tables(parts) if parts else schema.empty_table()
    if typed_times and (pyarrow.compute.min(pyarrow.compute.utf8_length(table["time"])).as_py() or 20) >= len(
        "2026-03-14T08:02:00Z"
    ):
        table = table.set_column(
            schema.get_field_index("time"), "time", table["time"].cast(pyarrow.timestamp("us", "UTC"))
        )
    return table.set_column(schema.get_field_index("joined"), "joined", table["joined"].cast("date32"))


def _uniquely_named(cascades: Cascades) -> Cascades:
    """Two corpora may use one name, and in one table that would merge their cascades."""
    names, taken = [], {cascade.name for cascade in cascades}
    if len(taken) == len(cascades):
        return cascades
    used: dict[str, int] = {}
    for cascade in cascades:
        name = cascade.name
        while name in used or (name != cascade.name and name in taken):
            used[cascade.name] += 1
            name = f"{cascade.name} ({used[cascade.name]})"
        used[name] = 1
        names.append(name)
    return cascades.renamed(names)


def write_posts(cascades: Cascades, path: StrPath | None) -> None:
    kind, cascades = kind_of(path), _uniquely_named(cascades)
    with _output(path) as file:
        if kind == "json":
            file.writelines(_chunks(cascades))
        elif kind in ",\t":
            _delimited(_chunks(cascades), list(POST_COLUMNS), kind, file)
        else:
            _columnar(post_table(cascades), kind, file)


def result_lines(results: Sequence[Result]) -> Iterator[bytes]:
    """The results as JSON Lines, many to a piece."""
    for start in range(0, len(results), CHUNK):
        yield b"".join([orjson.dumps(result.to_dict()) + b"\n" for result in results[start : start + CHUNK]])


def result_table(results: Sequence[Result]) -> Any:
    """The results as an Arrow table, whose types do not depend on which values happen to be null."""
    import pyarrow

    def column(name: str, kind: str) -> Any:
        values = list(map(attrgetter(name), results))
        if kind == "json":
            return pyarrow.array([None if value is None else orjson.dumps(value) for value in values], "string")
        if kind != "candidates":
            return pyarrow.array(values, pyarrow.list_(pyarrow.string()) if kind == "list" else kind)
        flat, kinds = list(chain.from_iterable(values)), {"id": "string", "user": "string", "probability": "float64"}
        parts = [pyarrow.array(list(map(attrgetter(part), flat)), own) for part, own in kinds.items()]
        ends = pyarrow.array(accumulate(map(len, values), initial=0), "int32")
        return pyarrow.ListArray.from_arrays(ends, pyarrow.StructArray.from_arrays(parts, list(kinds)))

    return pyarrow.table({name: column(name, kind) for name, kind in RESULT_COLUMNS.items()})


def write_results(results: Sequence[Result], path: StrPath | None) -> None:
    kind = kind_of(path, kinds=RESULT_KINDS)
    if path is not None and kind in ("html", "gexf"):
        from ..report import graph, page

        (page.write_html if kind == "html" else graph.write_gexf)(results, path)
        return
    with _output(path) as file:
        if kind == "json":
            file.writelines(result_lines(results))
        elif kind in ",\t":
            _delimited(result_lines(results), field_names(results), kind, file)
        else:
            _columnar(result_table(results), kind, file)
