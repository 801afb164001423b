"""The ways in which a run ends, and what follows for its job. Call these in a transaction."""

from collections.abc import Callable

from cronwise.core.jobs.job import Job, State
from cronwise.core.model.origins import backfill_of, is_scheduled
from cronwise.core.model.run import FAILURES, Claim, Outcome, Run, Status, Wait
from cronwise.core.policy.retry import retry_delay, why_no_retry
from cronwise.core.time.durations import to_seconds
from cronwise.core.time.instants import format_instant
from cronwise.engine.runs import breaker
from cronwise.store.store import Store

CANCELLED = "the job was cancelled"
PAST_TIMEOUT = "it ran past its timeout"

Which = Callable[[Run], object]


def _any(run: Run) -> bool:
    return True


def finish_claim(store: Store, claim: Claim, outcome: Outcome, now: int) -> None:
    if claim.is_plain and outcome.status == Status.SUCCEEDED:  # Most runs, which workers wait on.
        store.queue.finish(claim.id, outcome)
        _announce(store, claim, outcome)
    else:
        finish(store, claim, outcome, now)
        move_on(store, claim.job_id, claim.job, now)


def finish(store: Store, run: Claim | Run, outcome: Outcome, now: int) -> None:
    store.queue.finish(run.id, outcome)
    store.flows.note(run.id)
    failed = outcome.status in FAILURES
    attempts = _attempts(store, run) if failed or run.attempt > 1 else []
    earlier = next((each for each in attempts if each.unresolved), None)
    if earlier:
        store.history.set_unresolved(earlier.id, None)
    if failed:
        _after_failure(store, attempts, outcome, now)
        return
    _announce(store, run, outcome)
    if outcome.status == Status.SUCCEEDED:
        breaker.close(store, run.job_id, run.job, "a run succeeded", now)
    elif earlier and outcome.started_at is None:
        store.history.set_unresolved(earlier.id, "dead")
        # Someone who cancels a retry knows of the failure, as does someone who asked for it.
        if outcome.status == Status.SKIPPED and not attempts[-1].by_hand:
            reason = f"its retry was skipped: {outcome.reason}"
            store.events.add(now, "run.given_up", run.job_id, run.job, earlier.id, reason=reason)
            _count_failure(store, run.job_id, now)


def _attempts(store: Store, run: Claim | Run) -> list[Run]:
    stored = store.history.get(run.id)
    return store.history.attempts(stored) if stored else []


def _after_failure(store: Store, attempts: list[Run], outcome: Outcome, now: int) -> None:
    run, job = attempts[-1], store.jobs.get(attempts[-1].job_id)
    # An attempt that was skipped before its flow was resumed uses up no retry.
    tries = run.attempt - sum(each.status not in FAILURES for each in attempts)
    is_last = run.by_hand or run.stop_reason not in (None, PAST_TIMEOUT)
    refusal = "" if is_last or not job or job.problem() else _no_retry(job, run, tries)
    if job and refusal is None:
        _announce(store, run, outcome, final=False)
        delay = retry_delay(job.spec, tries, run.id)
        # From the failure, even if it is seen late, but never from a wrong clock's future.
        queue_attempt(store, job, run, min(now, outcome.finished_at) + delay, now)
        store.history.set_unresolved(run.id, "retrying")
    else:
        _announce(store, run, outcome, final=True, no_retry=refusal or None)
        store.history.set_unresolved(run.id, "dead")
        if backfill_of(run.origin) is None:  # Old slots must not stop those that are on time.
            _count_failure(store, run.job_id, now)


def _no_retry(job: Job, run: Run, tries: int) -> str | None:
    refusal = why_no_retry(job.spec, tries, run.exit_code)
    paused = job.state == State.PAUSED and is_scheduled(run.origin)
    if refusal is None and (paused or job.state == State.CANCELLED):
        return f"the job was {job.state}"
    return refusal


def queue_attempt(
    store: Store, job: Job, after: Run, due_at: int, now: int, by: str | None = None
) -> int:
    """It starts other jobs if `after` has a root."""
    run_id = store.queue.add_attempt(job, after, due_at, now, by_hand=by is not None)
    detail = {"attempt": after.attempt + 1, "retry_at": format_instant(due_at), "by": by}
    store.events.add(now, "run.queued", job.id, job.name, run_id, **detail)
    return run_id


def _count_failure(store: Store, job_id: int, now: int) -> None:
    job = store.jobs.get(job_id)
    if job and breaker.count_failure(store, job, now):
        for run in reversed(store.history.newest(job.id, Status.QUEUED)):
            if is_scheduled(run.origin) and run.attempt == 1:
                finish(store, run, Outcome(Status.SKIPPED, now, breaker.OPEN), now)


def _announce(store: Store, run: Claim | Run, outcome: Outcome, **detail: object) -> None:
    duration = outcome.duration
    if duration is None and outcome.started_at is not None:
        duration = max(0, outcome.finished_at - outcome.started_at)
    store.events.add(
        outcome.finished_at,
        f"run.{outcome.status}",
        run.job_id,
        run.job,
        run.id,
        duration=None if duration is None else to_seconds(duration),
        exit_code=outcome.exit_code,
        signal=outcome.signal,
        reason=outcome.reason,
        **detail,
    )


def note_unmailed(store: Store, run_id: int, trouble: str, now: int) -> None:
    """A journal can be read more than once, so this must be safe to repeat."""
    run, reason = store.history.get(run_id), f"its output was not mailed: {trouble}"
    if run is not None and reason not in (run.reason or ""):
        store.history.set_reason(run.id, f"{run.reason}; {reason}" if run.reason else reason)
        store.events.add(now, "run.not_mailed", run.job_id, run.job, run.id, reason=trouble)


def move_on(store: Store, job_id: int, name: str, now: int) -> None:
    """After a job's runs have changed: let the next one go, or find that the job is done."""
    if not store.queue.release_held(job_id, now) and store.jobs.end_if_exhausted(job_id):
        store.events.add(now, "job.done", job_id, name)


def drop_queued(
    store: Store, job: Job, status: Status, reason: str, now: int, which: Which = _any
) -> list[Run]:
    dropped = list(filter(which, store.history.newest(job.id, Status.QUEUED)[::-1]))
    for run in dropped:
        # Giving one up can open the breaker, which drops others.
        if (current := store.history.get(run.id)) and current.status == Status.QUEUED:
            finish(store, run, Outcome(status, now, reason), now)
    return dropped


def stop_running(store: Store, job: Job, reason: str, now: int, which: Which = _any) -> list[Run]:
    running = list(filter(which, store.history.newest(job.id, Status.RUNNING)))
    for run in running:
        stop_run(store, run.id, reason, now)
    return running


def note_stop(store: Store, runs: list[Run], by: str, now: int) -> None:
    """A run may still end by itself, and its ending would then name no one."""
    for run in runs:
        store.events.add(now, "run.told_to_stop", run.job_id, run.job, run.id, by=by)


def stop_run(store: Store, run_id: int, reason: str, now: int) -> None:
    """Of a process, it only notes the request. A collector passes that on once it is committed."""
    run = store.history.get(run_id)
    if run and run.status == Status.RUNNING:
        store.queue.ask_to_stop(run.id, reason)
        if run.waits_for == Wait.FLOW:
            store.flows.note(run.id)
    elif run and run.status == Status.QUEUED:
        finish(store, run, Outcome(Status.CANCELLED, now, reason), now)
        move_on(store, run.job_id, run.job, now)
