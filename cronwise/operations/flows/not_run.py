"""Slots at which a flow never began. The jobs after its root account for them, a stretch a row."""

from collections.abc import Iterator

from cronwise.core.catch_up import stretch
from cronwise.core.run import Run, Status, Stretch, Trigger
from cronwise.operations.absences import Absence, record_left_out
from cronwise.operations.flows.context import UPSTREAM, FlowContext
from cronwise.operations.flows.edges import is_join
from cronwise.operations.flows.entering import skip
from cronwise.store.flows import NotRun


def pass_on_not_run(context: FlowContext, row: Run, not_run: NotRun) -> None:
    history, (first, last, _) = context.store.history, not_run.slots
    reason = f"{UPSTREAM}{row.job} did not run"
    for job, _ in context.downstream(row.job):
        # Another upstream may have dealt with some of these slots already.
        within = history.starting_within(job.id, row.origin, first, last)
        for join in filter(is_join, within):
            skip(context, join, reason)
        for gap in _gaps(not_run, history.last_attempts(job.id, row.origin, first) + within):
            absence = Absence(row.origin, Trigger.UPSTREAM, Status.SKIPPED, reason)
            record_left_out(context.store, job, not_run._replace(slots=gap), absence, context.now)


def _gaps(not_run: NotRun, rows: list[Run]) -> Iterator[Stretch]:
    if not rows:
        yield not_run.slots
        return
    cursor, end = not_run.slots.first - 1, not_run.slots.last + 1
    for first, last in [*((row.slot, row.last_slot) for row in rows), (end, end)]:
        if gap := stretch(not_run.timetable, cursor, first - 1):
            yield gap
        cursor = max(cursor, last)
