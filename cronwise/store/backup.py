"""Copying the database out, and making a copy fit to take its place."""

from cronwise.store.db.database import Database
from cronwise.store.db.sqlite import Sqlite


class Backup:
    def __init__(self, db: Database) -> None:
        self._db = db

    def write(self, path: str) -> None:
        """Write a consistent snapshot to an empty file, without blocking writers."""
        self._db.copy_to(path)

    def last_ids(self) -> dict[str, int]:
        return self._db.last_ids()

    def use_ids_after(self, last_ids: dict[str, int]) -> None:
        """An id is never reused, even one that was given out after the backup."""
        own = self.last_ids()
        for table, last in last_ids.items():
            self._db.set_last_id(table, max(last, own.get(table, 0)))

    def take_over(self, source: "Backup") -> None:
        """Replace all rows with those of a SQLite database. Both must be in a transaction."""
        assert isinstance(source._db, Sqlite)
        for table, columns in source._db.columns().items():
            rows = source._db.stream(f"SELECT {', '.join(columns)} FROM {table}")
            self._db.fill(table, columns, rows)
        self.use_ids_after(source.last_ids())

    def cursors(self) -> dict[int, int]:
        return dict(self._db.rows("SELECT id, cursor FROM jobs WHERE typeof(cursor) = 'integer'"))

    def drop_tasks_and_outbox(self) -> None:
        self._db.execute("DELETE FROM errands")
        self._db.execute("DELETE FROM outbox")

    def runs_with_logs(self) -> list[tuple[int, int]]:
        """The job id and run id of each run that has a log."""
        return self._db.rows("SELECT job_id, id FROM runs WHERE log_size > 0")
