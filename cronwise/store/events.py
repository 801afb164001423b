"""The event log."""

import json

from cronwise.core.events import Event
from cronwise.store.database import Database

_encode = json.JSONEncoder(separators=(",", ":")).encode


class Events:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(
        self,
        at: int,
        kind: str,
        job_id: int | None = None,
        job: str | None = None,
        run_id: int | None = None,
        **detail: object,
    ) -> None:
        known = {key: value for key, value in detail.items() if value is not None}
        self._db.execute(
            "INSERT INTO events (at, kind, job_id, job, run_id, detail) VALUES (?, ?, ?, ?, ?, ?)",
            [at, kind, job_id, job, run_id, _encode(known) if known else "{}"],
        )

    def latest_id(self) -> int:
        return int(self._db.value("SELECT coalesce(max(id), 0) FROM events"))

    def after(self, event_id: int, limit: int) -> list[tuple[int, Event]]:
        rows = self._db.rows(
            "SELECT id, at, kind, job_id, job, run_id, detail FROM events"
            " WHERE id > ? ORDER BY id LIMIT ?",
            [event_id, limit],
        )
        return [(row[0], Event._make([*row[1:-1], json.loads(row[-1])])) for row in rows]
