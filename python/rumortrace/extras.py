"""Imports of optional packages."""

import importlib
from typing import Any

from ._core import Error


def require(module: str, extra: str) -> Any:
    """Imports `module`, or says how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise Error(f'this needs {error.name}; in the rumortrace checkout, run: pip install ".[{extra}]"') from error
