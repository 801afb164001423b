"""The reads and writes that changing a job takes. `draft.py` has a version that only plans."""

from collections.abc import Callable, Sequence
from functools import cached_property

from cronwise.core.jobs.job import Job, State
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.graph import TO_JOBS, Link
from cronwise.core.model.run import Status
from cronwise.engine.clock_repair import repair_ahead_of_daemon
from cronwise.engine.runs.unrun_slots import account_as_not_run
from cronwise.engine.workspace import Workspace

Edit = Callable[["Editor", Job], object]


class Editor:
    """Writes at once, in the caller's transaction."""

    # A draft's edits must leave out whatever concerns unfinished runs or the circuit breaker. They
    # are done again, with a real editor, for each job that has either.
    is_draft = False

    def __init__(self, space: Workspace) -> None:
        self.space, self.store, self.now = space, space.store, space.clock()

    @cached_property
    def system_zone(self) -> str:
        return self.space.system_zone()

    def named(self, name: str) -> Job | None:
        return self.store.jobs.named(name)

    def has_name(self, name: str) -> bool:
        return self.store.jobs.has_name(name)

    def names_like(self, name: str) -> list[str]:
        return self.store.jobs.names_like(name)

    def links(self) -> Sequence[Link]:
        """All links from one job to another."""
        return self.store.links.all(TO_JOBS)

    def links_to(self, name: str) -> Sequence[Link]:
        return self.store.links.to(name, TO_JOBS)

    def edit(self, job: Job, edit: Edit) -> None:
        edit(self, job)

    def plan(self, job: Job) -> None:
        job.plan()

    def save(self, job: Job, revised_at: int | None = None) -> None:
        self.store.jobs.save(job, revised_at)

    def save_links(self, job: Job, is_new: bool) -> None:
        self.store.links.save(job, is_new)

    def add_event(self, at: int, kind: str, job: Job, **detail: object) -> None:
        self.store.events.add(at, kind, job.id, job.name, None, by=self.space.actor, **detail)

    def find_calendar(self, source: str, zone: str) -> tuple[int, str | None]:
        return self.store.calendars.find_or_add(source, zone)

    def wake_reminders(self, job: Job) -> None:
        self.store.reminders.wake(job.id)

    def repair_clock(self, job: Job, now: int) -> None:
        repair_ahead_of_daemon(self.store, job, now)

    def catch_cursor_up(self, job: Job, now: int, why_missed: CauseKind) -> None:
        """Account for the slots that no daemon has dealt with, before a command moves past them."""
        store, origin = self.store, self.store.schedule_origin(now)
        if job.state in (State.PAUSED, State.CANCELLED):
            cause = Cause(CauseKind.PAUSED if job.state == State.PAUSED else CauseKind.CANCELLED)
            up_to = min(now, job.paused_until or now)
            account_as_not_run(store, job, up_to, Status.SKIPPED, cause, origin, now)
        account_as_not_run(store, job, now, Status.MISSED, Cause(why_missed), origin, now)
