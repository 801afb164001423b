"""What happened in a period, summed up for each job."""

from typing import NamedTuple

from cronwise.store.db.database import Database


class Tally(NamedTuple):
    """The runs of one job that ended with one status."""

    job_id: int
    status: str
    slots: int
    newest: int  # A run's id.
    longest: int | None


class Digest:
    def __init__(self, db: Database) -> None:
        self._db = db

    def tallies(self, since: int) -> list[Tally]:
        rows = self._db.rows(
            "SELECT job_id, status, CAST(sum(slots) AS BIGINT), max(id), max(duration)"
            " FROM runs INDEXED BY runs_by_age WHERE finished_at IS NOT NULL AND finished_at >= ?"
            " GROUP BY job_id, status",
            [since],
        )
        return list(map(Tally._make, rows))

    def durations(self, job_id: int, limit: int) -> list[tuple[int, int]]:
        """The id and duration of the job's newest successes."""
        return self._db.rows(
            "SELECT id, duration FROM runs INDEXED BY runs_by_job WHERE job_id = ?"
            " AND status = 'succeeded' AND duration IS NOT NULL ORDER BY id DESC LIMIT ?",
            [job_id, limit],
        )

    def longest_success(self, job_id: int, since: int) -> int:
        query = (
            "SELECT id FROM runs INDEXED BY runs_by_job WHERE job_id = ? AND status = 'succeeded'"
            " AND finished_at >= ? AND duration IS NOT NULL ORDER BY duration DESC LIMIT 1"
        )
        return int(self._db.value(query, [job_id, since]) or 0)
