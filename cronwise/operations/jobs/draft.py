"""Changing many jobs, all or nothing, without holding the write lock for long.

The change is first made to a draft, in memory and without the lock. Under the lock, the draft is
checked against what has happened meanwhile, and is written in bulk. The few jobs that a daemon is
busy with are left out of the bulk write, and their edits are done again on their current rows.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import fields
from functools import cached_property
from itertools import islice
from operator import attrgetter
from typing import TypeVar

from cronwise.core.jobs.job import Job
from cronwise.core.jobs.timetables import timetable_key
from cronwise.core.model.cause import CauseKind
from cronwise.core.model.graph import TO_JOBS, Link
from cronwise.engine.workspace import Workspace
from cronwise.operations.jobs.editor import Edit, Editor
from cronwise.store.db.database import StoreUnavailable
from cronwise.store.events import EventRow, event_row
from cronwise.store.job_batch import LastIds, Staged, progress_of

FEWEST_IN_BULK = 20  # For fewer jobs, temporary tables cost more than they save.
_TRIES_WITHOUT_THE_LOCK = 3
_MOST_SUGGESTED = 2000
_FEWEST_TO_READ_NAMES = 2000
# A caller sets these on a job itself, before it asks for an edit.
_FILE_FIELDS = ("source", "applied", "applied_name", "pruned_from")
_file_values = attrgetter(*_FILE_FIELDS)
_all_values = attrgetter(*(field.name for field in fields(Job)))

Result = TypeVar("Result")


class _Outdated(Exception):
    pass


class _Rollback(Exception):
    pass


class _Edited:
    revised_at: int | None = None
    has_new_links = wakes_reminders = needs_the_lock = False

    def __init__(self, job: Job) -> None:
        self.job, self._as_read, self.name_as_read = job, _all_values(job), job.name
        self.progress = progress_of(job) if job.id else None
        self.edits: list[tuple[Edit, tuple[object, ...]]] = []  # Each with its file fields.
        self.events: list[EventRow] = []

    def as_read(self) -> Job:
        return Job(*self._as_read)


class Draft(Editor):
    """Each job exists once in a draft. Get jobs from it, or pass them through `adopt`."""

    is_draft = True

    def __init__(self, space: Workspace) -> None:
        super().__init__(space)
        self._change = self.store.jobs.latest_change()
        self._by_id: dict[int, Job] = {}
        self._by_name: dict[str, Job | None] = {}
        self._stored_names: set[str] | None = None
        self._sources: set[str] = set()
        self._edited: dict[int, _Edited] = {}
        self._current: _Edited
        self._added = 0
        self._plans: dict[Hashable, tuple[int | None, bool]] = {}
        self._calendars: dict[tuple[str, str], tuple[int, str | None]] = {}
        self._calendar_ids: dict[int, int] = {}  # By placeholder.
        self._last_ids = LastIds(0, 0)
        self._links_to: dict[str, list[Link]] | None = None
        self._has_read_links = False
        self.other_events: list[EventRow] = []  # Of no job.
        self.other_writes: list[Callable[[], object]] = []  # Done first, under the lock.
        self.is_dry_run = self.is_abandoned = False

    def adopt(self, jobs: Iterable[Job]) -> list[Job]:
        adopted = [self._by_id.setdefault(job.id, job) for job in jobs]
        self._by_name.update((job.name, job) for job in adopted)
        return adopted

    def from_source(self, source: str) -> list[Job]:
        self._sources.add(source)
        return self.adopt(self.store.jobs.from_source(source))

    def named(self, name: str) -> Job | None:
        if name not in self._by_name:
            self._by_name[name] = None
            if self._may_be_stored(name):
                self.adopt(filter(None, [self.store.jobs.named(name)]))
        return self._by_name[name]

    def _may_be_stored(self, name: str) -> bool:
        """Once many jobs have been added, one query for all names saves one for each new name."""
        if self._added < _FEWEST_TO_READ_NAMES:
            return True
        if self._stored_names is None:
            self._stored_names = self.store.jobs.names()
        return name in self._stored_names

    def has_name(self, name: str) -> bool:
        return self.named(name) is not None

    def names_like(self, name: str) -> list[str]:
        added = (each.job.name for each in self._edited.values() if each.job.id < 0)
        return [*super().names_like(name), *islice(added, _MOST_SUGGESTED)]

    def links(self) -> Sequence[Link]:
        self._has_read_links = True
        relinked = [each for each in self._edited.values() if each.has_new_links]
        names = {each.name_as_read: each.job.name for each in self._edited.values()}
        replaced = {each.name_as_read for each in relinked}
        stored = (link for link in super().links() if link.job not in replaced)
        new = [
            Link(each.job.name, tie, target)
            for each in relinked
            for tie, target in each.job.spec.links()
            if tie in TO_JOBS
        ]
        # The new links go first, so that a cycle is shown from a job that was changed.
        return new + [link._replace(job=names.get(link.job, link.job)) for link in stored]

    def links_to(self, name: str) -> Sequence[Link]:
        if self._links_to is None:
            self._links_to = defaultdict(list)
            for link in self.links():
                self._links_to[link.target].append(link)
        return self._links_to[name]

    def edit(self, job: Job, edit: Edit) -> None:
        self._current = self._edited.get(job.id) or _Edited(job)
        name, given = job.name, _file_values(job)
        edit(self, job)
        self._current.edits.append((edit, given))
        self._edited[job.id] = self._current
        if job.name != name:
            self._by_name[name], self._current.needs_the_lock = None, True
        self._by_name[job.name] = job

    def plan(self, job: Job) -> None:
        """New jobs with the same timetable are first due at the same time."""
        key = None if job.id else timetable_key(job.spec, job.zone, job.anchor)
        if key in self._plans:
            job.due_at, job.exhausted = self._plans[key]
            return
        job.plan()
        if key is not None:
            self._plans[key] = job.due_at, job.exhausted

    def save(self, job: Job, revised_at: int | None = None) -> None:
        if not job.id:
            self._added += 1
            job.id = -self._added
        if revised_at is not None:
            self._current.revised_at = revised_at

    def save_links(self, job: Job, is_new: bool) -> None:
        self._current.has_new_links, self._links_to = True, None

    def add_event(self, at: int, kind: str, job: Job, **detail: object) -> None:
        if any(value is not None for value in detail.values()):
            row = event_row(at, kind, job.id, job.name, None, {"by": self.space.actor, **detail})
        else:
            row = (at, kind, job.id, job.name, None, self._actor_alone)
        self._current.events.append(row)

    @cached_property
    def _actor_alone(self) -> str:
        """The encoded detail of most events."""
        return event_row(0, "", None, None, None, {"by": self.space.actor})[-1]

    def find_calendar(self, source: str, zone: str) -> tuple[int, str | None]:
        """The id is a negative placeholder, since the calendar may have no row yet."""
        if (source, zone) not in self._calendars:
            windows = self.store.calendars.windows(source, zone)
            self._calendars[source, zone] = (-len(self._calendars) - 1, windows)
        return self._calendars[source, zone]

    def wake_reminders(self, job: Job) -> None:
        self._current.wakes_reminders = True

    def repair_clock(self, job: Job, now: int) -> None:
        self._current.needs_the_lock |= job.cursor > now

    def catch_cursor_up(self, job: Job, now: int, why_missed: CauseKind) -> None:
        slot = job.timetable().after(job.cursor)
        self._current.needs_the_lock |= slot is not None and slot <= now

    def commit(self) -> None:
        batch, edited = self.store.job_batch, self._edited.values()
        in_bulk = [each for each in edited if not each.needs_the_lock]
        if len(in_bulk) + len(self.other_events) < FEWEST_IN_BULK:
            self._write(in_bulk=False)
            return
        try:
            batch.stage(
                [
                    Staged(e.job, e.progress, e.revised_at, e.has_new_links, e.wakes_reminders)
                    for e in in_bulk
                ],
                [*(row for each in in_bulk for row in each.events), *self.other_events],
            )
            self._write(in_bulk=True)
        finally:
            with suppress(StoreUnavailable):
                batch.discard()

    def _write(self, in_bulk: bool) -> None:
        store, calendars = self.store, self._calendar_ids
        one_by_one = {n for n, each in self._edited.items() if each.needs_the_lock or not in_bulk}
        with self.space.change():
            self._check_up_to_date()
            for write in self.other_writes:
                write()
            if in_bulk:
                store.job_batch.leave_out(busy := store.job_batch.busy())
                one_by_one.update(busy)
                for (source, zone), (placeholder, _) in self._calendars.items():
                    calendars[placeholder] = store.calendars.find_or_add(source, zone)[0]
                    store.job_batch.set_calendar(placeholder, calendars[placeholder])
                self._last_ids = store.job_batch.write()
            else:
                for row in self.other_events:
                    store.events.add_row(row)
            self._edit_again(one_by_one)
            if self.is_dry_run:
                raise _Rollback

    def assign_ids(self) -> None:
        """Give the jobs in memory the ids that their rows got."""
        for job in (each.job for each in self._edited.values()):
            self._last_ids.assign_to(job)
            job.calendar_id = self._calendar_ids.get(job.calendar_id or 0, job.calendar_id)

    def _edit_again(self, job_ids: set[int]) -> None:
        editor, stored = Editor(self.space), self.store.jobs.these(job_ids)
        editor.system_zone = self.system_zone
        for job_id in filter(job_ids.__contains__, self._edited):
            each = self._edited[job_id]
            if job_id > 0 and stored[job_id].state != each.as_read().state:
                raise _Outdated  # It is done, which a daemon does not mark as a change.
            vars(each.job).clear()
            vars(each.job).update(vars(stored[job_id] if job_id > 0 else each.as_read()))
            for edit, given in each.edits:
                vars(each.job).update(zip(_FILE_FIELDS, given, strict=True))
                edit(editor, each.job)

    def _check_up_to_date(self) -> None:
        """Raise if another command has changed anything that the draft was made from."""
        jobs = self.store.jobs
        if jobs.latest_change() == self._change:
            return
        if jobs.count_among(self._by_id) != len(self._by_id):  # One was removed.
            raise _Outdated
        for job_id, name, source, has_links in jobs.changed_since(self._change):
            is_known = job_id in self._by_id or name in self._by_name or source in self._sources
            if is_known or (has_links and self._has_read_links):
                raise _Outdated


def change_jobs(space: Workspace, plan: Callable[[Draft], Result]) -> Result:
    """Call `plan` on a draft, and store what it did. It is called again if the draft is outdated.

    So that it always ends, the last try holds the lock from the start.
    """
    for tries_left in range(_TRIES_WITHOUT_THE_LOCK, -1, -1):
        with suppress(_Outdated):
            with suppress(_Rollback), nullcontext() if tries_left else space.change():
                draft = Draft(space)
                result = plan(draft)
                if not draft.is_abandoned:
                    draft.commit()
            draft.assign_ids()
            return result
    raise AssertionError("a draft that was made under the lock cannot be outdated")
