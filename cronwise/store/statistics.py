"""Numbers about runs: running totals for metrics, and measurements from the history."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cronwise.core.options.period import Period
from cronwise.store.db.database import Database
from cronwise.store.periods import runs_within


class Measured(NamedTuple):
    job: str
    status: str
    slots: int
    attempt: int
    duration: int | None
    lateness: int | None  # None for a catch-up run.
    cpu_time: int | None
    peak_memory: int | None


class Statistics:
    def __init__(self, db: Database) -> None:
        self._db = db

    def totals(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT name, value FROM totals"))

    def add_to_totals(self, amounts: Mapping[str, int]) -> None:
        self._db.execute_many(
            "INSERT INTO totals VALUES (?1, ?2)"
            " ON CONFLICT (name) DO UPDATE SET value = totals.value + ?2",
            amounts.items(),
        )

    def dead_letters(self) -> int:
        return int(self._db.value("SELECT count(*) FROM runs WHERE run_state = 'dead'"))

    def unsent_alerts(self, least_tries: int) -> int:
        query = "SELECT count(*) FROM outbox WHERE state IN ('pending', 'sending') AND tries >= ?"
        return int(self._db.value(query, [least_tries]))

    def failing_jobs(self) -> list[tuple[str, int]]:
        return self._db.rows(
            "SELECT CAST(name AS TEXT), failures FROM streaks JOIN jobs ON id = job_id"
            " WHERE state IN ('active', 'paused') ORDER BY name"
        )

    def recent_durations(self, job_id: int) -> list[int]:
        """The durations of the job's last ten successful runs."""
        rows = self._db.rows(
            "SELECT duration FROM runs INDEXED BY runs_by_job WHERE job_id = ?"
            " AND status = 'succeeded' AND typeof(duration) = 'integer' ORDER BY id DESC LIMIT 10",
            [job_id],
        )
        return [duration for (duration,) in rows]

    def measurements(self, job_id: int | None, limit: int, period: Period) -> Iterator[Measured]:
        """The measurements of finished runs, newest first."""
        own = "" if job_id is None else f"AND job_id = {job_id:d}"
        rows = self._db.stream(
            "SELECT CAST(name AS TEXT), status, slots, attempt, duration,"
            " CASE WHEN trigger != 'catch_up' THEN max(0, started_at - runs.due_at) END,"
            " cpu_time, peak_memory FROM runs CROSS JOIN jobs ON jobs.id = job_id"
            f" WHERE +finished_at IS NOT NULL {own} AND {runs_within(period)}"
            " ORDER BY runs.id DESC LIMIT ?",
            [limit],
        )
        return map(Measured._make, rows)
