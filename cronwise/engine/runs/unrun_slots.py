"""Rows for slots that did not run. Call these in a transaction."""

from cronwise.core.jobs.job import Job
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.origin import Origin
from cronwise.core.model.run import Run, SlotRange, Status, Trigger
from cronwise.core.policy.catch_up import slot_range
from cronwise.core.time.instants import format_instant
from cronwise.engine.runs.transitions import RunFilter
from cronwise.store.changes import NotRun
from cronwise.store.history import UnrunRow
from cronwise.store.store import Store


def account_as_not_run(
    store: Store, job: Job, up_to: int, status: Status, cause: Cause, origin: Origin, now: int
) -> None:
    """Moves the cursor past every slot up to `up_to`, and leaves a row for them."""
    if slots := slot_range(job.timetable(), job.cursor, up_to):
        record_not_run(store, job, slots, UnrunRow(origin, Trigger.SCHEDULE, status, cause), now)
        job.cursor = slots.last


def record_not_run(store: Store, job: Job, slots: SlotRange, row: UnrunRow, now: int) -> int | None:
    """Record slots of the job's own schedule that did not run. They arrive in order."""
    return _record(store, job, NotRun(slots, job.timetable()), row, now, lambda _: job.spec.timed)


def record_left_out(
    store: Store, job: Job, not_run: NotRun, row: UnrunRow, now: int, adjoins: RunFilter
) -> None:
    """Record slots that a downstream job did not run. They may arrive in any order."""

    def is_just_before(last: Run) -> bool:
        is_next = not_run.timetable.after(last.last_slot) == not_run.slots.first
        return not last.trace and is_next and bool(adjoins(last))

    _record(store, job, not_run, row, now, is_just_before)


def _record(
    store: Store, job: Job, not_run: NotRun, row: UnrunRow, now: int, may_lengthen: RunFilter
) -> int | None:
    """Add a row for the slots. To keep history short, a matching last row is extended instead."""
    last = next(iter(store.history.newest(job.id, limit=1)), None)
    same = (row.status, row.cause, row.origin, job.revision, 1)
    is_same = last and (last.status, last.cause, last.origin, last.revision, last.attempt) == same
    if not (last and is_same and may_lengthen(last)):
        return add_row(store, job, not_run, row, now)
    store.history.extend(last, not_run, now)
    store.pruning.thin_events(job.id, last.id)
    if row.cause.kind != CauseKind.PAUSED:  # A pause is expected, so it needs no event each time.
        _add_event(store, job, last.id, not_run, row, now)
    return last.id


def add_row(store: Store, job: Job, not_run: NotRun, row: UnrunRow, now: int) -> int | None:
    """The new row's id, or None if its first slot already has one."""
    if run_id := store.history.add_not_run(job, row, not_run, now):
        _add_event(store, job, run_id, not_run, row, now)
    return run_id


def _add_event(
    store: Store, job: Job, run_id: int, not_run: NotRun, row: UnrunRow, now: int
) -> None:
    detail = {"scheduled_at": format_instant(not_run.slots.first), "count": not_run.slots.slots}
    store.events.add(now, f"run.{row.status}", job.id, job.name, run_id, cause=row.cause, **detail)
