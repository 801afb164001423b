"""Ending and stopping runs, with the retries and dead letters that follow. Use a transaction."""

from collections.abc import Callable
from typing import Any

from cronwise.core.jobs.job import Job, State
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import FAILURES, Claim, Outcome, Run, Status
from cronwise.core.model.run_state import UNRESOLVED_STATES, Transition
from cronwise.core.policy.retry import retry_delay, why_no_retry
from cronwise.core.time.durations import to_seconds
from cronwise.core.time.instants import format_instant
from cronwise.engine.runs import breaker
from cronwise.store.queue import Ready
from cronwise.store.store import Store

RunFilter = Callable[[Run], object]


def _any(run: Run) -> bool:
    return True


def add_start_event(
    store: Store, run: Claim | Ready, at: int, waited_for: str | None = None
) -> None:
    lateness = None if run.due_at is None else to_seconds(max(0, at - run.due_at))
    detail = {"attempt": run.attempt, "lateness": lateness, "waited_for": waited_for}
    store.events.add(at, "run.started", run.job_id, run.job, run.id, **detail)


def finish(store: Store, run: Claim | Run, outcome: Outcome, now: int) -> None:
    store.states.finish(run, outcome)
    failed = outcome.status in FAILURES
    attempts = _attempts(store, run) if failed or run.attempt > 1 else []
    earlier = next((each for each in attempts if each.state in UNRESOLVED_STATES), None)
    if earlier:
        store.states.apply(Transition.RESOLVE, earlier.id)
    if failed:
        _after_failure(store, attempts, outcome, now)
        return
    _add_event(store, run, outcome)
    if outcome.status == Status.SUCCEEDED:
        breaker.count_success(store, run, now)
    elif earlier and outcome.started_at is None:
        store.states.apply(Transition.GIVE_UP, earlier.id)
        # A user who cancelled the retry, or asked for it, already knows of the failure.
        if outcome.status == Status.SKIPPED and not attempts[-1].by_hand:
            store.events.add(
                now, "run.given_up", run.job_id, run.job, earlier.id, cause=outcome.cause
            )
            _count_failure(store, run.job_id, now)


def _attempts(store: Store, run: Claim | Run) -> list[Run]:
    stored = store.history.get(run.id)
    return store.history.attempts(stored) if stored else []


def _after_failure(store: Store, attempts: list[Run], outcome: Outcome, now: int) -> None:
    run, job = attempts[-1], store.jobs.get(attempts[-1].job_id)
    # An attempt that was skipped before its flow was resumed uses up no retry.
    tries = run.attempt - sum(each.status not in FAILURES for each in attempts)
    was_killed = run.stop_cause is not None and not run.was_stopped_for(CauseKind.TIMEOUT)
    is_last = run.by_hand or was_killed or not job or job.problem()
    refusal = _why_no_retry(job, run, tries) if job and not is_last else ""
    if job and refusal is None:
        _add_event(store, run, outcome, final=False)
        delay = retry_delay(job.spec, tries, run.id)
        # The delay counts from the failure, unless a wrong clock put that in the future.
        queue_attempt(store, job, run, min(now, outcome.finished_at) + delay, now)
        store.states.apply(Transition.RETRY, run.id)
    else:
        _add_event(store, run, outcome, final=True, no_retry=refusal or None)
        store.states.apply(Transition.GIVE_UP, run.id)
        # A backfill's failures must not open the breaker, and an old slot's say nothing of now.
        if run.origin.backfill_id is None and not store.standing.superseding(run.job_id, run.id):
            _count_failure(store, run.job_id, now)


def _why_no_retry(job: Job, run: Run, tries: int) -> str | None:
    refusal = why_no_retry(job.spec, tries, run.exit_code)
    paused = job.state == State.PAUSED and run.origin.is_scheduled
    if refusal is None and (paused or job.state == State.CANCELLED):
        return f"the job was {job.state}"
    return refusal


def queue_attempt(
    store: Store, job: Job, after: Run, due_at: int, now: int, by: str | None = None
) -> int:
    """Queue the attempt that follows `after`. It starts other jobs only if `after` has a root."""
    run_id = store.queue.add_attempt(job, after, due_at, now, by_hand=by is not None)
    store.events.add(
        now,
        "run.queued",
        job.id,
        job.name,
        run_id,
        attempt=after.attempt + 1,
        retry_at=format_instant(due_at),
        by=by,
    )
    return run_id


def _count_failure(store: Store, job_id: int, now: int) -> None:
    job = store.jobs.get(job_id)
    if job and breaker.count_failure(store, job, now):
        cause = Cause(CauseKind.BREAKER_OPEN)
        drop_queued(store, job, Status.SKIPPED, cause, now, _is_scheduled_first_attempt)


def _is_scheduled_first_attempt(run: Run) -> bool:
    return run.origin.is_scheduled and run.attempt == 1


def _add_event(store: Store, run: Claim | Run, outcome: Outcome, **detail: Any) -> None:
    duration = outcome.duration
    if duration is None and outcome.started_at is not None:
        duration = max(0, outcome.finished_at - outcome.started_at)
    store.events.add(
        outcome.finished_at,
        f"run.{outcome.status}",
        run.job_id,
        run.job,
        run.id,
        cause=outcome.cause,
        duration=None if duration is None else to_seconds(duration),
        exit_code=outcome.exit_code,
        signal=outcome.signal,
        **detail,
    )


def drop_queued(
    store: Store, job: Job, status: Status, cause: Cause, now: int, which: RunFilter = _any
) -> list[Run]:
    dropped = list(filter(which, store.history.newest(job.id, Status.QUEUED)[::-1]))
    for run in dropped:
        # Dropping one run can open the breaker, which drops others.
        if (current := store.history.get(run.id)) and current.status == Status.QUEUED:
            finish(store, run, Outcome(status, now, cause), now)
    return dropped


def stop_running(store: Store, job: Job, cause: Cause, which: RunFilter = _any) -> list[Run]:
    running = list(filter(which, store.history.newest(job.id, Status.RUNNING)))
    for run in running:
        store.states.ask_to_stop(run.id, cause)
    return running


def note_stop(store: Store, runs: list[Run], by: str, now: int) -> None:
    """Record who asked to stop these runs, since one that ends by itself would not show that."""
    for run in runs:
        store.events.add(now, "run.told_to_stop", run.job_id, run.job, run.id, by=by)


def stop_run(store: Store, run_id: int, cause: Cause, now: int) -> None:
    """Cancel a queued run, or store a stop request that a collector forwards to the runner."""
    run = store.history.get(run_id)
    if run and run.status == Status.RUNNING:
        store.states.ask_to_stop(run.id, cause)
    elif run and run.status == Status.QUEUED:
        finish(store, run, Outcome(Status.CANCELLED, now, cause), now)
