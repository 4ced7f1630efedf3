"""Prometheus metrics. Every label's values come from a fixed set."""

import functools
from collections.abc import Callable
from typing import Any

import prometheus_client as prometheus

from opwire_service.api.visit import Visit
from opwire_service.runtime.core import Runtime

_BUCKETS = (0.0002, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)


class Metrics:
    def __init__(self, runtime: Runtime) -> None:
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        labels = ("op", "device")
        self._by_op = (
            prometheus.Counter("opwire_calls", "Requests, failed ones included.", labels, registry=registry),
            prometheus.Histogram(
                "opwire_call_seconds", "Time from headers to reply.", labels, registry=registry, buckets=_BUCKETS
            ),
            prometheus.Counter("opwire_received_bytes", "Bytes of request bodies.", labels, registry=registry),
            prometheus.Counter("opwire_sent_bytes", "Bytes of reply bodies.", labels, registry=registry),
        )
        self._errors = prometheus.Counter("opwire_errors", "Failed requests.", (*labels, "code"), registry=registry)
        self._children = functools.cache(lambda *labels: [metric.labels(*labels) for metric in self._by_op])

        memory, store = runtime.memory, runtime.store
        gauges: dict[str, tuple[str, Callable[[], float]]] = {
            "queued_requests": ("Requests that wait for memory.", lambda: len(memory.waiting)),
            "queued_tasks": ("Requests that wait for a thread.", lambda: len(runtime.scheduler.queued)),
            "running_tasks": (
                "Requests that have a thread, paused ones included.",
                lambda: len(runtime.scheduler.started),
            ),
            "paused_tasks": ("Long requests that wait for their turn.", lambda: len(runtime.scheduler.paused)),
            "plans_made": ("Plans made since the server started.", lambda: runtime.plans_made),
            "plan_cache_bytes": ("An estimate of what cached plans take.", lambda: runtime.cache.nbytes),
            "memory_limit_bytes": ("The memory budget.", lambda: memory.limit),
            "memory_used_bytes": ("The part of the budget in use, resident values included.", lambda: memory.used),
            "memory_pooled_bytes": ("Freed buffers that are kept for reuse.", lambda: memory.idle_bytes),
            "resident_values": ("Resident values.", lambda: len(store)),
            "resident_bytes": ("The host memory that resident values take.", lambda: store.nbytes["cpu"]),
            "gpu_resident_bytes": ("The GPU memory that resident values take.", lambda: store.nbytes["gpu"]),
            "gpu_memory_limit_bytes": ("The GPU's budget, or 0 before its first use.", lambda: runtime.gpu.limit),
            "gpu_memory_used_bytes": ("The part of the GPU's budget in use.", lambda: runtime.gpu.used),
        }
        for name, (text, read) in gauges.items():
            prometheus.Gauge(f"opwire_{name}", text, registry=registry).set_function(read)

    def record(self, visit: Visit, seconds: float, code: str | None) -> None:
        if code:
            self._errors.labels(visit.op or "none", visit.device, code).inc()
        if visit.op:
            children: list[Any] = self._children(visit.op, visit.device)
            children[0].inc()
            children[1].observe(seconds)
            children[2].inc(visit.bytes_in)
            children[3].inc(visit.bytes_out)
