"""The answers of one call."""

from typing import Any

from .arguments import StrPath
from .extras import require
from .result import Result, field_names


class Results(list[Result]):
    """A list of results that can also show and export itself."""

    def to_pandas(self) -> Any:
        return require("pandas", "frames").DataFrame([result.to_dict() for result in self], columns=field_names(self))

    def to_arrow(self) -> Any:
        """An Arrow table, which `polars.from_arrow` takes too."""
        from .report.tables import result_table

        return result_table(self)

    def to_networkx(self) -> Any:
        from .report.graph import to_networkx

        return to_networkx(self)

    def write(self, path: StrPath) -> None:
        """As the path's ending says: .html, .gexf, .jsonl, .csv, .tsv, .parquet or .arrow."""
        from .report.tables import write_results

        write_results(self, path)

    def _repr_html_(self) -> str:
        from .report.page import notebook_table

        return notebook_table(self)
