"""A monitor's counters and latencies for Prometheus."""

from collections.abc import Callable, Iterator
from typing import Any

from ..extras import require

COUNTERS = {
    "rows": "Rows taken in",
    "problems": "Lines or rows that could not be read",
    "scored": "Times that a cascade was scored",
    "updates": "Results given out",
    "finished": "Cascades that were given their final result",
    "llm_refined": "Results that the LLM looked at",
    "llm_shed": "Uncertain cascades dropped from the LLM's full queue",
}
GAUGES = {
    "live_cascades": "Cascades in memory",
    "live_rows": "Rows in memory",
    "llm_waiting": "Cascades in the LLM's queue",
}
SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10]


class Metrics:
    def __init__(self, stats: Callable[[], dict[str, int]], registry: Any) -> None:
        client = require("prometheus_client", "metrics")
        self._stats, self._families = stats, client.metrics_core
        self.answer = client.Histogram(
            "rumortrace_answer_seconds",
            "From a post's arrival to its cascade's new score",
            buckets=SECONDS,
            registry=registry,
        )
        self.batch = client.Histogram(
            "rumortrace_batch_seconds", "Scoring one micro-batch", buckets=SECONDS, registry=registry
        )
        registry.register(self)

    def collect(self) -> Iterator[Any]:
        stats = self._stats()
        for family, names in (
            (self._families.CounterMetricFamily, COUNTERS),
            (self._families.GaugeMetricFamily, GAUGES),
        ):
            yield from (family(f"rumortrace_{name}", text, stats[name]) for name, text in names.items())
