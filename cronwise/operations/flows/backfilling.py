"""Moving a backfill on. As each of its slots ends the next is admitted, so nothing polls."""

from itertools import islice

from cronwise.core.backfill import Backfill, Progress
from cronwise.core.job import Job, State
from cronwise.core.origins import backfill_origin
from cronwise.core.run import Status, Trigger
from cronwise.operations.flows.context import Context, Flow
from cronwise.operations.flows.edges import review
from cronwise.operations.flows.entering import add_outside_line
from cronwise.operations.flows.whole import halt, results, verdict
from cronwise.store.queue import Request


def advance(context: Context, backfill: Backfill, ended_slots: list[int]) -> None:
    store, origin = context.store, backfill_origin(backfill.id)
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
    slots = []
    if backfill.state == Progress.RUNNING:
        slots = list(islice(backfill.remaining(), backfill.parallel - len(backfill.open_slots)))
        backfill.cursor = max([backfill.cursor, *slots])
        backfill.open_slots += slots
    if not backfill.open_slots:
        _end(context, backfill, job)
    store.backfills.save(backfill)
    for slot in slots:
        request = Request(origin, slot, Trigger.BACKFILL, job.id if backfill.downstream else None)
        review(context, add_outside_line(context, job, request))


def cancel(context: Context, job: Job, backfill: Backfill, reason: str) -> None:
    """What is running finishes, and starts nothing more."""
    backfill.state = Progress.CANCELLED
    context.store.backfills.save(backfill)
    for slot in backfill.open_slots:
        flow = Flow(backfill_origin(backfill.id), slot)
        halt(context, _members(context, backfill, job), flow, reason, kill=False)


def _members(context: Context, backfill: Backfill, job: Job) -> list[Job]:
    return context.members(job.name) if backfill.downstream else [job]


def _end(context: Context, backfill: Backfill, job: Job) -> None:
    if backfill.state == Progress.RUNNING:
        backfill.state = Progress.DONE
    backfill.finished_at = context.now
    reason = f"{backfill.succeeded:,} of {backfill.total:,} slots succeeded"
    context.store.events.add(
        context.now, "backfill.ended", job.id, job.name, backfill=backfill.id, reason=reason
    )
