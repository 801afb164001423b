"""Runs that are checked again at a set time, such as after a retry delay or for `--when`."""

from collections.abc import Iterable

from cronwise.core.model.run_state import RunState
from cronwise.core.policy.checks import CheckLimit
from cronwise.core.time.clock_jumps import BIG_JUMP
from cronwise.store.db.database import Database, as_list, each
from cronwise.store.queue import Ready, select_ready
from cronwise.store.states import is_in

_WAITING = is_in([RunState.WAITING, RunState.SUBFLOW])  # A subflow is checked when it times out.


class Waiting:
    def __init__(self, db: Database) -> None:
        self._db = db

    def next_look(self, limit: CheckLimit | None = None) -> int | None:
        """With `limit`, it leaves out the runs that cannot start a check now."""
        condition, parameters = _waiting(limit)
        soonest: int | None = self._db.value(
            f"SELECT look_at FROM runs INDEXED BY runs_waiting WHERE {condition}"
            " AND look_at IS NOT NULL ORDER BY look_at LIMIT 1",
            parameters,
        )
        return soonest

    def due(
        self, now: int, most: int, among: Iterable[int] | None, limit: CheckLimit | None = None
    ) -> list[Ready]:
        """Those that have waited longest come first."""
        condition, parameters = _waiting(limit)
        condition += f" AND look_at <= :now AND (:among IS NULL OR runs.id IN {each(':among')})"
        query = f"{select_ready('INDEXED BY runs_waiting', condition)} ORDER BY look_at LIMIT :most"
        parameters |= {"now": now, "most": most, "among": None if among is None else as_list(among)}
        return [Ready(*row) for row in self._db.rows(query, parameters)]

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


def _waiting(limit: CheckLimit | None) -> tuple[str, dict[str, object]]:
    if limit is None or not limit.job_ids:
        return _WAITING, {}
    is_limited = f"waits_for = 'when' AND (:everyone OR runs.job_id IN {each(':jobs')})"
    parameters = {"everyone": limit.is_for_all, "jobs": as_list(limit.job_ids)}
    return f"{_WAITING} AND NOT ({is_limited})", parameters
