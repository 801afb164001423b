"""Metrics in Prometheus's text format."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

from cronwise.background.counters import BUCKETS
from cronwise.background.observers import observe_if_possible
from cronwise.core.model.health import Fault
from cronwise.core.model.run import UNFINISHED, Status
from cronwise.core.time.durations import SECOND, to_seconds
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import Redaction
from cronwise.operations.insight.health import scheduler_health

_ENDINGS = [status for status in Status if status not in UNFINISHED]
_ALERT_RESULTS = ("sent", "dropped")

Sample = tuple[str, float]  # What follows the metric's name, and the value.
Family = tuple[str, str, str, Iterable[Sample]]  # A metric's name, type, help and samples.


def prometheus_text(space: Workspace) -> str:
    observe_if_possible(space)  # This brings the counters up to date.
    return "".join(
        f"# HELP cronwise_{name} {help}\n# TYPE cronwise_{name} {kind}\n"
        + "".join(f"cronwise_{name}{rest} {value}\n" for rest, value in samples)
        for name, kind, help, samples in families(space)
    )


def families(space: Workspace) -> Iterator[Family]:
    store, health, redaction = space.store, scheduler_health(space), Redaction(space)
    if space.group is None:
        yield from _of_all_groups(space, (health.daemon or {}).get("workers", space.config.workers))
    counts = store.listing.counts(space.group)
    for name, help, value in (
        ("daemon_up", "1 if a daemon is able to start runs.", int(health.is_scheduling)),
        ("healthy", "1 if the scheduler has no problem.", int(health.is_healthy)),
        ("runs_waiting_for_worker", "Ready runs that lack only a worker.", health.waiting),
        ("metrics_timestamp_seconds", "When these metrics were made.", space.clock() // SECOND),
        ("jobs", "Active and paused jobs.", counts.jobs),
        ("queue_depth", "Queued runs, whatever they wait for.", counts.queued),
        ("dead_letters", "Failed runs to retry or dismiss.", counts.dead),
    ):
        yield name, "gauge", help, [("", value)]

    faults = {symptom.fault for symptom in health.symptoms}
    problems = [(f'{{kind="{fault}"}}', int(fault in faults)) for fault in Fault]
    yield "problem", "gauge", "1 for each kind of problem that the scheduler has.", problems

    def by_job(values: Iterable[tuple[str, float]]) -> list[Sample]:
        return [(_label(name), value) for name, value in values if redaction.has(name)]

    successes = by_job((name, to_seconds(at)) for name, at in store.alert_states.last_successes())
    yield (
        "job_last_success_timestamp_seconds",
        "gauge",
        "The time of the last success, or 0.",
        successes,
    )
    failing = by_job(store.statistics.failing_jobs())
    yield "job_consecutive_failures", "gauge", "Failed runs in a row, for failing jobs.", failing


def _of_all_groups(space: Workspace, workers: int) -> Iterator[Family]:
    store, totals = space.store, Counter(space.store.statistics.totals())
    runs = [(f'{{status="{status}"}}', totals[f"run.{status}"]) for status in _ENDINGS]
    alerts = [(f'{{result="{result}"}}', totals[f"alert.{result}"]) for result in _ALERT_RESULTS]
    yield "runs_total", "counter", "Attempts that ended, and slots that did not run.", runs
    yield "retries_total", "counter", "Attempts started after a first.", [("", totals["retries"])]
    yield "alerts_total", "counter", "Alerts delivered, or given up.", alerts
    for name, help in (
        ("duration", "How long attempts took."),
        ("lateness", "The delay from due time to start."),
    ):
        yield f"run_{name}_seconds", "histogram", help, _histogram(name, totals)

    for name, help, value in (
        ("workers", "The size of the pool.", workers),
        ("workers_busy", "Workers that have a run.", store.queue.busy_workers()),
        ("alerts_pending", "Alerts in the outbox.", store.statistics.unsent_alerts(0)),
        ("alerts_delayed", "Alerts whose delivery has failed.", store.statistics.unsent_alerts(1)),
    ):
        yield name, "gauge", help, [("", value)]


def _histogram(name: str, totals: Counter[str]) -> list[Sample]:
    counts = list(accumulate(totals[f"{name}.{bucket}"] for bucket in BUCKETS))
    buckets = [(f'_bucket{{le="{le}"}}', n) for le, n in zip(BUCKETS, counts, strict=True)]
    return [*buckets, ("_sum", to_seconds(totals[f"{name}.sum"])), ("_count", counts[-1])]


def _label(name: str) -> str:
    """The label is `job_name`, because Prometheus sets `job` itself."""
    escaped = name.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
    return f'{{job_name="{escaped}"}}'
