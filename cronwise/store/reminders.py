"""When each job's next reminder is due, and which upcoming slots were already announced."""

from cronwise.core.time.instants import END_OF_TIME
from cronwise.store.db.database import Database


class Reminders:
    def __init__(self, db: Database) -> None:
        self._db = db

    def wake(self, job_id: int) -> None:
        self._db.execute(
            "INSERT INTO reminders VALUES (?, 0, '') ON CONFLICT (job_id) DO UPDATE SET due_at = 0",
            [job_id],
        )

    def wake_all(self) -> None:
        self._db.execute("UPDATE reminders SET due_at = 0")

    def wake_for_calendar(self, calendar_id: int) -> None:
        self._db.execute(
            "UPDATE reminders SET due_at = 0"
            " WHERE job_id IN (SELECT id FROM jobs WHERE calendar_id = ?)",
            [calendar_id],
        )

    def next_due(self) -> int | None:
        """A damaged time is ignored until the next daemon start resets every reminder."""
        query = f"SELECT CAST(min(due_at) AS BIGINT) FROM reminders WHERE due_at < {END_OF_TIME}"
        soonest: int | None = self._db.value(query)
        return soonest

    def due(self, now: int, limit: int) -> list[tuple[int, set[int]]]:
        query = "SELECT job_id, sent FROM reminders WHERE due_at <= ? LIMIT ?"
        return [
            (job_id, {int(slot) for slot in str(sent).split() if slot.isdecimal()})
            for job_id, sent in self._db.rows(query, [now, limit])
        ]

    def save(self, job_id: int, due_at: int | None, sent: set[int]) -> None:
        slots = " ".join(map(str, sent))
        self._db.put("reminders", "job_id, due_at, sent", job_id, due_at, slots)
