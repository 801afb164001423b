"""A `--flow` run. It has no process: it is running for as long as the flow in it is."""

from cronwise.core.jobs.job import Job
from cronwise.core.jobs.spec import INHERIT, JobSpec
from cronwise.core.model.origins import inner_origin
from cronwise.core.model.run import Outcome, Run, Status, Trigger
from cronwise.core.policy.priority import priority_of
from cronwise.engine.flows.control import halt, is_unsuccessful, results, resume, verdict
from cronwise.engine.flows.enqueue import add_outside_line
from cronwise.engine.flows.graph import Flow, FlowContext, Graph
from cronwise.engine.flows.joins import passed_on, review
from cronwise.engine.runs.transitions import PAST_TIMEOUT, finish, move_on
from cronwise.store.flows import encode_values
from cronwise.store.queue import Request


def inner_flow(outer: Run) -> Flow:
    """The same for every attempt, so that a retry goes on from what failed."""
    return Flow(inner_origin(outer.origin, outer.job_id), outer.slot)


def inner_members(graph: Graph, outer: Run) -> list[Job]:
    """The root comes first. Its name is that of the run's revision, unless it has been renamed."""
    job = graph.job(outer.job)
    for version in (graph.store.jobs.as_of(job, outer.revision), job) if job else ():
        if (root := version.option_if_set("flow")) and graph.job(root):
            return graph.members(root)
    return []


def start_or_stop_subflow(context: FlowContext, outer: Run) -> None:
    """It has just started, or has been asked to stop."""
    members, flow = inner_members(context, outer), inner_flow(outer)
    if outer.stop_reason:
        reason = f"run {outer.id} of {outer.job}, which it is part of, was stopped"
        halt(context, members, flow, reason, kill=True)
    elif members and context.is_readable(members[0].name):
        _begin(context, outer, members)


def _begin(context: FlowContext, outer: Run, members: list[Job]) -> None:
    root, flow = members[0], inner_flow(outer)
    # A root cannot tell `medium` from saying nothing.
    spec = root.spec.but(priority=INHERIT) if root.spec.priority == JobSpec.priority else root.spec
    priority = priority_of(spec, flow.origin, outer.aged_priority)
    if earlier := results(context, members, flow):
        like = earlier[0]._replace(root=root.id, root_priority=priority)
        setbacks = [run for run in earlier if is_unsuccessful(run)]
        mended = [run.job for run in earlier if run.by_hand and run.root is None]
        resume(context, like, setbacks, mended)
    else:
        request = Request(*flow, Trigger.UPSTREAM, root.id, priority, outer.trace)
        review(context, add_outside_line(context, root, request))


def end_subflow(context: FlowContext, outer: Run) -> None:
    """Nothing in it is unfinished."""
    now = context.now
    runs = results(context, inner_members(context, outer), inner_flow(outer))
    outcome = verdict(runs, now)
    if outer.stop_reason:
        status = Status.TIMED_OUT if outer.stop_reason == PAST_TIMEOUT else Status.CANCELLED
        outcome = Outcome(status, now, outer.stop_reason)
    elif not runs:
        outcome = Outcome(Status.FAILED, now, "the root of its flow is gone, or cannot be read")
    outcome = outcome._replace(
        started_at=outer.started_at,
        duration=max(0, now - (outer.started_at or now)),
        outputs=encode_values(passed_on(context, runs)),
    )
    finish(context.store, outer, outcome, now)
    move_on(context.store, outer.job_id, outer.job, now)
