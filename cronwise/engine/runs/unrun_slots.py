"""Rows for slots that did not run. Call these in a transaction."""

from typing import NamedTuple

from cronwise.core.jobs.job import Job
from cronwise.core.model.run import Run, SlotRange, Status, Trigger
from cronwise.core.policy.catch_up import stretch
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.time.instants import format_instant
from cronwise.engine.runs.transitions import Which
from cronwise.store.flows import NotRun
from cronwise.store.store import Store

PAUSED = "the job was paused"


class UnrunRow(NamedTuple):
    origin: str
    trigger: Trigger
    status: Status
    reason: str


def account_as_not_run(
    store: Store,
    job: Job,
    timetable: Timetable,
    up_to: int,
    status: Status,
    reason: str,
    origin: str,
    now: int,
) -> None:
    """Move the cursor past every slot up to `up_to`, leaving a row for them."""
    if slots := stretch(timetable, job.cursor, up_to):
        record_not_run(store, job, slots, status, reason, origin, now)
        job.cursor = slots.last


def record_not_run(
    store: Store,
    job: Job,
    slots: SlotRange,
    status: Status,
    reason: str,
    origin: str,
    now: int,
    trigger: Trigger = Trigger.SCHEDULE,
) -> int | None:
    """For a job's own slots, which come in order."""
    row = UnrunRow(origin, trigger, status, reason)
    return _record(store, job, NotRun(slots, job.timetable()), row, now, lambda _: job.spec.timed)


def record_left_out(
    store: Store, job: Job, not_run: NotRun, row: UnrunRow, now: int, adjoins: Which = bool
) -> None:
    """For a job that follows others, whose slots need not come in order."""

    def is_just_before(last: Run) -> bool:
        is_next = not_run.timetable.after(last.last_slot) == not_run.slots.first
        return not last.trace and is_next and bool(adjoins(last))

    _record(store, job, not_run, row, now, is_just_before)


def _record(
    store: Store, job: Job, not_run: NotRun, row: UnrunRow, now: int, may_lengthen: Which
) -> int | None:
    """Lengthens the job's last row where that tells the same story, so history is not flooded."""
    run_id: int | None
    (origin, trigger, status, reason), slots = row, not_run.slots
    last = next(iter(store.history.newest(job.id, limit=1)), None)
    story = (status, reason, origin, job.revision, 1)
    is_same = last and (last.status, last.reason, last.origin, last.revision, last.attempt) == story
    if last and is_same and may_lengthen(last):
        run_id, whole = last.id, SlotRange(last.slot, slots.last, last.slots + slots.slots)
        not_run = not_run._replace(slots=whole) if run_id in store.flows.news else not_run
        store.history.restretch(run_id, whole, now)
        store.pruning.thin_events(job.id, run_id)
    else:
        run_id = store.history.add_not_run(job, origin, trigger, slots, status, reason, now)
    if run_id is None:
        return None
    if trigger != Trigger.MANUAL:
        store.flows.note(run_id, not_run)
    # A pause is expected, so not worth an event each time.
    if reason != PAUSED or last is None or last.id != run_id:
        detail = {"scheduled_at": format_instant(slots.first), "count": slots.slots}
        store.events.add(now, f"run.{status}", job.id, job.name, run_id, **detail, reason=reason)
    return run_id
