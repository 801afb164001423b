"""A run of a flow begins as a join, and enters its job's queue once its upstreams allow."""

from cronwise.core.jobs.job import Job, State
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.outputs import Values
from cronwise.core.model.run import Outcome, Run, Status, Trigger
from cronwise.core.model.run_state import RunState
from cronwise.core.model.waits import next_wait
from cronwise.core.policy.overlap import Verdict
from cronwise.engine.flows.graph import Flow, FlowContext, Graph
from cronwise.engine.flows.withdrawal import why_withdrawn
from cronwise.engine.runs import breaker
from cronwise.engine.runs.admission import apply_overlap_policy
from cronwise.engine.runs.release import backfill_or_nested_limit
from cronwise.engine.runs.transitions import finish
from cronwise.store.db.database import StoreUnavailable
from cronwise.store.queue import Placement, Request


def add_join(context: FlowContext, job: Job, request: Request) -> Run:
    store, now = context.store, context.now
    run_id = store.queue.add(job, request, Placement(RunState.JOINING), now, now)
    if (run := store.history.get(run_id or 0)) is None:
        raise StoreUnavailable(f"job {job.id} got a run while another was being admitted.")
    return run


def is_still_joining(context: FlowContext, run: Run) -> bool:
    """Ending one run can open a breaker and so end others, which makes a `Run` in hand stale."""
    return context.store.states.of(run.id) == RunState.JOINING


def skip(context: FlowContext, join: Run, cause: Cause) -> None:
    if is_still_joining(context, join):
        finish(context.store, join, Outcome(Status.SKIPPED, context.now, cause), context.now)


def outer_run(graph: Graph, flow: Flow) -> Run | None:
    """The last attempt of the run that this flow is nested in."""
    if (outer := flow.origin.outer) is None:
        return None
    origin, job_id = outer
    return next(iter(graph.store.history.last_attempts(job_id, origin, flow.slot)), None)


def enqueue_join(context: FlowContext, job: Job, run: Run, inputs: Values) -> None:
    store, verdict = context.store, _judge(context, job, run)
    if verdict.refusal:
        store.flows.set_inputs(run.id, inputs)  # Downstream jobs that always run need these.
        skip(context, run, verdict.refusal)
        return
    if not is_still_joining(context, run):
        return
    if outer := outer_run(context, Flow.of(run)):
        inputs = store.flows.inputs(outer.id) if run.root == job.id else inputs
        if (outer.aged_priority or 0) > (run.aged_priority or 0):
            store.queue.raise_priority(run.id, outer.aged_priority or 0)
    store.flows.enqueue(run, verdict.at_once, next_wait(job.spec), inputs, context.now)


def _judge(context: FlowContext, job: Job, run: Run) -> Verdict:
    store, spec, workers, now = context.store, job.spec, context.config.workers, context.now
    has_breaker = bool(spec.break_after) and run.origin.is_scheduled
    if job.state == State.CANCELLED:
        return Verdict(Cause(CauseKind.CANCELLED))
    is_paused = job.state == State.PAUSED and now < (job.paused_until or now + 1)
    if is_paused and run.trigger != Trigger.BACKFILL:
        return Verdict(Cause(CauseKind.PAUSED))
    is_within = (spec.start or 0) <= run.slot <= (spec.until or run.slot)
    if not is_within and run.trigger == Trigger.UPSTREAM and run.root != job.id:
        return Verdict(Cause(CauseKind.OUTSIDE_BOUNDS))
    if run.origin.is_backfill_or_nested:
        if has_breaker and not breaker.allows_run(store, job, False, now):
            return Verdict(Cause(CauseKind.BREAKER_OPEN))
        if cause := why_withdrawn(store.deferred.all(), run):
            return Verdict(cause)
        return Verdict(at_once=backfill_or_nested_limit(store, spec, run.origin, workers))
    trigger = Trigger.UPSTREAM
    if spec.overlap == "queue":
        # Its upstreams have done their work, so this run supersedes no retry. It also
        # keeps up with a root that catches up on every slot.
        root = store.jobs.get(run.root or 0)
        trigger = Trigger.CATCH_UP if root and root.option_if_set("catch_up") == "all" else trigger
        spec = spec.but(catch_up="all")
    load = store.queue.load(job.id)
    return apply_overlap_policy(store, job, spec, trigger, has_breaker, load, workers, now)[0]
