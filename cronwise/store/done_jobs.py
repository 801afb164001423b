"""Finding the jobs that are done, and that nothing needs any more."""

from cronwise.core.model.graph import TO_JOBS
from cronwise.store.db.database import Database

_NAMES_A_JOB = f"tie IN ({', '.join(repr(str(tie)) for tie in TO_JOBS)})"
_IS_REMOVABLE = (
    "source IS NULL"
    # A job that was changed or run again since it was done counts from then.
    " AND (SELECT created_at FROM revisions WHERE revisions.id = jobs.revision) < ?1"
    " AND NOT EXISTS (SELECT 1 FROM runs INDEXED BY runs_by_job WHERE job_id = jobs.id"
    " AND (run_state != 'finished' OR finished_at >= ?1))"
    f" AND NOT EXISTS (SELECT 1 FROM links WHERE target = jobs.name AND {_NAMES_A_JOB})"
    " AND NOT EXISTS (SELECT 1 FROM outbox WHERE job_id = jobs.id AND outbox.state != 'sent')"
)


class DoneJobs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def last_before_upgrade(self) -> int:
        """The highest id of a job that was added by a release without `keep_done`."""
        return int(self._db.value("SELECT value FROM meta WHERE key = 'last_old_job'") or 0)

    def removable(self, ended_before: int, after: int, window: int) -> tuple[list[int], int | None]:
        """The removable ones among the next done jobs, and the id to go on from if more remain."""
        rows = self._db.rows(
            f"SELECT id, {_IS_REMOVABLE} FROM jobs INDEXED BY jobs_by_state"
            " WHERE state = 'done' AND id > ?2 ORDER BY id LIMIT ?3",
            [ended_before, after, window],
        )
        reached = rows[-1][0] if len(rows) == window else None
        return [job_id for job_id, is_removable in rows if is_removable], reached
