"""Outside calendars, each as it was last read in one zone."""

from typing import NamedTuple

from cronwise.core.time.instants import END_OF_TIME
from cronwise.store.db.database import Database

# A damaged due time is read as zero, so the calendar is polled at once.
_COLUMNS = (
    f"id, source, zone, CASE WHEN due_at NOT BETWEEN 0 AND {END_OF_TIME} THEN 0"
    " ELSE CAST(due_at AS BIGINT) END, file_stamp, CAST(read_at AS BIGINT), error"
)
_IN_USE = "EXISTS (SELECT 1 FROM jobs WHERE calendar_id = calendars.id AND state != 'cancelled')"


class Calendar(NamedTuple):
    id: int
    source: str
    zone: str
    due_at: int | None  # None while it is being fetched.
    file_stamp: str | None
    read_at: int | None  # When it was last read successfully.
    error: str | None


class Calendars:
    def __init__(self, db: Database) -> None:
        self._db = db

    def find_or_add(self, source: str, zone: str) -> tuple[int, str | None]:
        """Return the calendar's id and its stored windows."""
        self._db.execute(
            "INSERT INTO calendars (source, zone, due_at) VALUES (?, ?, 0) ON CONFLICT DO NOTHING",
            [source, zone],
        )
        query = "SELECT id, windows FROM calendars WHERE source = ? AND zone = ?"
        ((calendar_id, windows),) = self._db.rows(query, [source, zone])
        return calendar_id, windows

    def windows(self, source: str, zone: str) -> str | None:
        query = "SELECT windows FROM calendars WHERE source = ? AND zone = ?"
        windows: str | None = self._db.value(query, [source, zone])
        return windows

    def get(self, calendar_id: int | None) -> Calendar | None:
        return next(iter(self._select("id = ?", calendar_id)), None)

    def in_use(self) -> list[Calendar]:
        return self._select(_IN_USE)

    def unused(self) -> list[Calendar]:
        return self._select("NOT EXISTS (SELECT 1 FROM jobs WHERE calendar_id = calendars.id)")

    def _select(self, condition: str, *parameters: object) -> list[Calendar]:
        query = f"SELECT {_COLUMNS} FROM calendars WHERE {condition}"
        return list(map(Calendar._make, self._db.rows(query, parameters)))

    def save(self, calendar: Calendar) -> None:
        self._db.execute(
            "UPDATE calendars SET due_at = ?, file_stamp = ?, read_at = ?, error = ? WHERE id = ?",
            [*calendar[3:], calendar.id],
        )

    def save_windows(self, calendar_id: int, windows: str | None) -> None:
        """Store the windows. None keeps the old ones, but still marks the calendar as polled."""
        self._db.execute(
            "UPDATE calendars SET windows = coalesce(?, windows, '[]') WHERE id = ?",
            [windows, calendar_id],
        )

    def make_all_due(self) -> None:
        self._db.execute(
            "UPDATE calendars SET due_at = 0"
            " WHERE id NOT IN (SELECT calendar_id FROM errands WHERE calendar_id IS NOT NULL)"
        )

    def delete(self, calendar_id: int) -> None:
        self._db.execute("DELETE FROM calendars WHERE id = ?", [calendar_id])
