"""Working out the stored due times again after the time zone database has been updated."""

from contextlib import suppress

from cronwise.core.errors import BrokenJob
from cronwise.core.jobs.job import Job
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.time.clock_jumps import BIG_JUMP
from cronwise.store.store import Store

_JOBS_PER_STEP = 25


class ZoneRepair:
    """The stamp is stored after the last job, so a daemon that was interrupted starts over."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._stamp: str | None = None  # Of the rules that are being applied.
        self._after = 0

    @property
    def is_under_way(self) -> bool:
        return self._stamp is not None

    def start(self, stamp: str) -> None:
        self._stamp, self._after = stamp, 0

    def step(self) -> list[Job]:
        """Check a few jobs, and return those whose due time moved. It writes only if any did."""
        store = self._store
        if self._stamp is None:
            return []
        if not self._after and store.planned_under() == self._stamp:
            self._stamp = None
            return []
        jobs = store.jobs.where("jobs.id > ? ORDER BY jobs.id LIMIT ?", self._after, _JOBS_PER_STEP)
        moved, is_last = [job for job in jobs if self._plan_again(job)], len(jobs) < _JOBS_PER_STEP
        if moved or is_last:
            with store.transaction():
                current = store.jobs.these(job.id for job in moved)  # They may have changed.
                moved = [job for job in current.values() if self._plan_again(job)]
                for job in moved:
                    store.jobs.save(job)
                    if job.spec.remind:
                        store.reminders.wake(job.id)
                if is_last:
                    store.save_planned_under(self._stamp)
        self._stamp, self._after = (None, 0) if is_last else (self._stamp, jobs[-1].id)
        return moved

    def before_admitting(self, job: Job, timetable: Timetable) -> None:
        """Call in a transaction. A job can come due before the steps have reached it."""
        if self.is_under_way and (cursor := self._cursor_of(job, timetable)) != job.cursor:
            job.cursor = cursor
            self._store.jobs.save(job)

    def _plan_again(self, job: Job) -> bool:
        """Returns whether that changed anything."""
        before = job.cursor, job.due_at
        with suppress(BrokenJob):
            if job.due_at is not None:
                timetable = job.timetable()
                job.cursor = self._cursor_of(job, timetable)
                job.plan(timetable)
        return before != (job.cursor, job.due_at)

    def _cursor_of(self, job: Job, timetable: Timetable) -> int:
        """The job's cursor, moved along with its last slot if the new rules put that slot later.

        An update that is installed after the clocks have changed would otherwise repeat that slot.
        """
        cursor, planned = job.cursor, job.due_at
        if planned is None or (first := timetable.after(cursor)) is None:
            return cursor
        if first - cursor > BIG_JUMP or timetable.after(cursor - 1) == cursor:
            return cursor
        second = timetable.after(first)
        if second is None or abs(timetable.due(second) - planned) >= abs(first - planned):
            return cursor  # `first` is the slot that was planned, not the one before it.
        runs = self._store.history.newest(job.id, limit=20)
        return first if any(run.last_slot == cursor != job.anchor for run in runs) else cursor
