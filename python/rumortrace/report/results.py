"""Results as callers get them: able to show and export themselves."""

from typing import Any

from .._core import Result, result_fields, result_table
from ..arguments import StrPath
from ..extras import require


class Results(list[Result]):
    """The answers of one call."""

    def to_pandas(self) -> Any:
        return require("pandas", "frames").DataFrame([result.to_dict() for result in self], columns=result_fields(self))

    def to_arrow(self) -> Any:
        """An Arrow table, which `polars.from_arrow` takes too."""
        return require("pyarrow", "frames").table(result_table(self))

    def to_networkx(self) -> Any:
        from .graph import to_networkx

        return to_networkx(self)

    def write(self, path: StrPath) -> None:
        """As the path's ending says: .html, .gexf, .jsonl, .csv, .tsv, .parquet or .arrow."""
        from .tables import write_results

        write_results(self, path)

    def _repr_html_(self) -> str:
        from .page import notebook_table

        return notebook_table(self)


# The core defines `Result` and knows nothing of pages or graphs, so these two of its methods are added here.
Result.to_networkx = lambda result: Results([result]).to_networkx()
Result._repr_html_ = lambda result: Results([result])._repr_html_()
