"""Results as files."""

from collections.abc import Sequence

from .. import _core
from .._core import Result
from ..arguments import StrPath
from ..io.writing import KINDS, kind_of, output

RESULT_KINDS = KINDS | {".html": "html", ".gexf": "gexf"}


def write_results(results: Sequence[Result], path: StrPath | None) -> None:
    kind = kind_of(path, kinds=RESULT_KINDS)
    if path is not None and kind in ("html", "gexf"):
        from . import graph, page

        (page.write_html if kind == "html" else graph.write_gexf)(results, path)
        return
    with output(path) as file:
        _core.write_results(results, kind, file)
