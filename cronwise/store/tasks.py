"""Processes that are no runs, but that a runner sees through: conditions, deliveries, polls."""

from typing import NamedTuple

from cronwise.store.db.database import Database


class Errand(NamedTuple):
    id: int  # What its runner knows it by: below zero, where no run's id is.
    runner: str
    run_id: int | None
    alert_id: int | None
    calendar_id: int | None


class Errands:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(
        self,
        runner: str,
        run_id: int | None = None,
        alert_id: int | None = None,
        calendar_id: int | None = None,
    ) -> int:
        return -self._db.insert(
            "INSERT INTO errands (runner, run_id, alert_id, calendar_id) VALUES (?, ?, ?, ?)",
            [runner, run_id, alert_id, calendar_id],
        )

    def all(self, node: str = "") -> list[Errand]:
        """Of a cluster's, only those whose runner is that node's."""
        query = "SELECT -id, runner, run_id, alert_id, calendar_id FROM errands"
        rows = (
            self._db.rows(f"{query} WHERE instr(runner, ?) = 1", [node])
            if node
            else self._db.rows(query)
        )
        return [Errand(*row) for row in rows]

    def delete(self, errand: Errand) -> None:
        self._db.execute("DELETE FROM errands WHERE id = ?", [-errand.id])
