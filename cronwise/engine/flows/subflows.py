"""`--flow` runs, which have no process and count as running until their inner flow ends."""

from cronwise.core.jobs.job import Job
from cronwise.core.jobs.spec import INHERIT, JobSpec
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import Outcome, Run, Status, Trigger
from cronwise.core.policy.priority import priority_of
from cronwise.engine.flows.control import halt, is_unsuccessful, results, resume, verdict
from cronwise.engine.flows.enqueue import add_join
from cronwise.engine.flows.graph import Flow, FlowContext, Graph
from cronwise.engine.flows.joins import passed_on, review
from cronwise.engine.runs.transitions import finish
from cronwise.store.queue import Request
from cronwise.store.values import encode_values


def inner_flow(outer: Run) -> Flow:
    """The flow inside a run. All attempts share it, so a retry resumes from what failed."""
    return Flow(outer.origin.nested(outer.job_id), outer.slot)


def inner_members(graph: Graph, outer: Run) -> list[Job]:
    """The jobs of the inner flow, root first.

    The root is the one named in the run's revision or, if that name is gone, in the current one.
    """
    job = graph.job(outer.job)
    for version in (graph.store.jobs.as_of(job, outer.revision), job) if job else ():
        if (root := version.option_if_set("flow")) and graph.job(root):
            return graph.members(root)
    return []


def start_or_stop_subflow(context: FlowContext, outer: Run) -> None:
    """Start the inner flow of a run that just started, or stop it if the run was asked to stop."""
    members, flow = inner_members(context, outer), inner_flow(outer)
    if outer.stop_cause:
        halt(context, members, flow, outer.as_cause(CauseKind.OUTER_RUN_STOPPED), kill=True)
    elif members and context.is_readable(members[0].name):
        _begin(context, outer, members)


def _begin(context: FlowContext, outer: Run, members: list[Job]) -> None:
    root, flow = members[0], inner_flow(outer)
    # Defaults are not stored, so an explicit `medium` counts as no choice.
    spec = root.spec.but(priority=INHERIT) if root.spec.priority == JobSpec.priority else root.spec
    priority = priority_of(spec, flow.origin, outer.aged_priority)
    if earlier := results(context, members, flow):
        like = earlier[0]._replace(root=root.id, root_priority=priority, variables=outer.variables)
        unsuccessful = [run for run in earlier if is_unsuccessful(run)]
        retried_alone = [run.job for run in earlier if run.by_hand and run.root is None]
        resume(context, like, unsuccessful, retried_alone)
    else:
        request = Request(*flow, Trigger.UPSTREAM, root.id, priority, outer.trace)
        review(context, add_join(context, root, request._replace(variables=outer.variables)))


def end_subflow(context: FlowContext, outer: Run) -> None:
    """Finish a `--flow` run. Call this once every run in its inner flow has finished."""
    now = context.now
    runs = results(context, inner_members(context, outer), inner_flow(outer))
    outcome = verdict(runs, now)
    if outer.stop_cause:
        status = Status.TIMED_OUT if outer.was_stopped_for(CauseKind.TIMEOUT) else Status.CANCELLED
        outcome = Outcome(status, now, outer.stop_cause)
    elif not runs:
        outcome = Outcome(Status.FAILED, now, Cause(CauseKind.ROOT_GONE))
    outcome = outcome._replace(
        started_at=outer.started_at,
        duration=max(0, now - (outer.started_at or now)),
        outputs=encode_values(passed_on(context, runs)),
    )
    finish(context.store, outer, outcome, now)
