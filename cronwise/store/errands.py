"""Processes that are no runs, but that a runner sees through: conditions, deliveries, polls."""

from typing import NamedTuple

from cronwise.store.database import Database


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
        inserted = self._db.execute(
            "INSERT INTO errands (runner, run_id, alert_id, calendar_id) VALUES (?, ?, ?, ?)",
            [runner, run_id, alert_id, calendar_id],
        )
        return -(inserted.lastrowid or 0)

    def all(self) -> list[Errand]:
        rows = self._db.rows("SELECT -id, runner, run_id, alert_id, calendar_id FROM errands")
        return [Errand(*row) for row in rows]

    def delete(self, errand: Errand) -> None:
        self._db.execute("DELETE FROM errands WHERE id = ?", [-errand.id])
