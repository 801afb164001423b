"""Bookings of resources."""

from cronwise.core.model.limits import Booking
from cronwise.store.db.database import Database

_COLUMNS = "id, resource, starts_at, ends_at, units, booked_by, note"


class Bookings:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, booking: Booking) -> Booking:
        insert = f"INSERT INTO bookings ({_COLUMNS.removeprefix('id, ')}) VALUES (?, ?, ?, ?, ?, ?)"
        return booking._replace(id=self._db.insert(insert, booking[1:]))

    def get(self, booking_id: int) -> Booking | None:
        rows = self._db.rows(f"SELECT {_COLUMNS} FROM bookings WHERE id = ?", [booking_id])
        return Booking(*rows[0]) if rows else None

    def during(self, start: int, end: int, resource: str | None = None) -> list[Booking]:
        """The bookings that overlap this period. One that ends as the period starts does not."""
        rows = self._db.rows(
            f"SELECT {_COLUMNS} FROM bookings WHERE ends_at > ? AND starts_at < ?"
            " AND resource = coalesce(?, resource) AND typeof(ends_at) = 'integer'"
            " AND typeof(units) = 'integer' ORDER BY starts_at, id",
            [start, end, resource],
        )
        return list(map(Booking._make, rows))

    def delete(self, booking_id: int) -> None:
        self._db.execute("DELETE FROM bookings WHERE id = ?", [booking_id])

    def delete_ended_before(self, instant: int) -> None:
        self._db.execute("DELETE FROM bookings WHERE ends_at < ?", [instant])
