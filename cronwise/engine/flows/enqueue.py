"""A run of a flow enters its job's line once nothing upstream holds it back."""

from cronwise.core.jobs.job import Job, State
from cronwise.core.model.origins import backfill_of, is_backfill_or_nested, is_scheduled, outer_of
from cronwise.core.model.outputs import Values
from cronwise.core.model.run import Outcome, Run, Status, Trigger
from cronwise.core.policy.overlap import Verdict, most_at_once
from cronwise.engine.flows.graph import Flow, FlowContext, Graph
from cronwise.engine.runs import breaker
from cronwise.engine.runs.admission import apply_overlap_policy, first_wait
from cronwise.engine.runs.transitions import CANCELLED, finish
from cronwise.engine.runs.unrun_slots import PAUSED
from cronwise.store.db.database import StoreUnavailable
from cronwise.store.queue import Line, Request

_OUTSIDE = Line(at_once=1, held=False, waits_for="upstream")


def add_outside_line(context: FlowContext, job: Job, request: Request) -> Run:
    store = context.store
    run = store.history.get(store.queue.add(job, request, _OUTSIDE, context.now, context.now) or 0)
    if run is None:
        raise StoreUnavailable(f"job {job.id} got a run while another was being admitted.")
    return run


def skip(context: FlowContext, run: Run, reason: str) -> None:
    finish(context.store, run, Outcome(Status.SKIPPED, context.now, reason), context.now)


def outer_run(graph: Graph, flow: Flow) -> Run | None:
    """The last attempt of the run that this flow is nested in."""
    if (outer := outer_of(flow.origin)) is None:
        return None
    origin, job_id = outer
    return next(iter(graph.store.history.last_attempts(job_id, origin, flow.slot)), None)


def enter_line(context: FlowContext, job: Job, run: Run, inputs: Values) -> None:
    store, verdict = context.store, _judge(context, job, run)
    if verdict.refusal:
        store.flows.hand_on(run.id, inputs)  # To those that always run.
        skip(context, run, verdict.refusal)
        return
    if outer := outer_run(context, Flow.of(run)):
        inputs = store.flows.inputs(outer.id) if run.root == job.id else inputs
        if (outer.aged_priority or 0) > (run.aged_priority or 0):
            store.queue.raise_priority(run.id, outer.aged_priority or 0)
    line = Line(verdict.at_once, held=True, waits_for=first_wait(job.spec))
    store.flows.enter_line(run.id, line, inputs, context.now)
    store.queue.release_held(job.id, context.now)
    store.flows.note(run.id)


def _judge(context: FlowContext, job: Job, run: Run) -> Verdict:
    store, spec, workers = context.store, job.spec, context.config.workers
    is_guarded = bool(spec.break_after) and is_scheduled(run.origin)
    if job.state == State.CANCELLED:
        return Verdict(CANCELLED)
    is_paused = job.state == State.PAUSED and context.now < (job.paused_until or context.now + 1)
    if is_paused and run.trigger != Trigger.BACKFILL:
        return Verdict(PAUSED)
    is_within = (spec.start or 0) <= run.slot <= (spec.until or run.slot)
    if not is_within and run.trigger == Trigger.UPSTREAM and run.root != job.id:
        return Verdict("the slot is not between the job's --start and --until")
    if is_backfill_or_nested(run.origin):
        if is_guarded and not breaker.lets_through(store, job, False, context.now):
            return Verdict(breaker.OPEN)
        backfill = store.backfills.get(backfill_of(run.origin) or 0)
        return Verdict(at_once=backfill.parallel if backfill else most_at_once(spec, workers))
    trigger = Trigger.UPSTREAM
    if spec.overlap == "queue":
        # Its upstreams have done their work, so it supersedes no retry, and keeps up with a root
        # that catches up on everything.
        root = store.jobs.get(run.root or 0)
        trigger = Trigger.CATCH_UP if root and root.option_if_set("catch_up") == "all" else trigger
        spec = spec.but(catch_up="all")
    load = store.queue.load(job.id)
    return apply_overlap_policy(store, job, spec, trigger, is_guarded, load, workers, context.now)[
        0
    ]
