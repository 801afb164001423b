"""How many runs of each job have failed in a row, and whether that has opened its breaker."""

from typing import NamedTuple

from cronwise.store.db.database import Database


class BreakerState(NamedTuple):
    failures: int = 0
    open_until: int | None = None


class Breakers:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, job_id: int) -> BreakerState:
        rows = self._db.rows("SELECT failures, open_until FROM streaks WHERE job_id = ?", [job_id])
        return BreakerState(*rows[0]) if rows else BreakerState()

    def all(self) -> dict[int, BreakerState]:
        rows = self._db.rows("SELECT job_id, failures, open_until FROM streaks")
        return {job_id: BreakerState(*rest) for job_id, *rest in rows}

    def save(self, job_id: int, state: BreakerState) -> None:
        if state.failures:
            self._db.put("streaks", "job_id, failures, open_until", job_id, *state)
        else:
            self._db.execute("DELETE FROM streaks WHERE job_id = ?", [job_id])
