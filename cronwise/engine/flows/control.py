"""A flow as a whole: stopping and resuming it, and how it ended."""

from cronwise.core.jobs.job import Job
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.graph import LinkKind, reachable, split_edge
from cronwise.core.model.run import FAILURES, Outcome, Run, Status, Trigger
from cronwise.core.model.run_state import Transition
from cronwise.engine.flows.enqueue import add_join
from cronwise.engine.flows.graph import Flow, FlowContext, Graph, is_skipped_by_edge
from cronwise.engine.flows.joins import is_join, leave_out, review
from cronwise.engine.runs.transitions import stop_run
from cronwise.store.queue import Request

_WORST_FIRST = (
    (Status.FAILED, FAILURES),
    (Status.CANCELLED, (Status.CANCELLED,)),
    (Status.SKIPPED, (Status.SKIPPED, Status.MISSED)),
)


def results(graph: Graph, members: list[Job], flow: Flow) -> list[Run]:
    """The result of each member that has a row in this flow, oldest first."""
    return sorted(filter(None, (graph.result(job, flow) for job in members)))


def verdict(runs: list[Run], now: int) -> Outcome:
    """The outcome of a flow. A job that was skipped for an unmet edge does not count against it."""
    unsuccessful = list(filter(is_unsuccessful, runs))
    for status, statuses in _WORST_FIRST:
        for run in (each for each in unsuccessful if each.status in statuses):
            cause = run.as_cause(CauseKind.INNER_RUN_ENDED)
            return Outcome(status, now, cause, exit_code=run.exit_code or None)
    return Outcome(Status.SUCCEEDED, now, exit_code=0)


def is_unsuccessful(run: Run) -> bool:
    is_by_edge = is_skipped_by_edge(run)
    return run.finished_at is not None and run.status != Status.SUCCEEDED and not is_by_edge


def halt(context: FlowContext, members: list[Job], flow: Flow, cause: Cause, kill: bool) -> None:
    """Stop a flow. Every job gets a row, so runs that end later cannot start any of them."""
    store = context.store
    for job in members:
        if not store.history.has_row(job.id, *flow):
            run_id = leave_out(context, job, flow, Status.SKIPPED, cause)
            store.changes.runs.pop(run_id or 0, None)  # The jobs after it get their rows here too.
    for run in store.flows.unfinished(*flow):
        if kill or run.status == Status.QUEUED:
            stop_run(store, run.id, cause, context.now)


def fail_fast(context: FlowContext, failed: Run) -> None:
    """Stop the flow's other runs after a failure.

    Jobs that run on failure, or always, are left alone because they handle the failure.
    """
    for run in context.store.flows.unfinished(*Flow.of(failed)):
        job = context.job(run.job)
        edges = job.spec.after if job and context.is_readable(run.job) else []
        is_spared = is_join(run) or any(split_edge(edge)[1] != LinkKind.SUCCESS for edge in edges)
        if run.root == failed.root and not is_spared:
            stop_run(context.store, run.id, failed.as_cause(CauseKind.FAIL_FAST), context.now)


def resume(context: FlowContext, like: Run, again: list[Run], under_way: list[str]) -> list[Run]:
    """Queue a new attempt of each run in `again`, in the flow of `like`.

    Jobs that were skipped or cancelled downstream of those runs, or of the jobs named in
    `under_way`, get a new attempt too.
    """
    store, flow = context.store, Flow.of(like)
    reopened = {run.job: run for run in again}

    def skipped_after(name: str) -> list[str]:
        rows = (context.result(job, flow) for job, _ in context.downstream(name))
        ended = (row for row in rows if row and row.slot == flow.slot == row.last_slot)
        found = {row.job: row for row in ended if row.status in (Status.SKIPPED, Status.CANCELLED)}
        reopened.update(found)
        return list(found)

    reachable([*reopened, *under_way], skipped_after)
    attempts = []
    for row in reopened.values():
        if (stored := store.history.get(row.id)) and stored.status == Status.SUCCEEDED:
            store.states.forget_stop(row.id)  # It only counted as cancelled.
        elif (job := context.job(row.job)) and context.is_readable(row.job):
            if row.status in FAILURES:
                store.states.apply(Transition.RETRY, row.id)
            trigger = Trigger(row.trigger)
            number = store.history.last_attempts(job.id, *flow)[0].attempt + 1
            root, trace = row.root or like.root, row.trace or like.trace
            request = Request(
                *flow, trigger, root, like.root_priority, trace, number, like.variables
            )
            attempts.append(add_join(context, job, request))
    for attempt in attempts:  # Review them last, so that each sees the others as unfinished.
        review(context, attempt)
    return attempts
