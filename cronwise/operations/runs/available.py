"""Which requests about a job or a run would have an effect now, so that a page offers only those.

These only read, and do not consider the caller's role.
"""

from typing import NamedTuple

from cronwise.core.jobs.job import LIVE, Job, State
from cronwise.core.model.graph import EDGES
from cronwise.core.model.run import FAILURES, Run, Status, Trigger
from cronwise.core.model.waits import Wait
from cronwise.core.policy.overlap import judge
from cronwise.engine.flows.graph import Graph
from cronwise.engine.runs import breaker
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import may_start_flows
from cronwise.operations.runs.dead_letters import can_resume_flow, outermost_ended, root_of
from cronwise.operations.runs.instances import Instances, can_run
from cronwise.operations.runs.manual_runs import runs_to_kill


class JobActions(NamedTuple):
    run: bool
    has_flow: bool  # Other jobs follow it, and the caller may start them.
    pause: bool
    resume: bool
    cancel: bool
    to_kill: list[Run]
    stopping: list[Run]  # Those that were told to stop, and have yet to end.


class RunActions(NamedTuple):
    retry: bool
    has_flow: bool  # Other jobs follow it, and the caller may start them.
    resume_flow: bool
    dismiss: bool


def job_actions(space: Workspace, job: Job) -> JobActions:
    store, is_readable = space.store, not job.problem()
    unfinished = store.history.unfinished_of(job.id)
    return JobActions(
        run=can_run(job) and not _would_be_skipped(space, job),
        has_flow=can_run_flow(space, job),
        pause=is_readable and job.state == State.ACTIVE,
        resume=is_readable and _can_resume(space, job),
        cancel=job.state in LIVE,
        to_kill=runs_to_kill(unfinished),
        stopping=[run for run in unfinished if run.stop_cause],
    )


def can_run_flow(space: Workspace, job: Job) -> bool:
    return bool(space.store.links.to(job.name, EDGES)) and may_start_flows(space, job.id)


def _would_be_skipped(space: Workspace, job: Job) -> bool:
    load = space.store.queue.load(job.id)
    if job.spec.catch_up != "all":  # The new run would take the place of those that wait.
        load = load._replace(queued=load.queued - load.waiting, waiting=0)
    workers = (space.daemon() or {}).get("workers", space.config.workers) or 1
    return judge(job.spec, Trigger.MANUAL, load, workers).refusal is not None


def _can_resume(space: Workspace, job: Job) -> bool:
    if job.state == State.ACTIVE:
        return breaker.open_until(space.store, job) is not None
    return job.state != State.DONE and (space.deployment.is_local or not job.spec.at_boot)


def run_actions(space: Workspace, run: Run) -> RunActions:
    attempts = space.store.history.attempts(run)
    retry, has_flow, resume_flow = _can_retry(space, attempts), can_resume_flow(space, run), False
    if has_flow:
        outer = space.store.history.attempts(outermost_ended(Graph(space.store), run))
        has_flow = may_start_flows(space, root_of(outer))
        resume_flow = has_flow and (_can_retry(space, outer) or _left_undone(space, outer[-1]))
    return RunActions(retry, has_flow, resume_flow, any(each.is_dead_letter for each in attempts))


def _can_retry(space: Workspace, attempts: list[Run]) -> bool:
    last = attempts[-1]
    if last.finished_at is None:  # Retrying cuts its delay short.
        return last.wait == Wait.RETRY and (last.due_at or 0) > space.clock()
    job = space.store.jobs.get(last.job_id)
    has_failed = last.status != Status.SUCCEEDED and any(a.status in FAILURES for a in attempts)
    return has_failed and job is not None and can_run(job)


def _left_undone(space: Workspace, last: Run) -> bool:
    """Whether it was retried alone, and the jobs after it are still skipped."""
    was_retried = last.status == Status.SUCCEEDED and last.by_hand
    if not (was_retried and (job := space.store.jobs.get(last.job_id)) and can_run(job)):
        return False
    resume = Instances(space, job).of_run(last).resume
    return resume is not None and resume.run_id == last.id
