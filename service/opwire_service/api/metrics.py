"""Prometheus metrics. Every label's values come from a fixed set, or from the models' folder."""

import bisect
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

import prometheus_client as prometheus
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from opwire_service.api.context import RequestContext
from opwire_service.models.repository import Repository
from opwire_service.runtime.core import Runtime

_BUCKETS = (0.0002, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0)
_BUCKET_LABELS = (*map(str, _BUCKETS), "+Inf")
_LABELS = ("op", "device", "model")
_ERROR_LABELS = ("code", *_LABELS)


class _Totals:
    """Of the requests for one op or model on one device."""

    def __init__(self) -> None:
        self.calls_by_bucket = [0] * len(_BUCKET_LABELS)
        self.seconds = 0.0
        self.bytes_in = self.bytes_out = 0


class Metrics(Collector):
    """Plain numbers, written and read on the event loop. The library's own take a lock each, as long as a small op."""

    def __init__(self, runtime: Runtime, repository: Repository) -> None:
        self._repository = repository
        self._totals: defaultdict[tuple[str, ...], _Totals] = defaultdict(_Totals)
        self._errors: Counter[tuple[str, ...]] = Counter()
        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        registry.register(self)

        memory, store = runtime.memory, runtime.store
        gauges: dict[str, tuple[str, Callable[[], float]]] = {
            "queued_requests": ("Requests that wait for memory.", lambda: len(runtime.admission.waiting)),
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
            "memory_pooled_bytes": ("Freed buffers that are kept for reuse.", lambda: memory.pool.idle_bytes),
            "model_bytes": ("The part of the budget that models' weights take.", lambda: runtime.model_bytes),
            "resident_values": ("Resident values.", lambda: len(store)),
            "resident_bytes": ("The host memory that resident values take.", lambda: store.nbytes["cpu"]),
            "gpu_resident_bytes": ("The GPU memory that resident values take.", lambda: store.nbytes["gpu"]),
            "gpu_memory_limit_bytes": ("The GPU's budget, or 0 before its first use.", lambda: runtime.gpu.limit),
            "gpu_memory_used_bytes": ("The part of the GPU's budget in use.", lambda: runtime.gpu.used),
        }
        for name, (text, read) in gauges.items():
            prometheus.Gauge(f"opwire_{name}", text, registry=registry).set_function(read)

    def record(self, context: RequestContext, seconds: float, code: str | None) -> None:
        labels: tuple[str, ...] = context.op or "none", context.device
        if context.model:
            labels += (context.model,)
        if code:
            self._errors[code, *labels] += 1
        if context.op:
            totals = self._totals[labels]
            totals.calls_by_bucket[bisect.bisect_left(_BUCKETS, seconds)] += 1
            totals.seconds += seconds
            totals.bytes_in += context.bytes_in
            totals.bytes_out += context.bytes_out

    def collect(self) -> Iterator[Metric]:
        calls = CounterMetricFamily("opwire_calls", "Requests, failed ones included.", labels=_LABELS)
        seconds = HistogramMetricFamily("opwire_call_seconds", "Time from headers to reply.", labels=_LABELS)
        received = CounterMetricFamily("opwire_received_bytes", "Bytes of request bodies.", labels=_LABELS)
        sent = CounterMetricFamily("opwire_sent_bytes", "Bytes of reply bodies.", labels=_LABELS)
        errors = CounterMetricFamily("opwire_errors", "Failed requests.", labels=_ERROR_LABELS)
        for labels, totals in self._totals.items():
            buckets = zip(_BUCKET_LABELS, itertools.accumulate(totals.calls_by_bucket), strict=True)
            calls.add_metric(labels, sum(totals.calls_by_bucket))
            seconds.add_metric(labels, list(buckets), totals.seconds)
            received.add_metric(labels, totals.bytes_in)
            sent.add_metric(labels, totals.bytes_out)
        for error_labels, count in self._errors.items():
            errors.add_metric(error_labels, count)
        yield from (calls, seconds, received, sent, errors)
        yield from self._collect_models()

    def _collect_models(self) -> Iterator[Metric]:
        versions = GaugeMetricFamily("opwire_model_version", "The version that is served.", labels=["model"])
        failed = GaugeMetricFamily("opwire_model_failed_versions", "Newer versions that do not load.", labels=["model"])
        for name, status in self._repository.statuses.items():
            if status.served:
                versions.add_metric([name], status.served.number)
            failed.add_metric([name], len(status.failures))
        yield from (versions, failed)
