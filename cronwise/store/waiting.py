"""Runs that are checked again at a set time, such as after a retry delay or for `--when`."""

from collections.abc import Iterable

from cronwise.core.model.run_state import RunState
from cronwise.core.time.clock_jumps import BIG_JUMP
from cronwise.store.db.database import Database, as_list, each
from cronwise.store.queue import Ready, select_ready
from cronwise.store.states import is_in

_WAITING = is_in([RunState.WAITING, RunState.SUBFLOW])  # A subflow is checked when it times out.


class Waiting:
    def __init__(self, db: Database) -> None:
        self._db = db

    def next_look(self) -> int | None:
        soonest: int | None = self._db.value(
            f"SELECT min(look_at) FROM runs INDEXED BY runs_waiting WHERE {_WAITING}"
        )
        return soonest

    def due(self, now: int, limit: int, among: Iterable[int] | None) -> list[Ready]:
        condition = f"{_WAITING} AND look_at <= ?1 AND (?2 IS NULL OR runs.id IN {each('?2')})"
        query = f"{select_ready('INDEXED BY runs_waiting', condition)} ORDER BY look_at LIMIT ?3"
        chosen = None if among is None else as_list(among)
        return [Ready(*row) for row in self._db.rows(query, [now, chosen, limit])]

    def wake_for_needs(self, job_id: int, now: int) -> None:
        self._db.execute(
            "UPDATE runs INDEXED BY runs_unfinished SET look_at = ?"
            " WHERE job_id = ? AND finished_at IS NULL AND waits_for = 'needs'",
            [now, job_id],
        )

    def clear_timeout(self, subflow_id: int) -> None:
        self._db.execute("UPDATE runs SET look_at = NULL WHERE id = ?", [subflow_id])

    def hurry(self, run_id: int, now: int) -> None:
        self._db.execute(
            "UPDATE runs SET look_at = min(look_at, ?1), due_at = min(due_at, ?1) WHERE id = ?2",
            [now, run_id],
        )

    def reset_future_times(self, now: int) -> None:
        """Reset the deadlines that a wrong clock set far in the future."""
        self._db.execute(
            "UPDATE runs INDEXED BY runs_unfinished SET look_at = min(look_at,"
            " ?1 + CASE WHEN waits_for = 'flow' THEN look_at - started_at ELSE 0 END),"
            " due_at = min(due_at, ?1) WHERE finished_at IS NULL"
            " AND (created_at > ?2 OR (waits_for IN ('when', 'needs') AND look_at > ?2))",
            [now, now + BIG_JUMP],
        )
