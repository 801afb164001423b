"""Reminders. Each is an event, committed together with the record that its slot was announced."""

from cronwise.core.jobs.job import Job, State
from cronwise.core.model.alerts import MAX_REMINDERS
from cronwise.core.time.durations import HOUR, MINUTE
from cronwise.core.time.instants import format_instant
from cronwise.store.store import Store

_JOBS_PER_PASS = 100
_RECHECK_INTERVAL = HOUR  # In case the system's zone has changed.


def remind_due(store: Store, now: int) -> None:
    """Call in a transaction."""
    for job_id, sent in store.reminders.due(now, _JOBS_PER_PASS):
        job = store.jobs.get(job_id)
        if job and job.problem():
            store.reminders.save(job_id, now + MINUTE, sent)
        elif job and job.spec.remind and (job.state == State.ACTIVE or job.paused_until):
            _remind(store, job, job.spec.remind, sent, now)
        else:
            store.reminders.save(job_id, None, sent)


def _remind(store: Store, job: Job, notice: int, sent: set[int], now: int) -> None:
    timetable = job.timetable()
    after = max(now, job.cursor, job.paused_until or 0)
    slots = timetable.unavoided().oldest(MAX_REMINDERS, after, now + notice)
    for slot in slots:
        if slot not in sent:
            store.events.add(now, "job.reminder", job.id, job.name, of_slot=format_instant(slot))
    due_at = None
    if len(slots) == MAX_REMINDERS:
        due_at = slots[0]
    elif coming := timetable.after(max(after, now + notice)):
        due_at = coming - notice
    # Skipped slots stay in the set, in case the skip is undone.
    sent = {slot for slot in sent if slot > job.cursor} | set(slots)
    store.reminders.save(job.id, due_at and min(due_at, now + _RECHECK_INTERVAL), sent)
