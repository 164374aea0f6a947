"""Latency, throughput and memory of each stage, on the caller's own cascades."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._core import Cascades
from ..extras import require
from ..io.records import from_records
from ..kernels import Segments, segment_softmax, topk_gate
from ..pipeline.locator import Locator

#: A stage is timed on every batch, and on this many calls at least, as far as its time allows.
FEWEST_CALLS = 100


def reset_peak_memory() -> None:
    """Linux can restart the count. Elsewhere the peak is that of the whole run so far."""
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")


def peak_memory() -> float | None:
    """The process's peak resident memory, in MB."""
    if sys.platform == "linux":
        return (
            next(
                int(line.split()[1])
                for line in Path("/proc/self/status").read_text().splitlines()
                if line.startswith("VmHWM")
            )
            / 1e3
        )
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return None


def _stages(locator: Locator) -> dict[str, tuple[Callable[[Cascades], Any], Callable[[Any], Any]]]:
    """For each stage, how to make its input afresh from some cascades, and the stage itself."""

    def rows(part: Cascades) -> list[dict[str, Any]]:
        return [row | {"cascade": number} for number, cascade in enumerate(part) for row in cascade.records()]

    def featured(part: Cascades) -> Cascades:
        return locator.informed(part).prepared()

    def scored(part: Cascades) -> tuple[Any, Segments]:
        ranker = locator.ranker
        scores = ranker.rank(locator.informed(part)).scores
        return scores if locator.device == "cpu" else ranker.model.put(scores), Segments(np.cumsum([0, *part.sizes()]))

    def gate(given: tuple[Any, Any]) -> Any:
        return segment_softmax(*given), topk_gate(*given, locator.gate.k, locator.gate.threshold, locator.gate.paper)

    return {
        "assemble": (rows, from_records),
        "record": (lambda part: from_records(rows(part)), Cascades.bases),
        "features": (lambda part: part, featured),
        "gnn": (featured, lambda part: locator.ranker.rank(part)),
        "gate": (scored, gate),
        "rows to result": (rows, lambda given: locator.locate(from_records(given))),
    }


def time_stages(
    cascades: Cascades, locator: Locator, batch_sizes: Sequence[int], seconds: float = 1.0
) -> Iterator[dict[str, Any]]:
    """One row for each batch size and stage. Latency is a call's time over its number of cascades.

    The three ranking stages are timed on the cascades that the record leaves open. `gnn` ends with the gate.
    """
    cuda = None if locator.device == "cpu" else require("torch.cuda", "gpu")
    order = np.random.default_rng(0).permutation(len(cascades))
    bases = cascades.bases()
    unsettled = [index for index in order if bases[index] == "inferred"]
    for size in batch_sizes:
        for stage, (prepare, run) in _stages(locator).items():
            pool = cascades.take(unsettled if stage in ("features", "gnn", "gate") else order)
            parts = [pool[start : start + size] for start in range(0, len(pool), size)]
            if not parts:
                continue
            run(prepare(parts[0]))
            reset_peak_memory()
            if cuda:
                cuda.reset_peak_memory_stats(locator.device)
            calls, deadline = [], time.perf_counter() + seconds
            for call in range(max(len(parts), FEWEST_CALLS)):
                part = parts[call % len(parts)]
                given = prepare(part)
                if cuda:
                    cuda.synchronize(locator.device)
                start = time.perf_counter()
                run(given)
                if cuda:
                    cuda.synchronize(locator.device)
                calls.append((time.perf_counter() - start, len(part), sum(map(len, part))))
                if time.perf_counter() > deadline:
                    break
            spent, counts, posts = np.array(calls).T
            row = {"device": locator.device, "batch": size, "stage": stage, "calls": len(calls)}
            row |= {f"p{q} us": float(np.percentile(spent / counts, q) * 1e6) for q in (50, 95, 99)}
            row |= {
                "cascades/s": float(counts.sum() / spent.sum()),
                "posts/s": float(posts.sum() / spent.sum()),
                "peak MB": peak_memory(),
            }
            yield row | ({"peak GPU MB": cuda.max_memory_allocated(locator.device) / 1e6} if cuda else {})
