"""Reminders. Each is an event, written with the note that its slot has had one."""

from cronwise.core.alerts import MOST_REMINDERS
from cronwise.core.durations import HOUR, MINUTE
from cronwise.core.instants import format_instant
from cronwise.core.job import Job, State
from cronwise.store.store import Store

_JOBS_A_PASS = 100
_LOOK_AGAIN = HOUR  # In case the system's zone has changed.


def remind_due(store: Store, now: int) -> None:
    """Call in a transaction."""
    for job_id, sent in store.reminders.due(now, _JOBS_A_PASS):
        job = store.jobs.get(job_id)
        if job and job.problem():
            store.reminders.save(job_id, now + MINUTE, sent)
        elif job and job.spec.remind and (job.state == State.ACTIVE or job.paused_until):
            _remind(store, job, job.spec.remind, sent, now)
        else:
            store.reminders.save(job_id, None, sent)


def _remind(store: Store, job: Job, notice: int, sent: set[int], now: int) -> None:
    timetable = job.timetable()
    after = max(now, job.paused_until or 0)
    slots = timetable.unavoided().newest(MOST_REMINDERS, after, now + notice)
    for slot in slots:
        if slot not in sent:
            store.events.add(now, "job.reminder", job.id, job.name, of_slot=format_instant(slot))
    coming = timetable.after(max(after, now + notice))
    due_at = None if coming is None else min(coming - notice, now + _LOOK_AGAIN)
    store.reminders.save(job.id, due_at, set(slots))
