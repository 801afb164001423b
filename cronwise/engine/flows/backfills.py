"""Advancing a backfill. As each of its slots ends, the next is admitted, so nothing polls."""

from itertools import islice

from cronwise.core.errors import BadInput
from cronwise.core.jobs.backfill import Backfill, Progress
from cronwise.core.jobs.job import Job, State
from cronwise.core.model.cause import Cause
from cronwise.core.model.origin import Origin
from cronwise.core.model.run import Run, Status, Trigger
from cronwise.core.model.run_state import Transition
from cronwise.engine.flows.control import halt, results, verdict
from cronwise.engine.flows.enqueue import add_join
from cronwise.engine.flows.graph import Flow, FlowContext
from cronwise.engine.flows.joins import review
from cronwise.engine.flows.subflows import inner_flow, inner_members
from cronwise.store.queue import Request


def advance(context: FlowContext, backfill: Backfill, ended_slots: list[int]) -> None:
    store, origin = context.store, Origin.backfill(backfill.id)
    job = store.jobs.get(backfill.job_id)
    if job is None or backfill.finished_at is not None:
        return
    for slot in set(ended_slots).intersection(backfill.open_slots):
        runs = results(context, _members(context, backfill, job), Flow(origin, slot))
        status = verdict(runs, context.now).status
        backfill.succeeded += status == Status.SUCCEEDED
        backfill.failed += status == Status.FAILED
        backfill.skipped += status not in (Status.SUCCEEDED, Status.FAILED)
        backfill.open_slots.remove(slot)
    if job.state == State.CANCELLED or job.problem():
        backfill.state = Progress.CANCELLED
    slots = _next_slots(backfill) if backfill.state == Progress.RUNNING else []
    backfill.cursor = max([backfill.cursor, *slots])
    backfill.open_slots += slots
    if not backfill.open_slots:
        _end(context, backfill, job)
    store.backfills.save(backfill)
    for slot in slots:
        for root in _roots(context, backfill, job):
            request = Request(
                origin, slot, Trigger.BACKFILL, root.id if backfill.downstream else None
            )
            review(context, add_join(context, root, request))


def _next_slots(backfill: Backfill) -> list[int]:
    try:
        return list(islice(backfill.remaining(), backfill.parallel - len(backfill.open_slots)))
    except (BadInput, ValueError, TypeError, KeyError):  # Its row is damaged.
        backfill.state = Progress.CANCELLED
        return []


def cancel(context: FlowContext, job: Job, backfill: Backfill, cause: Cause) -> None:
    """Cancel a backfill. Its running runs finish, but start no further runs."""
    backfill.state = Progress.CANCELLED
    context.store.backfills.save(backfill)
    origin, members = Origin.backfill(backfill.id), _members(context, backfill, job)
    flows = [(Flow(origin, slot), members) for slot in backfill.open_slots]
    while flows:
        flow, members = flows.pop()
        halt(context, members, flow, cause, kill=False)
        subflows = (run for run in context.store.flows.unfinished(*flow) if run.is_subflow)
        flows += [(inner_flow(run), inner_members(context, run)) for run in subflows]


def clear_dead_letters(context: FlowContext, success: Run) -> None:
    """Dismiss the dead letters of a slot that a backfill has now run successfully.

    Retrying them would do the slot's work a second time.
    """
    store, reason = context.store, f"run {success.id} succeeded for the same slot"
    for run in store.history.dead(success.job_id):
        if run.slot == success.slot:
            store.states.apply(Transition.RESOLVE, run.id)
            store.events.add(
                context.now,
                "run.dismissed",
                run.job_id,
                run.job,
                run.id,
                by="a backfill",
                reason=reason,
            )


def _roots(context: FlowContext, backfill: Backfill, job: Job) -> list[Job]:
    others = map(context.store.jobs.get, backfill.others)
    return [job, *(other for other in others if other and not other.problem())]


def _members(context: FlowContext, backfill: Backfill, job: Job) -> list[Job]:
    roots = _roots(context, backfill, job)
    return context.members(*(root.name for root in roots)) if backfill.downstream else roots


def _end(context: FlowContext, backfill: Backfill, job: Job) -> None:
    if backfill.state == Progress.RUNNING:
        backfill.state = Progress.DONE
    backfill.finished_at = context.now
    reason = f"{backfill.succeeded:,} of {backfill.total:,} slots succeeded"
    context.store.events.add(
        context.now, "backfill.ended", job.id, job.name, backfill=backfill.id, reason=reason
    )
