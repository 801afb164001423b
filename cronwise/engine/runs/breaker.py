"""The circuit breaker, which limits a job that keeps failing to occasional trial runs.

Call these functions in a transaction.
"""

from cronwise.core.jobs.job import Job
from cronwise.core.model.run import FAILURES, Claim, Run
from cronwise.core.text import counted
from cronwise.core.time.instants import format_instant
from cronwise.store.breakers import BreakerState
from cronwise.store.store import Store


def open_until(store: Store, job: Job) -> int | None:
    """When the next trial run is allowed, or None if the breaker is closed.

    The breaker stays open after this time, until a trial succeeds.
    """
    if not job.option_if_set("break_after"):
        return None
    return store.breakers.get(job.id).open_until


def allows_run(store: Store, job: Job, is_busy: bool, now: int) -> bool:
    """Whether a scheduled run may start. If it is the trial, the breaker's wait begins again."""
    until = open_until(store, job)
    if until is None:
        return True
    # A time more than `break_for` ahead comes from a wrong clock or an older `--break-for`.
    if is_busy or now < until <= now + job.spec.break_for:
        return False
    failures = store.breakers.get(job.id).failures
    store.breakers.save(job.id, BreakerState(failures, now + job.spec.break_for))
    store.events.add(now, "job.breaker_tried", job.id, job.name)
    return True


def count_failure(store: Store, job: Job, now: int) -> bool:
    """Count a run whose last attempt failed, and return whether the breaker is now open."""
    failures, until = store.breakers.get(job.id).failures + 1, None
    if (limit := job.option_if_set("break_after")) and failures >= limit:
        until = now + job.spec.break_for
        if open_until(store, job) is None:
            reason, trial = f"{counted(failures, 'run')} failed in a row", format_instant(until)
            store.events.add(
                now, "job.breaker_opened", job.id, job.name, reason=reason, until=trial
            )
    store.breakers.save(job.id, BreakerState(failures, until))
    return until is not None


def count_success(store: Store, run: Claim | Run, now: int) -> None:
    """Any success closes the breaker. If a newer slot has failed, the job is still failing."""
    if failures := store.breakers.get(run.job_id).failures:
        close(store, run.job_id, run.job, "a run succeeded", now)
        newer = store.standing.superseding(run.job_id, run.id)
        if newer and newer.status in FAILURES:
            store.breakers.save(run.job_id, BreakerState(failures))


def close(
    store: Store, job_id: int, name: str, reason: str, now: int, by: str | None = None
) -> None:
    state = store.breakers.get(job_id)
    if state.failures:
        store.breakers.save(job_id, BreakerState())
    if state.open_until is not None:
        store.events.add(now, "job.breaker_closed", job_id, name, reason=reason, by=by)
