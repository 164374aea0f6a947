"""Names the post or account that started a social-media cascade, says how sure it is, and why.

import rumortrace as rt

for result in rt.Locator().locate(rt.read("threads/")):
    print(result.cascade, result.source, result.reason)
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._core import Candidate, Cascade, Cascades, Error, Result, Summary
from .io.problems import Problem, ReadError
from .io.reading import read, simulate
from .io.records import from_records
from .pipeline.history import History
from .pipeline.locator import Locator
from .report.results import Results

if TYPE_CHECKING:
    from .evaluation import evaluate
    from .integrations.pyg import PygDataset, PygModel, from_pyg, to_pyg
    from .llm import LLM
    from .monitor import Monitor
    from .training import train

# These load NumPy or torch, or are not needed to read and to rank.
_LAZY = {
    "evaluate": "evaluation",
    "LLM": "llm",
    "Monitor": "monitor",
    "train": "training",
    **dict.fromkeys(["PygDataset", "PygModel", "from_pyg", "to_pyg"], "integrations.pyg"),
}

__all__ = [
    "LLM",
    "Candidate",
    "Cascade",
    "Cascades",
    "Error",
    "History",
    "Locator",
    "Monitor",
    "Problem",
    "PygDataset",
    "PygModel",
    "ReadError",
    "Result",
    "Results",
    "Summary",
    "evaluate",
    "from_pyg",
    "from_records",
    "read",
    "simulate",
    "to_pyg",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_LAZY[name]}", __name__), name)
