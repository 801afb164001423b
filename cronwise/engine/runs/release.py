"""Letting held runs go on, in the order in which they were queued.

A run's limit is worked out when its turn comes. The limit that it was queued under may be out of
date, because the job was edited or its catch-up has ended.
"""

from functools import cache

from cronwise.core.errors import BrokenJob
from cronwise.core.jobs.job import Job
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.origin import Origin
from cronwise.core.policy.overlap import is_catching_up, max_concurrent_runs
from cronwise.store.store import Store


def release_held(store: Store, job_id: int, workers: int, now: int) -> bool:
    """Return whether any run was released."""

    @cache
    def limit(origin: Origin) -> int:
        job = store.jobs.get(job_id)
        try:
            return _limit(store, job, origin, workers) if job else 1
        except BrokenJob:
            return 1

    return store.queue.release_held(job_id, limit, now)


def _limit(store: Store, job: Job, origin: Origin, workers: int) -> int:
    """A held run goes on when fewer than this many earlier runs are unfinished."""
    if origin.is_backfill_or_nested:
        return backfill_or_nested_limit(store, job.spec, origin, workers)
    most = max_concurrent_runs(job.spec, workers)
    return 1 if most > 1 and is_catching_up(job.spec, store.queue.load(job.id)) else most


def backfill_or_nested_limit(store: Store, spec: JobSpec, origin: Origin, workers: int) -> int:
    """It is never below the limit of regular runs, which could otherwise keep these waiting.

    A backfill keeps to a lower `--parallel` by the number of slots that it begins.
    """
    parallel = store.backfills.parallel(origin.backfill_id or 0)
    return max(parallel or 1, max_concurrent_runs(spec, workers))
