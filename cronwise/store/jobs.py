"""Jobs and their revisions."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from operator import attrgetter

from cronwise.core.jobs.job import Job
from cronwise.core.jobs.spec import PRIORITIES
from cronwise.core.policy.priority import DEFAULT_PRIORITY
from cronwise.core.time.instants import END_OF_TIME
from cronwise.store.changes import Changes
from cronwise.store.db.database import Database, StoreUnavailable, as_list, each

_NAMES = [field.name for field in fields(Job) if field.name != "avoided"]
SAVED_COLUMNS = [name for name in _NAMES if name not in ("id", "definition")]
_saved_values = attrgetter(*SAVED_COLUMNS)
# A damaged name or revision must break one job, not the query.
_AS_TEXT = {
    "name": "CAST(name AS TEXT)",
    "definition": "CAST(coalesce(definition, '') AS TEXT)",
}
_COLUMNS = ", ".join(_AS_TEXT.get(name, f"jobs.{name}") for name in _NAMES)
_SELECT = f"SELECT {_COLUMNS} FROM jobs LEFT JOIN revisions ON revisions.id = jobs.revision"
_INSERT = (
    f"INSERT INTO jobs ({', '.join(SAVED_COLUMNS)}, changed) VALUES ({'?, ' * len(SAVED_COLUMNS)}?)"
)
_UPDATE = f"UPDATE jobs SET {' = ?, '.join(SAVED_COLUMNS)} = ?, changed = ? WHERE id = ?"
_PROGRESS = ("cursor", "due_at", "exhausted", "system_zone", "boot", "calendar_id")
# A search is quicker than parsing, and safe on a damaged row. It may also find a variable of that
# name, so it only orders the admission of due jobs.
_PRIORITY = "CASE {} ELSE {} END".format(
    " ".join(
        f"""WHEN instr(definition, '"priority":"{name}"') > 0 THEN {number}"""
        for number, name in enumerate(PRIORITIES)
        if number != DEFAULT_PRIORITY
    ),
    DEFAULT_PRIORITY,
)
IS_LIVE = "state IN ('active', 'paused')"
# Of job ?1. Older revisions stay only while a run names them, so there are gaps between those.
OLDEST_FOR_UNDO = (
    "coalesce((SELECT id FROM revisions WHERE job_id = ?1 AND restores IS NULL"
    " ORDER BY id DESC LIMIT 1 OFFSET 20), 0)"
)
_TABLES_OF_A_JOB = (
    *("events", "runs", "revisions", "streaks", "watches", "outbox", "links", "backfills"),
    "reminders",
)


class Jobs:
    def __init__(self, db: Database, changes: Changes) -> None:
        self._db, self._changes = db, changes
        self._numbered = (0, 0)  # A transaction, and the number of its changes.

    def get(self, job_id: int) -> Job | None:
        return next(iter(self.where("jobs.id = ?", job_id)), None)

    def these(self, job_ids: Iterable[int]) -> dict[int, Job]:
        return {job.id: job for job in self.where(f"jobs.id IN {each()}", as_list(job_ids))}

    def named(self, name: str) -> Job | None:
        return next(iter(self.where("name = ?", name)), None)

    def all(self, ended_too: bool) -> list[Job]:
        return self.where(f"{'TRUE' if ended_too else IS_LIVE} ORDER BY name")

    def has_name(self, name: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM jobs WHERE name = ?", [name]))

    def names(self) -> set[str]:
        return {name for (name,) in self._db.stream("SELECT CAST(name AS TEXT) FROM jobs")}

    def from_source(self, source: str) -> list[Job]:
        return self.where("source = ? ORDER BY jobs.id", source)

    def sources(self) -> list[str]:
        """The source of every job that has one, each once."""
        rows = self._db.rows("SELECT DISTINCT source FROM jobs WHERE source IS NOT NULL")
        return sorted(source for (source,) in rows if isinstance(source, str))

    def imported(self) -> list[Job]:
        return self.where("substr(source, 1, 7) = 'import:' OR substr(source, 1, 8) = 'crontab:'")

    def of_run_parts(self) -> list[Job]:
        """The jobs that may call run-parts, or be a script in one of its folders."""
        return self.where("instr(definition, 'run-parts') > 0 OR instr(source, '/cron.') > 0")

    def from_other_sources(self, source: str, limit: int) -> list[Job]:
        return self.where(f"source != ? AND {IS_LIVE} LIMIT ?", source, limit)

    def loaded_source(self) -> str | None:
        """The source of the file that a daemon last loaded."""
        source: str | None = self._db.value("SELECT value FROM meta WHERE key = 'loaded'")
        return source

    def set_loaded_source(self, source: str) -> None:
        if source != self.loaded_source():
            self._db.put("meta", "key, value", "loaded", source)

    def as_of(self, job: Job, revision: int) -> Job:
        """The job under an earlier definition, if that is still kept."""
        definition = self._db.value("SELECT definition FROM revisions WHERE id = ?", [revision])
        return replace(job, definition=definition) if definition else job

    def revision_before(self, job: Job) -> int | None:
        """The revision to which an undo goes back, if it is still kept."""
        query = f"SELECT id, restores FROM revisions WHERE job_id = ?1 AND id >= {OLDEST_FOR_UNDO}"
        restores = dict(self._db.rows(query, [job.id]))
        current = job.revision
        while restores.get(current):
            current = restores[current]
        return max((each for each in restores if each < current), default=None)

    def mark_as_restoring(self, revision: int, earlier: int) -> None:
        self._db.execute("UPDATE revisions SET restores = ? WHERE id = ?", [earlier, revision])

    def one_time_and_open(self) -> list[Job]:
        """The jobs that may have an `at`, and are live or have a run that is not dealt with."""
        runs = "jobs.id IN (SELECT job_id FROM runs WHERE {})"
        is_open = [IS_LIVE, runs.format("finished_at IS NULL"), runs.format("run_state = 'dead'")]
        return self.where(f"""({" OR ".join(is_open)}) AND instr(definition, '"at":') > 0""")

    def affected_by_clock_change(self, anchor: int) -> list[Job]:
        return self.where("cursor > ? OR cursor_before_jump IS NOT NULL", anchor)

    def where(self, condition: str, *parameters: object) -> list[Job]:
        jobs = [Job(*row) for row in self._db.stream(f"{_SELECT} WHERE {condition}", parameters)]
        windows: dict[int, str | None] = {}  # Read once each, since they can be megabytes.
        for job in jobs:
            if job.calendar_id:
                if job.calendar_id not in windows:
                    query = "SELECT windows FROM calendars WHERE id = ?"
                    windows[job.calendar_id] = self._db.value(query, [job.calendar_id])
                job.avoided = windows[job.calendar_id]
        return jobs

    def names_like(self, name: str) -> list[str]:
        """Candidates for "did you mean", few enough to compare quickly."""
        rows = self._db.rows(
            "SELECT CAST(name AS TEXT) FROM jobs ORDER BY substr(name, 1, 2) != substr(?1, 1, 2),"
            " abs(length(name) - length(?1)) LIMIT 2000",
            [name],
        )
        return [name for (name,) in rows]

    def count_live(self) -> int:
        # Most jobs are live, so it is quicker to count the others.
        others = "SELECT count(*) FROM jobs WHERE state IN ('done', 'cancelled')"
        return int(self._db.value(f"SELECT (SELECT count(*) FROM jobs) - ({others})"))

    def latest_cursor(self) -> int | None:
        latest: int | None = self._db.value(
            f"SELECT max(cursor) FROM jobs NOT INDEXED WHERE {IS_LIVE} AND cursor < {END_OF_TIME}"
        )
        return latest

    def save(self, job: Job, revised_at: int | None = None) -> None:
        """Store a new or changed job, and mark it for the daemon to reload.

        With `revised_at`, its definition becomes a new revision.
        """
        values = [*_saved_values(job), self.this_change()]
        if job.id:
            self._db.execute(_UPDATE, [*values, job.id])
            self._changes.any_job = True
        else:
            job.id = self._db.insert(_INSERT, values)  # No join can be waiting for a new job.
        self._note_if_exhausted(job)
        if revised_at is not None:
            job.revision = self._db.insert(
                "INSERT INTO revisions (job_id, created_at, definition) VALUES (?, ?, ?)",
                [job.id, revised_at, job.definition],
            )
            self._db.execute("UPDATE jobs SET revision = ? WHERE id = ?", [job.revision, job.id])

    def this_change(self) -> int:
        """The number that marks the jobs which this transaction changes."""
        if self._numbered[0] != self._db.transactions:
            self._db.execute(
                "UPDATE meta SET value = CAST(value AS BIGINT) + 1 WHERE key = 'changes'"
            )
            self._numbered = (self._db.transactions, self.latest_change())
        return self._numbered[1]

    def advance(self, job: Job, old_cursor: int) -> None:
        """Store how far the daemon has got. It is refused if someone moved the job meanwhile."""
        expected = {"id": job.id, "cursor": old_cursor, "revision": job.revision}
        values = {name: getattr(job, name) for name in _PROGRESS}
        self._db.update("jobs", expected, values, StoreUnavailable)
        self._note_if_exhausted(job)

    def _note_if_exhausted(self, job: Job) -> None:
        if job.exhausted:
            self._changes.job_ids.add(job.id)

    def mark_done(self, job_id: int) -> None:
        self._db.execute(
            "UPDATE jobs SET state = 'done', due_at = NULL, paused_until = NULL WHERE id = ?",
            [job_id],
        )

    def delete_history(self, job_ids: list[int], limit: int) -> bool:
        """Delete up to `limit` each of events and finished runs. Return whether more may remain."""
        for table, condition in (("events", ""), ("runs", "AND finished_at IS NOT NULL")):
            rows = f"SELECT id FROM {table} WHERE job_id IN {each()} {condition} LIMIT ?"
            query = f"DELETE FROM {table} WHERE id IN ({rows})"
            if self._db.execute(query, [as_list(job_ids), limit]) == limit:
                return True
        return False

    def delete(self, job_ids: list[int]) -> None:
        self._changes.any_job = True
        self.this_change()  # A draft that was made before this must notice it.
        for table in _TABLES_OF_A_JOB:
            self._db.execute(f"DELETE FROM {table} WHERE job_id IN {each()}", [as_list(job_ids)])
        self._db.execute(f"DELETE FROM jobs WHERE id IN {each()}", [as_list(job_ids)])

    def latest_change(self) -> int:
        return int(self._db.value("SELECT value FROM meta WHERE key = 'changes'"))

    def changed_since(self, change: int) -> list[tuple[int, str, str | None, bool]]:
        """The id, name and source of each, and whether it has links to other jobs."""
        return self._db.rows(
            "SELECT id, CAST(name AS TEXT), source, EXISTS (SELECT 1 FROM links"
            " WHERE job_id = jobs.id AND tie NOT IN ('resource', 'group'))"
            " FROM jobs INDEXED BY jobs_by_change WHERE changed > ?",
            [change],
        )

    def count_among(self, job_ids: Iterable[int]) -> int:
        query = f"SELECT count(*) FROM jobs WHERE id IN {each()}"
        return int(self._db.value(query, [as_list(job_ids)]))

    def due_times(
        self, since: int | None, zone: str | None, boot: str | None
    ) -> Iterator[tuple[int, int, int]]:
        """The due time, id and priority of each job that changed after `since`, or of every job.

        A job planned in another zone or boot, or whose due time is damaged, is due now.
        """
        changed = "" if since is None else "INDEXED BY jobs_by_change"
        return self._db.stream(
            f"SELECT due, id, priority FROM (SELECT jobs.id, {_PRIORITY} AS priority, CASE"
            "   WHEN system_zone != :zone OR boot != :boot THEN 0"
            f"  WHEN due_at NOT BETWEEN 0 AND {END_OF_TIME} THEN 0"
            "   ELSE CAST(due_at AS BIGINT) END AS due"
            f" FROM jobs {changed or 'NOT INDEXED'}"
            " LEFT JOIN revisions ON revisions.id = jobs.revision"
            f" WHERE changed > :since AND {IS_LIVE}"
            ") AS planned WHERE due IS NOT NULL",
            {"since": since or 0, "zone": zone, "boot": boot},
        )
