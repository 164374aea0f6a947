"""Runs the LLM beside the fast path, on the most uncertain cascades first."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from .._core import Cascade, Result
from ..pipeline.gate import urgency

if TYPE_CHECKING:
    from ..llm import LLM


class Refiner:
    """A bounded queue with one worker, which runs only while there is work."""

    def __init__(self, llm: LLM, size: int) -> None:
        self.llm, self.size, self.shed = llm, size, 0
        self._waiting: dict[str, tuple[Cascade, Result]] = {}
        self._current: str | None = None
        self._done: dict[str, Result] = {}
        self._failure: Exception | None = None
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None

    def __len__(self) -> int:
        return len(self._waiting) + (self._current is not None)

    def forget(self, name: str) -> None:
        """The cascade has changed, so whatever is said of its older self is void."""
        with self._lock:
            self._waiting.pop(name, None)
            self._done.pop(name, None)
            if self._current == name:
                self._current = None

    def offer(self, cascade: Cascade, result: Result) -> None:
        with self._lock:
            self._waiting[result.cascade] = cascade, result
            if len(self._waiting) > self.size:
                del self._waiting[min(self._waiting, key=self._urgency)]
                self.shed += 1
            if self._worker is None:
                self._worker = threading.Thread(target=self._work, name="rumortrace-llm", daemon=True)
                self._worker.start()

    def _urgency(self, name: str) -> tuple[bool, float]:
        return urgency(self._waiting[name][1])

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._worker = None
                    return
                name = self._current = max(self._waiting, key=self._urgency)
                job = self._waiting.pop(name)
            try:
                refined = self.llm.refine(*job)
            except Exception as error:
                refined, self._failure = None, error
            with self._lock:
                if refined and self._current == name:
                    self._done[name] = refined
                self._current = None

    def take_failure(self) -> Exception | None:
        failure, self._failure = self._failure, None
        return failure

    def collect(self) -> list[Result]:
        with self._lock:
            done, self._done = self._done, {}
        return list(done.values())

    def finish(self, wait: bool) -> None:
        """Returns once the worker has stopped. Without `wait`, what has not begun is shed."""
        with self._lock:
            if not wait:
                self.shed += len(self._waiting)
                self._waiting.clear()
            worker = self._worker
        if worker:
            worker.join()
