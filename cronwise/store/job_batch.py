"""Writing many jobs at once.

The rows are put into temporary tables before the transaction, which needs no lock. Under the lock,
a few statements then copy them, and no Python runs for each job.
"""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from cronwise.core.jobs.job import Job
from cronwise.store.changes import Changes
from cronwise.store.db.database import Database, as_list, each
from cronwise.store.events import EventRow
from cronwise.store.jobs import SAVED_COLUMNS, Jobs

_saved_values = attrgetter("id", *SAVED_COLUMNS)
_TEXT = ("name", "state", "system_zone", "boot", "source", "applied", "applied_name", "pruned_from")
_TYPES = dict.fromkeys(_TEXT, "TEXT") | {"exhausted": "BOOLEAN"}
_INDEXED = ("name", "state", "source", "calendar_id")
_TABLES = {
    "staged_jobs": [f"{name} {_TYPES.get(name, 'BIGINT')}" for name in ("id", *SAVED_COLUMNS)],
    "staged_progress": ["id BIGINT", "progress TEXT"],
    "staged_revisions": ["number BIGINT", "id BIGINT", "created_at BIGINT", "definition TEXT"],
    "staged_unlinked": ["id BIGINT"],
    "staged_links": ["target TEXT", "tie TEXT", "id BIGINT"],
    "staged_reminders": ["id BIGINT"],
    "staged_events": ["at BIGINT", "kind TEXT", "id BIGINT", "job TEXT", "detail TEXT"],
}
_PROGRESS = (
    "cursor || ' ' || coalesce(due_at, 0) || ' ' || coalesce(boot, '') || ' '"
    " || coalesce(system_zone, '') || ' ' || state"
)


def progress_of(job: Job) -> str:
    """What a daemon may change of a job without marking it as changed. It matches `_PROGRESS`."""
    return f"{job.cursor} {job.due_at or 0} {job.boot or ''} {job.system_zone or ''} {job.state}"


def _real(column: str, base: str) -> str:
    return f"CASE WHEN {column} < 0 THEN :{base} - {column} ELSE {column} END"


class Staged(NamedTuple):
    """A job to write. If it is new, its id is -1, -2 and so on, in the order of adding."""

    job: Job
    progress: str | None  # As it was read, or None if the job is new.
    revised_at: int | None
    has_new_links: bool
    wakes_reminders: bool


class LastIds(NamedTuple):
    """The ids that a batch's new jobs and revisions are counted from."""

    job: int
    revision: int

    def assign_to(self, job: Job) -> None:
        job.id = self.job - job.id if job.id < 0 else job.id
        job.revision = self.revision - job.revision if job.revision < 0 else job.revision


