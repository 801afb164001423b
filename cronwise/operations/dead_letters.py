"""Runs whose last attempt failed, which stay on a list until they are retried or dismissed."""

from cronwise.core.errors import BadInput
from cronwise.core.run import FAILURES, Run, Status, Wait
from cronwise.operations.endings import move_on, queue_attempt
from cronwise.operations.states import refuse_if_cancelled
from cronwise.operations.workspace import Workspace


def list_dead(space: Workspace, job: str | None) -> list[Run]:
    return space.store.history.dead(None if job is None else space.job(job).id)


def retry_run(space: Workspace, reference: str) -> Run:
    """One more attempt, under the same run key and the job's definition of today."""
    store = space.store
    with space.change() as now:
        attempts = store.history.attempts(space.run(reference))
        last, job = attempts[-1], space.job(str(attempts[-1].job_id))
        failure = next((run for run in attempts[::-1] if run.status in FAILURES), None)
        if last.status == Status.QUEUED and last.waits_for == Wait.RETRY:
            store.waiting.hurry(last.id, now)
            store.events.add(now, "run.hurried", job.id, job.name, last.id, by=space.actor)
            return last
        if failure is None or last.status in (Status.QUEUED, Status.RUNNING, Status.SUCCEEDED):
            raise BadInput(
                f"there is no failure to retry: the status of run {last.id} is {last.status}. "
                f"`cronwise run {job.name}` starts a new run."
            )
        refuse_if_cancelled(job)
        store.history.set_unresolved(failure.id, "retrying")
        run_id = queue_attempt(store, job, last, now, now, by=space.actor)
        move_on(store, job.id, job.name, now)
        return space.run(str(run_id))


def dismiss_runs(space: Workspace, references: list[str], job: str | None = None) -> list[Run]:
    """With no references, every dead letter, or every one of `job`."""
    with space.change() as now:
        named = dict.fromkeys(_dead_attempt(space, reference) for reference in references)
        runs = list(named) or list_dead(space, job)
        for run in runs:
            space.store.history.set_unresolved(run.id, None)
            space.store.events.add(
                now, "run.dismissed", run.job_id, run.job, run.id, by=space.actor
            )
    return [run._replace(unresolved=None) for run in runs]


def _dead_attempt(space: Workspace, reference: str) -> Run:
    run = space.run(reference)
    for attempt in space.store.history.attempts(run):
        if attempt.unresolved == "dead":
            return attempt
    raise BadInput(f"run {run.id} is not a dead letter. `cronwise dead` lists them.")
