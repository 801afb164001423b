"""Reading runs, and recording the slots that did not run."""

from collections.abc import Iterable, Sequence

from cronwise.core.jobs.job import Job
from cronwise.core.model.run import UNFINISHED, Run, RunSummary, SlotRange, Status, Trigger
from cronwise.store.db.database import Database, as_list, each

DEAD = "dead"  # Can be asked for like a status.

_COLUMNS = ", ".join(
    "CAST(name AS TEXT)" if name == "job" else f"runs.{name}" for name in Run._fields
)
_GLANCE = "SELECT id, status, finished_at FROM runs INDEXED BY runs_by_job WHERE job_id = ?1"


class History:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, run_id: int) -> Run | None:
        return next(iter(self._select("runs.id = ?", run_id)), None)

    def newest(self, job_id: int | None, status: str | None = None, limit: int = -1) -> list[Run]:
        return self.page("TRUE", job_id, status, limit)

    def page(
        self, condition: str, job_id: int | None, status: str | None, limit: int, *values: object
    ) -> list[Run]:
        """Newest first, of those that meet the condition."""
        conditions, index = [condition], ""
        if job_id is not None:
            conditions.append("job_id = ?")
            values, index = (*values, job_id), "runs_by_job"
        if status is not None:
            conditions.append(
                "unresolved = 'dead'" if status == DEAD else f"status = '{Status(status)}'"
            )
        # Spelled as the partial indexes are, so that a rare status costs no scan.
        if status == DEAD:
            index = "runs_dead"
        elif status in UNFINISHED:
            conditions.append("finished_at IS NULL")
            index = "runs_unfinished"
        elif job_id is None and status not in (None, Status.SUCCEEDED):
            conditions.append("finished_at IS NOT NULL AND status != 'succeeded'")
            index = "runs_unusual"
        condition = f"{' AND '.join(conditions)} ORDER BY runs.id DESC LIMIT ?"
        return self._select(condition, *values, limit, index=index)

    def recent(self, job_id: int, limit: int) -> list[RunSummary]:
        """The newest, with one standing for all that are queued, which would crowd out results."""
        rows = self._db.rows(
            "SELECT * FROM (SELECT id, status, finished_at FROM runs INDEXED BY runs_unfinished"
            " WHERE job_id = ?1 AND finished_at IS NULL AND status = 'queued' LIMIT 1) AS q"
            f" UNION ALL SELECT * FROM ({_GLANCE} AND status != 'queued' ORDER BY id DESC LIMIT ?2)"
            " AS others LIMIT ?2",
            [job_id, limit],
        )
        return list(map(RunSummary._make, rows))

    def latest_among(self, job_id: int, statuses: Sequence[Status]) -> RunSummary | None:
        marks = ", ".join("?" * len(statuses))
        query = f"{_GLANCE} AND status IN ({marks}) ORDER BY id DESC LIMIT 1"
        return next(map(RunSummary._make, self._db.rows(query, [job_id, *statuses])), None)

    def latest_started(self, job_id: int) -> Run | None:
        condition = "job_id = ? AND started_at IS NOT NULL ORDER BY runs.id DESC LIMIT 1"
        return next(iter(self._select(condition, job_id, index="runs_by_job")), None)

    def after(self, job_id: int, run_id: int) -> list[Run]:
        condition = "job_id = ? AND runs.id > ? ORDER BY runs.id"
        return self._select(condition, job_id, run_id, index="runs_by_job")

    def attempts(self, run: Run) -> list[Run]:
        """Those of this run that are kept, oldest first."""
        condition = "job_id = ? AND origin = ? AND slot = ? ORDER BY attempt"
        return self._select(condition, run.job_id, run.origin, run.slot, index="runs_once")

    def last_attempts(self, job_id: int, origin: str, slot: int) -> list[Run]:
        """The last two at a slot, newest first. It may lie within a row's stretch."""
        condition = "job_id = ? AND origin = ? AND slot <= ? ORDER BY slot DESC, attempt DESC"
        rows = self._select(f"{condition} LIMIT 2", job_id, origin, slot, index="runs_once")
        return [row for row in rows if row.slot == rows[0].slot and row.last_slot >= slot]

    def starting_within(self, job_id: int, origin: str, first: int, last: int) -> list[Run]:
        condition = "job_id = ? AND origin = ? AND slot BETWEEN ? AND ? ORDER BY slot, attempt"
        return self._select(condition, job_id, origin, first, last, index="runs_once")

    def where(self, index: str, condition: str, *parameters: object) -> list[Run]:
        """For the other parts of the store."""
        return self._select(condition, *parameters, index=index)

    def unfinished(self, limit: int) -> list[Run]:
        condition = "finished_at IS NULL ORDER BY status DESC, runs.id LIMIT ?"
        return self._select(condition, limit, index="runs_unfinished")

    def unfinished_of(self, job_id: int) -> list[Run]:
        condition = "job_id = ? AND finished_at IS NULL ORDER BY runs.id"
        return self._select(condition, job_id, index="runs_unfinished")

    def next_id(self) -> int:
        return int(self._db.value("SELECT coalesce(max(id), 0) + 1 FROM runs"))

    def these(self, run_ids: Iterable[int]) -> list[Run]:
        return self._select(f"runs.id IN {each()} ORDER BY runs.id", as_list(run_ids))

    def ended(self, limit: int) -> list[Run]:
        condition = "finished_at IS NOT NULL ORDER BY finished_at DESC LIMIT ?"
        return self._select(condition, limit, index="runs_by_age")

    def dead(self, job_id: int | None) -> list[Run]:
        """Newest first."""
        return self.newest(job_id, DEAD)

    def touching(self, job_id: int, first: int, last: int) -> list[Run]:
        """The rows whose slots may lie in this stretch, oldest first."""
        condition = "job_id = ? AND last_slot >= ? AND slot <= ? ORDER BY runs.id"
        return self._select(condition, job_id, first, last, index="runs_by_job")

    def reaching_past(self, job_id: int, origin: str, instant: int) -> list[Run]:
        return self._select("job_id = ? AND origin = ? AND last_slot > ?", job_id, origin, instant)

    def _select(self, condition: str, *parameters: object, index: str = "") -> list[Run]:
        source = f"runs {index and f'INDEXED BY {index}'} CROSS JOIN jobs ON jobs.id = job_id"
        rows = self._db.rows(f"SELECT {_COLUMNS} FROM {source} WHERE {condition}", parameters)
        return [Run(*row) for row in rows]

    def add_not_run(
        self,
        job: Job,
        origin: str,
        trigger: Trigger,
        slots: SlotRange,
        status: Status,
        reason: str,
        now: int,
    ) -> int | None:
        """The new row's id, or None if its first slot already has one."""
        inserted = self._db.insert(
            "INSERT INTO runs (job_id, revision, origin, trigger, slot, last_slot, slots, status,"
            " reason, created_at, finished_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT DO NOTHING",
            [job.id, job.revision, origin, trigger, *slots, status, reason, now, now],
        )
        return inserted or None

    def set_reason(self, run_id: int, reason: str) -> None:
        self._db.execute("UPDATE runs SET reason = ? WHERE id = ?", [reason, run_id])

    def set_unresolved(self, run_id: int, how: str | None) -> None:
        self._db.execute("UPDATE runs SET unresolved = ? WHERE id = ?", [how, run_id])

    def restretch(self, run_id: int, slots: SlotRange | None, now: int) -> None:
        """Change which slots a row stands for. With none, the row goes."""
        if slots is None:
            self._db.execute(
                "DELETE FROM events WHERE run_id = ?1"
                " AND job_id = (SELECT job_id FROM runs WHERE id = ?1)",
                [run_id],
            )
            self._db.execute("DELETE FROM runs WHERE id = ?", [run_id])
        else:
            self._db.execute(
                "UPDATE runs SET last_slot = ?, slots = ?, finished_at = ? WHERE id = ?",
                [slots.last, slots.slots, now, run_id],
            )