class JobBatch:
    def __init__(self, db: Database, jobs: Jobs, changes: Changes) -> None:
        self._db, self._jobs, self._changes = db, jobs, changes
        self._counts = LastIds(0, 0)
        self._exhausted: list[int] = []
        self._has_old_jobs = False
        self._updated: list[str] = []

    def stage(self, staged: Sequence[Staged], events: Iterable[EventRow]) -> None:
        """A revised job's `revision` becomes negative, until `LastIds.assign_to` is called."""
        revised = [item for item in staged if item.revised_at is not None]
        for number, item in enumerate(revised, start=1):
            item.job.revision = -number
        jobs = [item.job for item in staged]
        relinked = [item.job for item in staged if item.has_new_links]
        self._counts = LastIds(max([0, *(-job.id for job in jobs)]), len(revised))
        self._exhausted = [job.id for job in jobs if job.exhausted]
        self._has_old_jobs = any(job.id > 0 for job in jobs)
        rows: dict[str, Iterable[Sequence[object]]] = {
            "staged_jobs": map(_saved_values, jobs),
            "staged_progress": [(item.job.id, item.progress) for item in staged if item.progress],
            "staged_revisions": [
                (-job.revision, job.id, at, job.definition) for job, _, at, *_ in revised
            ],
            "staged_unlinked": [(job.id,) for job in relinked if job.id > 0],
            "staged_links": sorted(
                (target, str(tie), job.id) for job in relinked for tie, target in job.spec.links()
            ),
            "staged_reminders": [(item.job.id,) for item in staged if item.wakes_reminders],
            "staged_events": ((*row[:4], row[5]) for row in events),
        }
        for table, columns in _TABLES.items():
            self._db.stage(table, columns, rows[table])
        self._updated = [*filter(self._may_differ, SAVED_COLUMNS), "changed"]

    def _may_differ(self, column: str) -> bool:
        """Setting a column rewrites its index even if the value is the same, so that is avoided."""
        if column not in _INDEXED:
            return True
        old, new = (f"coalesce(CAST({table}.{column} AS TEXT), '')" for table in ("jobs", "staged"))
        tables = "staged_jobs staged CROSS JOIN jobs ON jobs.id = staged.id"
        return bool(self._db.value(f"SELECT 1 FROM {tables} WHERE {old} != {new} LIMIT 1"))

    def busy(self) -> list[int]:
        """The jobs that have moved on since they were read, or have runs or a breaker to update."""
        rows = self._db.rows(
            "SELECT staged_progress.id FROM staged_progress"
            f" CROSS JOIN jobs ON jobs.id = staged_progress.id WHERE progress != {_PROGRESS}"
            " UNION SELECT id FROM staged_progress WHERE id IN"
            " (SELECT job_id FROM runs INDEXED BY runs_unfinished WHERE finished_at IS NULL)"
            " OR id IN (SELECT job_id FROM streaks)"
        )
        return [job_id for (job_id,) in rows]

    def leave_out(self, job_ids: Sequence[int]) -> None:
        for table in _TABLES if job_ids else []:
            self._db.execute(f"DELETE FROM {table} WHERE id IN {each()}", [as_list(job_ids)])

    def set_calendar(self, placeholder: int, calendar_id: int) -> None:
        query = "UPDATE staged_jobs SET calendar_id = ? WHERE calendar_id = ?"
        self._db.execute(query, [calendar_id, placeholder])

    def write(self) -> LastIds:
        """Call in a transaction."""
        db, used = self._db, self._db.last_ids()
        last = LastIds(used.get("jobs", 0), used.get("revisions", 0))
        values = last._asdict() | {"change": self._jobs.this_change()}
        job_id, names = _real("id", "job"), ", ".join(SAVED_COLUMNS)
        copied = (_real(name, name) if name == "revision" else name for name in SAVED_COLUMNS)
        updated = (f"{name} = excluded.{name}" for name in self._updated)
        for statement in (
            f"INSERT INTO jobs (id, {names}, changed) SELECT {job_id}, {', '.join(copied)}, :change"
            f" FROM staged_jobs WHERE TRUE ON CONFLICT (id) DO UPDATE SET {', '.join(updated)}",
            "INSERT INTO revisions (id, job_id, created_at, definition)"
            f" SELECT :revision + number, {job_id}, created_at, definition FROM staged_revisions",
            "DELETE FROM links WHERE job_id IN (SELECT id FROM staged_unlinked)",
            f"INSERT INTO links SELECT target, tie, {job_id} FROM staged_links",
            f"INSERT INTO reminders SELECT {job_id}, 0, '' FROM staged_reminders WHERE TRUE"
            " ON CONFLICT (job_id) DO UPDATE SET due_at = 0",
            "INSERT INTO events (at, kind, job_id, job, detail)"
            f" SELECT at, kind, {job_id}, job, detail FROM staged_events",
        ):
            db.execute(statement, values)
        for table, before, count in zip(("jobs", "revisions"), last, self._counts, strict=True):
            if count:
                db.set_last_id(table, before + count)
        self._changes.any_job |= self._has_old_jobs
        self._changes.job_ids.update(last.job - n if n < 0 else n for n in self._exhausted)
        return last

    def discard(self) -> None:
        for table in _TABLES:
            self._db.unstage(table)
