"""The alert state of each job. Unlike history, it is never pruned."""

from typing import NamedTuple

from cronwise.store.db.database import Database


class AlertState(NamedTuple):
    succeeded_at: int | None = None
    is_alerting: bool = False  # A problem was alerted, and the job has not recovered since.
    overdue_at: int | None = None  # The deadline set by `--expect-every`.


class AlertStates:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, job_id: int) -> AlertState:
        rows = self._db.rows(
            "SELECT succeeded_at, troubled, overdue_at FROM watches WHERE job_id = ?", [job_id]
        )
        return AlertState(*rows[0]) if rows else AlertState()

    def save(self, job_id: int, state: AlertState) -> None:
        self._db.put("watches", "job_id, succeeded_at, troubled, overdue_at", job_id, *state)

    def note_success(self, job_id: int, at: int, overdue_at: int | None) -> bool:
        """Record a success, and return whether it is a recovery from an alerted problem."""
        was_healthy = self._db.execute(
            "INSERT INTO watches VALUES (?1, ?2, FALSE, ?3) ON CONFLICT (job_id)"
            " DO UPDATE SET succeeded_at = ?2, overdue_at = ?3 WHERE NOT watches.troubled",
            [job_id, at, overdue_at],
        )
        if not was_healthy:
            self.save(job_id, AlertState(at, False, overdue_at))
        return not was_healthy

    def next_deadline(self) -> int | None:
        soonest: int | None = self._db.value(
            "SELECT min(overdue_at) FROM watches WHERE overdue_at IS NOT NULL"
        )
        return soonest

    def overdue(self, now: int, limit: int) -> list[int]:
        query = "SELECT job_id FROM watches WHERE overdue_at <= ? LIMIT ?"
        return [job_id for (job_id,) in self._db.rows(query, [now, limit])]

    def expecting_after(self, instant: int) -> list[int]:
        query = "SELECT job_id FROM watches WHERE overdue_at > ?"
        return [job_id for (job_id,) in self._db.rows(query, [instant])]

    def last_successes(self) -> list[tuple[str, int]]:
        """Each job's name and last success.

        A live job without one gets zero, which a monitoring rule can match.
        """
        return self._db.rows(
            "SELECT CAST(name AS TEXT), coalesce(succeeded_at, 0) FROM jobs"
            " LEFT JOIN watches ON job_id = id WHERE state IN ('active', 'paused')"
            " OR (state = 'done' AND succeeded_at > 0) ORDER BY name"
        )
