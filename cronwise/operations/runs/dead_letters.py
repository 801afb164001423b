"""Runs whose last attempt failed, which stay on a list until they are retried or dismissed."""

from cronwise.core.audience import worded
from cronwise.core.errors import BadInput
from cronwise.core.model.cause import CauseKind
from cronwise.core.model.graph import EDGES
from cronwise.core.model.run import FAILURES, UNFINISHED, Run, Status
from cronwise.core.model.run_state import RunState, Transition
from cronwise.core.model.waits import Wait
from cronwise.engine.flows.control import is_unsuccessful, results, resume
from cronwise.engine.flows.enqueue import outer_run
from cronwise.engine.flows.graph import Flow, FlowContext, Graph
from cronwise.engine.runs.transitions import queue_attempt
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import refuse_to_start_others
from cronwise.operations.jobs.lifecycle import refuse_if_cancelled

_DISMISSED_PER_STEP = 500


def list_dead(space: Workspace, job: str | None) -> list[Run]:
    return space.store.history.dead(None if job is None else space.job(job).id)


def can_resume_flow(space: Workspace, run: Run) -> bool:
    """Whether retrying it with `downstream` could run more."""
    has_root = any(attempt.root for attempt in space.store.history.attempts(run))
    return has_root and bool(space.store.links.to(run.job, EDGES))


def outermost_ended(graph: Graph, run: Run) -> Run:
    """An inner flow goes on only as part of the run that it is nested in."""
    while (outer := outer_run(graph, Flow.of(run))) and outer.finished_at:
        run = outer
    return run


def root_of(attempts: list[Run]) -> int:
    """The job that their flow began with. An attempt that was retried alone does not name it."""
    return next((each.root for each in attempts[::-1] if each.root), attempts[-1].job_id)


def retry_run(space: Workspace, reference: str, downstream: bool = False) -> Run:
    """Queue one more attempt, with the same run key and the job's current definition.

    With `downstream`, the jobs that were skipped because of it get one too.
    """
    store = space.store
    with space.change() as now:
        context, run = FlowContext(store, space.config, now), space.run(reference)
        attempts = store.history.attempts(outermost_ended(context, run) if downstream else run)
        root = root_of(attempts)
        if downstream:
            refuse_to_start_others(space, root)
        last, job = attempts[-1], space.job(str(attempts[-1].job_id))
        failure = next((run for run in attempts[::-1] if run.status in FAILURES), None)
        if last.status == Status.QUEUED and last.waits_for == Wait.RETRY:
            store.waiting.hurry(last.id, now)
            store.events.add(now, "run.hurried", job.id, job.name, last.id, by=space.actor)
            return last
        last, resumed = last._replace(root=root if downstream else None), []
        if failure and last.status not in (*UNFINISHED, Status.SUCCEEDED):
            refuse_if_cancelled(job)
            store.states.apply(Transition.RETRY, failure.id)
            resumed.append(queue_attempt(store, job, last, now, now, by=space.actor))
        if downstream and last.status not in UNFINISHED:
            refuse_if_cancelled(job)
            resumed += _resume_flow(space, context, last, is_under_way=bool(resumed))
        if not resumed:
            raise BadInput(
                f"there is no failure to retry: the status of run {last.id} is {last.status}.",
                _advice(space, context, last._replace(root=root)),
            )
    return space.run(str(resumed[0]))


def _advice(space: Workspace, context: FlowContext, last: Run) -> str:
    for run in _whole_flow(context, last):
        if run.status in FAILURES and space.sees(run.job_id):
            way = worded(f"`cronwise retry {run.id} --downstream`", f"resume it from run {run.id}")
            return f"In its flow, {run.job} failed: {way}."
    return worded(f"`cronwise run {last.job}` starts a new run.")


def _whole_flow(context: FlowContext, run: Run) -> list[Run]:
    root = context.store.jobs.get(run.root or 0)
    return results(context, context.members(root.name), Flow.of(run)) if root else []


def _resume_flow(
    space: Workspace, context: FlowContext, last: Run, is_under_way: bool
) -> list[int]:
    is_one_run = last.trace and last.slots == 1  # A pause extends the row that it dropped.
    again = [last] if not is_under_way and is_unsuccessful(last) and is_one_run else []
    again += [
        run
        for run in _whole_flow(context, last)
        if run.status == Status.CANCELLED
        and (cause := run.stop_cause or run.cause)
        and cause.kind == CauseKind.FAIL_FAST
    ]
    # After a success, only a retry by hand can have left something undone.
    was_retried_alone = last.status == Status.SUCCEEDED and last.by_hand
    attempts = resume(context, last, again, [last.job] if is_under_way or was_retried_alone else [])
    for run in attempts[:1]:
        space.store.events.add(
            context.now, "run.resumed", run.job_id, run.job, run.id, by=space.actor
        )
    return [run.id for run in attempts]


def dismiss_runs(space: Workspace, references: list[str], job: str | None = None) -> list[Run]:
    """Dismiss the named dead letters or, if none are named, all of them or all of `job`'s."""
    named = dict.fromkeys(_dead_attempt(space, reference) for reference in references)
    runs, store, done = list(named) or list_dead(space, job), space.store, 0

    def step(now: int) -> bool:
        nonlocal done
        current = store.history.these(run.id for run in runs[done : done + _DISMISSED_PER_STEP])
        still_dead = [run for run in reversed(current) if run.is_dead_letter]
        store.states.apply(Transition.RESOLVE, *(run.id for run in still_dead))
        for run in still_dead:
            store.events.add(now, "run.dismissed", run.job_id, run.job, run.id, by=space.actor)
        done += _DISMISSED_PER_STEP
        return done < len(runs)

    space.in_steps(step)
    return [run._replace(state=RunState.FINISHED) for run in runs]


def _dead_attempt(space: Workspace, reference: str) -> Run:
    run = space.run(reference)
    for attempt in space.store.history.attempts(run):
        if attempt.is_dead_letter:
            return attempt
    raise BadInput(f"run {run.id} is not a dead letter.", worded("`cronwise dead` lists them."))
