"""Statistics about runs, from the history that has not been pruned."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import median_low
from typing import Any

from cronwise.core.model.run import FAILURES, Status
from cronwise.core.options.period import ALL_TIME, Period
from cronwise.core.time.durations import to_seconds
from cronwise.engine.workspace import Workspace
from cronwise.store.statistics import Measured

MOST_ROWS = 100_000
_RECENT, _RANKED = 30, 5


def statistics(
    space: Workspace, reference: str | None, period: Period = ALL_TIME
) -> dict[str, Any]:
    """The statistics as JSON. Every attempt counts, so a successful retry hides no failure."""
    job = None if reference is None else space.job(reference)
    rows = list(space.store.statistics.measurements(job.id if job else None, MOST_ROWS, period))
    if job:
        return {"job": job.name} | _summary(rows)
    by_job = defaultdict(list)
    for row in rows:
        by_job[row.job].append(row)
    lengths = {name: _median(row.duration for row in own) for name, own in by_job.items()}
    slowest = Counter({name: length for name, length in lengths.items() if length is not None})
    failing = Counter(row.job for row in rows if row.status in FAILURES)

    def ranked(scores: Counter[str]) -> list[dict[str, Any]]:
        return [{"job": name} | _summary(by_job[name]) for name, _ in scores.most_common(_RANKED)]

    return {
        "job": None,
        **_summary(rows),
        "slowest": ranked(slowest),
        "most_failing": ranked(failing),
    }


def _summary(rows: list[Measured]) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    for row in rows:
        counts[row.status] += row.slots
    failures = sum(counts[status] for status in FAILURES)
    completed = counts[Status.SUCCEEDED] + failures
    durations = [row.duration for row in rows if row.duration is not None]
    return {
        "statuses": dict(counts.most_common()),
        "failures": failures,
        "retries": sum(row.attempt > 1 and row.duration is not None for row in rows),
        "success_rate": counts[Status.SUCCEEDED] / completed if completed else None,
        "duration": _percentiles(durations),
        "recent_durations": [to_seconds(each) for each in durations[:_RECENT][::-1]],
        "lateness": _percentiles(row.lateness for row in rows),
        "cpu_time": _percentiles(row.cpu_time for row in rows),
        "peak_memory": max((row.peak_memory or 0 for row in rows), default=0) or None,
    }


def _percentiles(lengths: Iterable[int | None]) -> dict[str, float] | None:
    """Nearest-rank percentiles, so that each figure is a value that a run really had."""
    known = sorted(each for each in lengths if each is not None)
    ranks = {"p50": 50, "p90": 90, "p99": 99, "max": 100}
    return {
        name: to_seconds(known[math.ceil(len(known) * rank / 100) - 1])
        for name, rank in ranks.items()
        if known
    } or None


def _median(lengths: Iterable[int | None]) -> int | None:
    known = [each for each in lengths if each is not None]
    return median_low(known) if known else None
