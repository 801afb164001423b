"""Advancing a backfill. As each of its slots ends, the next is admitted, so nothing polls."""

from itertools import islice

from cronwise.core.errors import BadInput
from cronwise.core.jobs.backfill import Backfill, Progress
from cronwise.core.jobs.job import Job, State
from cronwise.core.model.origin import Origin
from cronwise.core.model.run import Run, Status, Trigger
from cronwise.core.model.run_state import Transition
from cronwise.engine.flows.control import halt, results, verdict
from cronwise.engine.flows.enqueue import add_join
from cronwise.engine.flows.graph import RUNS_PER_STEP, Flow, FlowContext, per_step
from cronwise.engine.flows.joins import review
from cronwise.engine.flows.subflows import inner_flow, inner_members
from cronwise.engine.flows.withdrawal import halt_cause
from cronwise.store.deferred import Work, WorkKind
from cronwise.store.queue import Request


def advance(context: FlowContext, backfill: Backfill, ended_slots: list[int]) -> None:
    store, origin = context.store, Origin.backfill(backfill.id)
    job = store.jobs.get(backfill.job_id)
    if job is None or backfill.finished_at is not None:
        return
    roots, ended = _roots(context, backfill, job), set(ended_slots) & set(backfill.open_slots)
    members = _members(context, backfill, job) if ended else []
    for slot in ended:
        runs = results(context, members, Flow(origin, slot))
        status = verdict(runs, context.now).status
        backfill.succeeded += status == Status.SUCCEEDED
        backfill.failed += status == Status.FAILED
        backfill.skipped += status not in (Status.SUCCEEDED, Status.FAILED)
    backfill.open_slots = [slot for slot in backfill.open_slots if slot not in ended]
    if job.state == State.CANCELLED or job.problem():
        backfill.state = Progress.CANCELLED
    slots = _next_slots(backfill) if backfill.state == Progress.RUNNING else []
    if len(slots) > (most := per_step(len(roots))):
        store.deferred.add(Work(WorkKind.ADMIT_SLOTS, backfill.id, slots[most]))
        del slots[most:]
    backfill.cursor = max([backfill.cursor, *slots])
    backfill.open_slots += slots
    if not backfill.open_slots:
        _end(context, backfill, job)
    store.backfills.save(backfill)
    for slot in slots:
        for root in roots:
            request = Request(
                origin, slot, Trigger.BACKFILL, root.id if backfill.downstream else None
            )
            review(context, add_join(context, root, request))


def admit_more(context: FlowContext, work: Work) -> None:
    if backfill := context.store.backfills.get(work.subject):
        advance(context, backfill, [])


def _next_slots(backfill: Backfill) -> list[int]:
    """The slots to admit now, and one more if a single step cannot admit them all."""
    try:
        wanted = min(backfill.parallel - len(backfill.open_slots), RUNS_PER_STEP + 1)
        return list(islice(backfill.remaining(), wanted))
    except (BadInput, ValueError, TypeError, KeyError):  # Its row is damaged.
        backfill.state = Progress.CANCELLED
        return []


def cancel(context: FlowContext, backfill: Backfill, by: str) -> None:
    """Cancel a backfill. Its running runs finish, but start no further runs."""
    backfill.state = Progress.CANCELLED
    context.store.backfills.save(backfill)
    halt_slots(context, Work(WorkKind.HALT_BACKFILL, backfill.id, backfill.first - 1, by))


def halt_slots(context: FlowContext, work: Work) -> None:
    """Halt the open slots after `mark` of the backfill `subject`, which `detail` cancelled."""
    store, origin = context.store, Origin.backfill(work.subject)
    backfill = store.backfills.get(work.subject)
    job = store.jobs.get(backfill.job_id) if backfill else None
    if backfill is None or job is None:
        return
    members, halted = _members(context, backfill, job), 0
    for slot in sorted(slot for slot in backfill.open_slots if slot > work.mark):
        if halted >= RUNS_PER_STEP:
            store.deferred.add(work._replace(mark=slot - 1))
            return
        flows = [(Flow(origin, slot), members)]
        while flows:
            flow, jobs = flows.pop()
            halt(context, jobs, flow, halt_cause(work), kill=False)
            halted += len(jobs)
            subflows = (run for run in store.flows.unfinished(*flow) if run.is_subflow)
            flows += [(inner_flow(run), inner_members(context, run)) for run in subflows]


def clear_dead_letters(context: FlowContext, success: Run) -> None:
    """Dismiss the dead letters of a slot that a backfill or `run --at` has now run successfully.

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
                by="a backfill" if success.origin.backfill_id else "a manual run",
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
