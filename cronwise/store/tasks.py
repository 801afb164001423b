"""Processes that are no runs, but that a runner sees through: conditions, deliveries, polls.

Their table keeps the name that it was released with, `errands`.
"""

from typing import NamedTuple

from cronwise.store.db.database import Database


class Task(NamedTuple):
    id: int  # What its runner knows it by: below zero, where no run's id is.
    runner: str
    run_id: int | None
    alert_id: int | None
    calendar_id: int | None


class Tasks:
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

    def all(self, node: str = "") -> list[Task]:
        """Of a cluster's, only those whose runner is that node's."""
        query = "SELECT -id, runner, run_id, alert_id, calendar_id FROM errands"
        rows = (
            self._db.rows(f"{query} WHERE instr(runner, ?) = 1", [node])
            if node
            else self._db.rows(query)
        )
        return [Task(*row) for row in rows]

    def delete(self, task: Task) -> None:
        self._db.execute("DELETE FROM errands WHERE id = ?", [-task.id])
