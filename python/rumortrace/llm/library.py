"""llama.cpp's C interface, with its log kept off standard error during our own calls."""

import contextlib
import functools
import logging
import threading
from collections.abc import Iterator
from typing import Any

from ..extras import require

llama = require("llama_cpp", "llm")
_state = threading.local()
_logger = logging.getLogger("rumortrace.llm")


@llama.llama_log_callback
def _log(level: int, text: bytes, data: Any) -> None:
    lines = getattr(_state, "lines", None)
    if lines is None:
        llama._logger.llama_log_callback(level, text, data)
    else:
        lines.append(text.decode(errors="replace").strip())
        _logger.debug(lines[-1])


@functools.cache
def _start() -> None:
    llama.llama_log_set(_log, None)
    llama.llama_backend_init()


@contextlib.contextmanager
def captured() -> Iterator[list[str]]:
    """The lines that llama.cpp logs on this thread meanwhile."""
    outer, lines = getattr(_state, "lines", None), list[str]()
    _state.lines = lines
    try:
        _start()
        yield lines
    finally:
        _state.lines = outer


def complaint(lines: list[str]) -> str:
    return next(
        (line for line in lines if any(word in line for word in ("error", "failed", "invalid"))), "no cause given"
    )
