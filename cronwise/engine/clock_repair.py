"""Correcting cursors when the clock turns out to have been wrong."""

from cronwise.core.errors import BrokenJob
from cronwise.core.jobs.job import Job, State
from cronwise.core.model.origin import Origin
from cronwise.core.policy.catch_up import slot_range
from cronwise.core.time.clock_jumps import ClockHistory, Correction, Shift
from cronwise.core.time.instants import format_instant
from cronwise.engine.flows.graph import Graph
from cronwise.store.changes import NotRun
from cronwise.store.store import Store


def observe_clock(store: Store, clock: ClockHistory, reading: int) -> tuple[ClockHistory, bool]:
    """Call in a transaction. Returns the new history, and whether any cursor may have moved."""
    observed, correction = clock.observe(reading)
    if correction is not None:
        for job in store.jobs.affected_by_clock_change(correction.anchor):
            try:
                _repair(store, job, correction, Origin.schedule(clock.corrections), reading)
            except BrokenJob:
                job.cursor = min(job.cursor, correction.anchor)
                job.due_at = job.due_at and job.cursor
                store.jobs.save(job)
        store.waiting.reset_future_times(reading)
        was, now = format_instant(clock.seen), format_instant(reading)
        reason = f"it went from {was} to {now}, so schedules were re-anchored"
        store.events.add(reading, "clock.corrected", reason=reason)
    store.save_clock(observed)
    return observed, correction is not None


def repair_ahead_of_daemon(store: Store, job: Job, now: int) -> None:
    """Repair a job before a command resets its cursor.

    The daemon finds the jobs to repair by their cursors, so it would overlook this one.
    """
    clock = store.clock(now)
    _, correction = clock.observe(now)
    if correction and correction.shift == Shift.CAME_BACK and job.cursor > correction.anchor:
        _remove_future_slots(store, job, correction.anchor, Origin.schedule(clock.corrections), now)
        job.cursor = correction.anchor


def _repair(store: Store, job: Job, correction: Correction, origin: Origin, now: int) -> None:
    remembered = job.cursor_before_jump
    if correction.shift == Shift.RECOVERED:
        if remembered is not None and remembered <= correction.anchor:
            job.cursor = max(job.cursor, remembered)
        job.cursor_before_jump = None
    elif job.cursor > correction.anchor and not _ran_its_only_slot(store, job):
        if correction.shift == Shift.CAME_BACK:
            _remove_future_slots(store, job, correction.anchor, origin, now)
            _rearm(store, job, correction.anchor, now)
        else:
            job.cursor_before_jump = max(job.cursor, remembered or 0)
        job.cursor = correction.anchor
    job.plan()
    store.jobs.save(job)


def _ran_its_only_slot(store: Store, job: Job) -> bool:
    """A one-time job that ran, however early, must not run again."""
    if job.spec.at is None:
        return False
    runs = store.history.newest(job.id)
    return any(run.slot == job.spec.at and run.started_at is not None for run in runs)


def _remove_future_slots(store: Store, job: Job, anchor: int, origin: Origin, now: int) -> None:
    """Remove the slots that were missed or queued under the wrong clock and are not yet due."""
    timetable = job.timetable()
    for member in Graph(store).members(job.name):
        for run in store.history.reaching_past(member.id, origin, anchor):
            if run.started_at is not None or run.attempt > 1:
                continue
            kept = slot_range(timetable, run.slot - 1, anchor)
            if member.id != job.id and run.slot <= anchor:
                whole = slot_range(timetable, run.slot - 1, run.last_slot)
                if whole != (run.slot, run.last_slot, run.slots):
                    continue  # These slots belong to a join's other root, whose repair trims them.
            if kept:
                store.history.shorten(run, NotRun(kept, timetable), now)
            else:
                store.history.take_back(run)


def _rearm(store: Store, job: Job, anchor: int, now: int) -> None:
    if job.state == State.DONE and job.timetable().after(anchor) is not None:
        job.state = State.ACTIVE
        store.events.add(now, "job.rearmed", job.id, job.name, reason="the clock had been wrong")
