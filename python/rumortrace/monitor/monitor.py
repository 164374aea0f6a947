"""Takes posts as they arrive, and gives the results that changed."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from .. import _core
from .._core import Cascade, Cascades, Error, Result
from ..arguments import AnyMapping, Columns, StrPath, column_pairs, mapping_text
from ..io.problems import Problem
from ..io.records import as_rows, plain
from ..io.saving import replacing
from ..pipeline.history import History
from ..pipeline.locator import Locator
from .metrics import COUNTERS, Metrics
from .refiner import Refiner

#: Finished cascades join the history once they are this many, and this share of it. Adding costs a pass over it.
FEWEST_LEARNED, LEARNED_SHARE = 50, 0.02


class Monitor:
    """Posts may come late, twice or out of order. Any thread may call any method.

    max_age: seconds without a new post after which a cascade gives its final result and is dropped.
    max_rows: the same happens to the longest-quiet cascades when memory holds more rows than this.
    latency: `add` scores at most once in this many seconds; call `poll` when the stream is quiet.
    learn: finished cascades that the record settles join the locator's history.
    llm_queue: uncertain cascades that may wait for the LLM. Beyond that the least uncertain is shed.
    on_error: takes each bad line or row, and each failure of the LLM. By default they are logged.
    registry: a Prometheus `CollectorRegistry`, for the counters and latency histograms.
    """

    def __init__(
        self,
        locator: Locator | None = None,
        *,
        max_age: float = 24 * 3600,
        max_rows: int = 2_000_000,
        latency: float = 0.0,
        learn: bool = False,
        llm_queue: int = 100,
        columns: Columns | None = None,
        mapping: AnyMapping | None = None,
        dates: str | None = None,
        on_error: Callable[[Problem], object] | None = None,
        registry: Any = None,
    ) -> None:
        if not (max_age > 0 and max_rows > 0 and llm_queue > 0 and 0 <= latency < math.inf):
            raise Error("the monitor's age, rows and queue must be above 0, and its latency 0 or more")
        self.locator = locator or Locator()
        if learn and self.locator.history is None:
            self.locator.history = History()
        self.max_age, self.latency, self.learn = max_age, latency, learn
        self.on_error = on_error or logging.getLogger("rumortrace.monitor").error
        self._core = _core.Monitor(max_rows, column_pairs(columns), mapping_text(mapping), dates)
        self._lock = threading.RLock()
        self._refiner = Refiner(self.locator.llm, llm_queue) if self.locator.llm and self.locator.reranks else None
        self._counts = dict.fromkeys(COUNTERS, 0)
        self._finished: list[Cascade] = []
        self.line, self._scored_at, self._origin = 1, -math.inf, "stream"
        self.metrics = None if registry is None else Metrics(self.stats, registry)

    def add(self, rows: Iterable[Mapping[str, Any]] | Mapping[str, Any], arrived: float | None = None) -> list[Result]:
        """Takes one record or several, of any format that `read` knows. `arrived` is on `time.monotonic`'s clock."""
        with self._lock:
            taken = self._core.add_rows(as_rows(rows), plain, arrived or time.monotonic())
            return self._after("records", taken)

    def add_lines(self, lines: bytes | str, arrived: float | None = None) -> list[Result]:
        """Takes whole lines of JSON or of server-sent events."""
        data = lines.encode(errors="replace") if isinstance(lines, str) else lines
        with self._lock:
            taken = self._core.add_lines(data, self.line, arrived or time.monotonic())
            self.line = taken.next_line
            return self._after("stream", taken)

    def _after(self, origin: str, taken: _core.Taken) -> list[Result]:
        self._counts["rows"] += taken.rows
        self._origin = origin
        self._report(taken.problems)
        return self.poll() if time.monotonic() >= self._scored_at + self.latency else []

    def _report(self, problems: list[tuple[int, str]]) -> None:
        self._counts["problems"] += len(problems)
        for line, message in problems:
            self.on_error(Problem(self._origin, line, message))

    @property
    def summary(self) -> _core.Summary:
        """What has been understood of the input so far."""
        with self._lock:
            return self._core.summary()

    def poll(self) -> list[Result]:
        """The results that have changed since the last call, the LLM's and final ones included."""
        with self._lock:
            return self._score(False) + self._refined()

    def flush(self, llm: bool = True) -> list[Result]:
        """Gives every cascade its final result and drops it. With `llm`, waits for stage 3 where it is due."""
        with self._lock:
            if message := self._core.unseen_column():
                self._report([(0, message)])
            results = self._score(True, llm)
            if self._refiner is not None:
                self._refiner.finish(llm)
            self._remember(True)
            return results + self._refined()

    def wait_time(self) -> float:
        """Seconds until `poll` may have something to give, if no post arrives."""
        with self._lock:
            now, due = time.monotonic(), self._core.next_due()
            pending = self._refiner is not None and len(self._refiner) > 0
            soonest = min(now + (0.02 if pending else min(self.max_age, 0.5)), math.inf if due is None else due)
            return max(soonest, self._scored_at + self.latency, now) - now

    def _score(self, flush: bool, wait: bool = False) -> list[Result]:
        start = self._scored_at = time.monotonic()
        # With a history that grows, the same cascade may get another answer later.
        due = self._core.due(start, start - self.max_age, flush, self.locator.history is None)
        self._report(due.problems)
        if self._refiner is not None:
            for name in due.outdated():
                self._refiner.forget(name)
        if not due:
            return []
        self._core.answer(due, self.locator.rank(due.unanswered(), None, self._core.memos))
        updates = due.updates
        if wait and self._refiner is not None:
            # Every result of a flush is final, and so an update.
            updates = self.locator.refine(Cascades(result.subject[0] for result in updates), updates)
            self._counts["llm_refined"] += sum(result.llm is not None for result in updates)
        elif self._refiner is not None and not flush:
            results = due.results
            for index in self.locator.gate.select(results):
                self._refiner.offer(results[index].subject[0], results[index])
        if self.learn:
            known = (r for r in updates if r.final and r.stage == "record" and r.observed and r.posts > 1)
            self._finished += (result.subject[0] for result in known)
        self._remember(False)
        self._record(start, due, len(updates))
        return updates

    def _refined(self) -> list[Result]:
        if self._refiner is None:
            return []
        if failure := self._refiner.take_failure():
            self.on_error(Problem("LLM", 0, f"{failure}; the GNN's answer stands"))
        results = [result.replace(replaces=None) for result in self._refiner.collect()]
        for result in results:
            self._core.overtaken(result.cascade)
        self._counts["llm_refined"] += len(results)
        self._counts["updates"] += len(results)
        return results

    def _remember(self, now: bool) -> None:
        history = self.locator.history
        if (
            history is not None
            and self._finished
            and (now or len(self._finished) >= max(FEWEST_LEARNED, LEARNED_SHARE * len(history)))
        ):
            history.add(Cascades(self._finished))
            self._finished = []

    def _record(self, start: float, due: _core.Round, updates: int) -> None:
        self._counts["scored"] += len(due)
        self._counts["updates"] += updates
        self._counts["finished"] += due.finished()
        if self.metrics:
            end = time.monotonic()
            self.metrics.batch.observe(end - start)
            for since in due.arrivals():
                self.metrics.answer.observe(end - since)

    def stats(self) -> dict[str, int]:
        with self._lock:
            cascades, rows = self._core.held()
            queue = (
                {"llm_waiting": len(self._refiner), "llm_shed": self._refiner.shed}
                if self._refiner is not None
                else {"llm_waiting": 0}
            )
            return self._counts | {"live_cascades": cascades, "live_rows": rows} | queue

    def save(self, path: StrPath, note: str = "") -> None:
        """Writes the live cascades, atomically, with a note such as your place in the stream.

        Call it after handing on what `poll` gave: results that were due are not in the file.
        """
        with self._lock:
            packed = self._core.pack(note, self.line)
        with replacing(path) as file:
            file.write(packed)

    def save_history(self, path: StrPath) -> None:
        """Writes the locator's history, with every cascade that has finished so far."""
        with self._lock:
            self._remember(True)
        (History() if self.locator.history is None else self.locator.history).save(path)

    def load(self, path: StrPath) -> str:
        """Takes up the cascades that `save` wrote, in place of any here, and returns its note."""
        with self._lock:
            note, self.line = self._core.unpack(Path(path).read_bytes(), str(path), time.monotonic())
            return note
