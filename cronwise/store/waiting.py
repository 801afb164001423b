"""Runs that are looked at again at a set time: after a retry's delay, say, or for `--when`."""

from collections.abc import Iterable

from cronwise.core.time.clock_jumps import BIG_JUMP
from cronwise.store.db.database import Database, as_list, each
from cronwise.store.queue import Ready, select_ready

_WAITING = "waits_for IS NOT NULL AND finished_at IS NULL AND NOT held"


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

    def wake_needy(self, job_id: int, now: int) -> None:
        self._db.execute(
            "UPDATE runs INDEXED BY runs_unfinished SET look_at = ?"
            " WHERE job_id = ? AND finished_at IS NULL AND waits_for = 'needs'",
            [now, job_id],
        )

    def release(self, run_id: int, now: int) -> None:
        self._db.execute(
            "UPDATE runs SET waits_for = NULL, ready_at = ? WHERE id = ?", [now, run_id]
        )

    def look_at(self, run_id: int, instant: int | None) -> None:
        """None while its condition is being tried."""
        self._db.execute("UPDATE runs SET look_at = ? WHERE id = ?", [instant, run_id])

    def hurry(self, run_id: int, now: int) -> None:
        self._db.execute(
            "UPDATE runs SET look_at = min(look_at, ?1), due_at = min(due_at, ?1) WHERE id = ?2",
            [now, run_id],
        )

    def since(self, run_id: int, now: int) -> int:
        """When it began to wait for its condition, which is now if it has yet to."""
        self._db.execute(
            "UPDATE runs SET waits_for = 'when',"
            " waiting_since = min(?1, coalesce(waiting_since, ?1)) WHERE id = ?2",
            [now, run_id],
        )
        return int(self._db.value("SELECT waiting_since FROM runs WHERE id = ?", [run_id]))

    def forget_the_future(self, now: int) -> None:
        """After a wrong clock, whose deadlines would never come."""
        self._db.execute(
            "UPDATE runs INDEXED BY runs_unfinished SET look_at = min(look_at,"
            " ?1 + CASE WHEN waits_for = 'flow' THEN look_at - started_at ELSE 0 END),"
            " due_at = min(due_at, ?1) WHERE finished_at IS NULL"
            " AND (created_at > ?2 OR (waits_for IN ('when', 'needs') AND look_at > ?2))",
            [now, now + BIG_JUMP],
        )
