"""The ways in which a run ends, and what follows for its job. Call these in a transaction."""

from cronwise.core.durations import to_seconds
from cronwise.core.job import Job
from cronwise.core.run import Claim, Outcome, Run, Status
from cronwise.store.store import Store


def finish(store: Store, run: Claim | Run, outcome: Outcome) -> None:
    store.queue.finish(run.id, outcome)
    started, finished = outcome.started_at, outcome.finished_at
    store.events.add(
        finished,
        f"run.{outcome.status}",
        run.job_id,
        run.job,
        run.id,
        duration=None if started is None else to_seconds(max(0, finished - started)),
        exit_code=outcome.exit_code,
        signal=outcome.signal,
        reason=outcome.reason,
    )


def note_unmailed(store: Store, run_id: int, trouble: str, now: int) -> None:
    """A journal can be read more than once, so this must be safe to repeat."""
    run, reason = store.history.get(run_id), f"its output was not mailed: {trouble}"
    if run is not None and reason not in (run.reason or ""):
        store.history.set_reason(run.id, f"{run.reason}; {reason}" if run.reason else reason)
        store.events.add(now, "run.not_mailed", run.job_id, run.job, run.id, reason=trouble)


def move_on(store: Store, job_id: int, name: str, now: int) -> None:
    """After a job's runs have changed: let the next one go, or find that the job is done."""
    if not store.queue.release_held(job_id) and store.jobs.end_if_exhausted(job_id):
        store.events.add(now, "job.done", job_id, name)


def drop_queued(store: Store, job: Job, status: Status, reason: str, now: int) -> None:
    for run in reversed(store.history.newest(job.id, Status.QUEUED)):
        finish(store, run, Outcome(status, now, reason))


def stop_running(store: Store, job: Job, reason: str) -> list[Run]:
    """Only notes the wish. A collector passes it on to the runners once it is committed."""
    running = store.history.newest(job.id, Status.RUNNING)
    for run in running:
        store.queue.ask_to_stop(run.id, reason)
    return running
