"""Prometheus metrics. No label holds what a client wrote, so the number of series is bounded."""

import os
from functools import cache

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

METRICS_ROUTE = "/metrics"
_SECONDS = Histogram(
    "prognosig_request_seconds",
    "Time taken to answer a request.",
    ["route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10),
)
REFUSED_REQUESTS = Counter("prognosig_refused_requests", "Requests answered with a problem document.", ["cause"])
REFUSED_SAMPLES = Counter("prognosig_refused_samples", "Samples that got no score.", ["model", "version", "cause"])
ANSWERS = Counter(
    "prognosig_answers", "Scored samples, by label or by tenth of the training scores.", ["model", "version", "band"]
)
DRIFT = Gauge(
    "prognosig_drift",
    "The share of recent answers that would have to change band to be spread as in training.",
    ["model", "version"],
    multiprocess_mode="mostrecent",
)
LOST_AUDIT_LINES = Counter("prognosig_lost_audit_lines", "Audit lines that could not be written.")


@cache
def request_timer(route: str, status: int) -> Histogram:
    return _SECONDS.labels(route, str(status))


def exposition(*, store_up: bool, rejected: int) -> bytes:
    """Summed over the workers, when BentoML runs them. The two arguments are this worker's own view."""
    registry = REGISTRY
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.MultiProcessCollector(registry := CollectorRegistry())
    own = (
        ("prognosig_store_up", "Whether the last reading of the registry succeeded.", int(store_up)),
        ("prognosig_rejected_champions", "Champions that failed to load or failed their self-test.", rejected),
    )
    lines = (f"# HELP {name} {meaning}\n# TYPE {name} gauge\n{name} {value}\n" for name, meaning, value in own)
    return generate_latest(registry) + "".join(lines).encode()
