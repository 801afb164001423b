"""How many runs of each job have failed in a row, and whether that has opened its breaker."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from cronwise.store.db.database import Database, as_list, each


class BreakerState(NamedTuple):
    failures: int = 0
    open_until: int | None = None


class Breakers:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._without_failures: set[int] = set()

    @contextmanager
    def looked_up(self, job_ids: set[int]) -> Iterator[None]:
        """Use in a transaction, to ask about many jobs with one query."""
        query = f"SELECT job_id FROM streaks WHERE job_id IN {each()}"
        failing = self._db.rows(query, [as_list(job_ids)]) if job_ids else []
        self._without_failures = job_ids - {job_id for (job_id,) in failing}
        try:
            yield
        finally:
            self._without_failures = set()

    def get(self, job_id: int) -> BreakerState:
        if job_id in self._without_failures:
            return BreakerState()
        rows = self._db.rows("SELECT failures, open_until FROM streaks WHERE job_id = ?", [job_id])
        return BreakerState(*rows[0]) if rows else BreakerState()

    def all(self) -> dict[int, BreakerState]:
        rows = self._db.rows("SELECT job_id, failures, open_until FROM streaks")
        return {job_id: BreakerState(*rest) for job_id, *rest in rows}

    def save(self, job_id: int, state: BreakerState) -> None:
        if state.failures:
            self._without_failures.discard(job_id)
            self._db.put("streaks", "job_id, failures, open_until", job_id, *state)
        else:
            self._db.execute("DELETE FROM streaks WHERE job_id = ?", [job_id])
