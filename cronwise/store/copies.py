"""Copying the database out, and making a copy fit to take its place."""

from cronwise.store.database import Database


class Copies:
    def __init__(self, db: Database) -> None:
        self._db = db

    def write(self, path: str) -> None:
        """One consistent state, into an empty file. It holds up no writer."""
        self._db.copy_to(path)

    def last_ids(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT name, seq FROM sqlite_sequence"))

    def use_ids_after(self, last_ids: dict[str, int]) -> None:
        """An id is never reused, even one that was given out after the backup."""
        for table, last in (self.last_ids() | last_ids).items():
            last = max(last, self.last_ids().get(table, 0))
            self._db.execute("DELETE FROM sqlite_sequence WHERE name = ?", [table])
            self._db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [table, last])

    def cursors(self) -> dict[int, int]:
        return dict(self._db.rows("SELECT id, cursor FROM jobs WHERE typeof(cursor) = 'integer'"))

    def drop_work_in_hand(self) -> None:
        self._db.execute("DELETE FROM errands")
        self._db.execute("DELETE FROM outbox")

    def runs_with_logs(self) -> list[tuple[int, int]]:
        """As job and run ids."""
        return self._db.rows("SELECT job_id, id FROM runs WHERE log_size > 0")
