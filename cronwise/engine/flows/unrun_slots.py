"""Slots at which a flow never began. Each job after the root gets one row for a range of them."""

from collections.abc import Iterator
from functools import partial

from cronwise.core.jobs.job import Job
from cronwise.core.model.run import Run, SlotRange, Status, Trigger
from cronwise.core.policy.catch_up import slot_range
from cronwise.engine.flows.enqueue import skip
from cronwise.engine.flows.graph import FlowContext
from cronwise.engine.flows.joins import did_not_run, is_join
from cronwise.engine.runs.unrun_slots import record_left_out
from cronwise.store.changes import NotRun
from cronwise.store.history import UnrunRow


def pass_on_not_run(context: FlowContext, row: Run, not_run: NotRun) -> None:
    history, (first, last, _) = context.store.history, not_run.slots
    cause = did_not_run(row)
    for job, _ in context.downstream(row.job):
        # Another upstream may have dealt with some of these slots already.
        within = history.starting_within(job.id, row.origin, first, last)
        for join in filter(is_join, within):
            skip(context, join, cause)
        rows = history.last_attempts(job.id, row.origin, first) + within
        if not any(_gaps(not_run, rows)):
            continue
        rows += _other_flows(context, job, row, not_run, first)
        unrun = UnrunRow(row.origin, Trigger.UPSTREAM, Status.SKIPPED, cause)
        for gap in _gaps(not_run, sorted(rows, key=lambda run: run.slot)):
            part = not_run._replace(slots=gap)
            adjoins = partial(_adjoins, context, job, row, part)
            record_left_out(context.store, job, part, unrun, context.now, adjoins)


def _other_flows(
    context: FlowContext, job: Job, row: Run, not_run: NotRun, first: int
) -> list[Run]:
    """The runs of a join's other roots between these slots, which no skipped range may cover."""
    last = not_run.slots.last
    if first == last or len(context.upstream(job.name)) < 2:
        return []
    return [
        run
        for root in context.roots(job.name)
        for run in context.store.history.starting_within(root.id, row.origin, first, last)
        if run.trace and not_run.timetable.after(run.slot - 1) != run.slot
    ]


def _adjoins(context: FlowContext, job: Job, row: Run, not_run: NotRun, last: Run) -> bool:
    """Whether the upstream's row spans the job's last row too, with nothing in between."""
    after, first = last.last_slot + 1, not_run.slots.first
    if last.last_slot < row.slot:
        return False
    between = context.store.history.starting_within(job.id, row.origin, after, first)
    between += _other_flows(context, job, row, not_run, after)
    return all(run.slot > first for run in between)


def _gaps(not_run: NotRun, rows: list[Run]) -> Iterator[SlotRange]:
    if not rows:
        yield not_run.slots
        return
    cursor, end = not_run.slots.first - 1, not_run.slots.last + 1
    for first, last in [*((row.slot, row.last_slot) for row in rows), (end, end)]:
        if gap := slot_range(not_run.timetable, cursor, first - 1):
            yield gap
        cursor = max(cursor, last)
