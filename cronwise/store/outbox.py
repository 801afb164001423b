"""Unsent alerts, and recently sent ones, which decide how soon a repeat may follow."""

import json
from typing import NamedTuple

from cronwise.core.model.alerts import Alert, Target
from cronwise.store.db.database import Database

_SAME_TARGET = "job_id = ? AND channel = ? AND fingerprint = ?"
# A target gets one alert at a time. A recovery or ping also waits for earlier retries.
_IS_SENDABLE = (
    "state = 'pending' AND NOT EXISTS (SELECT 1 FROM outbox other INDEXED BY outbox_by_target"
    " WHERE (other.job_id, other.channel, other.fingerprint)"
    " = (outbox.job_id, outbox.channel, outbox.fingerprint) AND (other.state = 'sending'"
    " OR (other.state = 'pending' AND other.tries > 0 AND other.id < outbox.id"
    " AND (outbox.kind = 'recovered' OR outbox.channel = 'ping'))))"
)


class Delivery(NamedTuple):
    id: int
    target: Target
    alert: Alert
    state: str
    due_at: int
    held: bool
    tries: int
    error: str | None


class Outbox:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, target: Target, alert: Alert, due_at: int, held: bool, tries: int) -> None:
        self._db.execute(
            "INSERT INTO outbox (job_id, channel, fingerprint, kind, facts, state, due_at,"
            " held, tries) VALUES (?, ?, ?, ?, ?, 'pending', ?, ?, ?)",
            [*target, alert.kind, json.dumps(alert._asdict()), due_at, held, tries],
        )

    def get(self, delivery_id: int) -> Delivery | None:
        return next(iter(self._select("id = ?", delivery_id)), None)

    def to(self, target: Target) -> list[Delivery]:
        return self._select(f"{_SAME_TARGET} ORDER BY id", *target)

    def of_job(self, job_id: int) -> list[Delivery]:
        return self._select("job_id = ? ORDER BY id", job_id)

    def unsent(self) -> list[Delivery]:
        return self._select("state IN ('pending', 'sending') ORDER BY id")

    def next_due(self) -> int | None:
        soonest: int | None = self._db.value(
            f"SELECT due_at FROM outbox WHERE {_IS_SENDABLE} ORDER BY due_at LIMIT 1"
        )
        return soonest

    def take_next(self, now: int, job_id: int | None) -> Delivery | None:
        condition = f"{_IS_SENDABLE} AND due_at <= ? AND job_id = coalesce(?, job_id)"
        for delivery in self._select(f"{condition} ORDER BY id LIMIT 1", now, job_id):
            self._db.execute("UPDATE outbox SET state = 'sending' WHERE id = ?", [delivery.id])
            return delivery
        return None

    def mark_sent(self, delivery: Delivery, now: int) -> None:
        self._db.execute(
            "UPDATE outbox SET state = 'sent', due_at = ?, error = NULL WHERE id = ?",
            [now, delivery.id],
        )

    def try_again(self, delivery: Delivery, due_at: int, error: str) -> None:
        self._db.execute(
            "UPDATE outbox SET state = 'pending', due_at = ?, tries = tries + 1, error = ?"
            " WHERE id = ?",
            [due_at, error, delivery.id],
        )

    def delete(self, deliveries: list[Delivery]) -> None:
        self._db.execute_many("DELETE FROM outbox WHERE id = ?", [[each.id] for each in deliveries])

    def reset_future_times(self, now: int, horizon: int) -> None:
        self._db.execute("UPDATE outbox SET due_at = ? WHERE due_at > ?", [now, horizon])

    def _select(self, condition: str, *parameters: object) -> list[Delivery]:
        rows = self._db.rows(
            "SELECT id, job_id, channel, fingerprint, kind, facts, state, due_at, held, tries,"
            f" error FROM outbox WHERE {condition}",
            parameters,
        )
        return [Delivery(row[0], Target(*row[1:4]), _alert(*row[4:6]), *row[6:]) for row in rows]


def _alert(kind: str, facts: str) -> Alert:
    try:
        return Alert(**json.loads(facts))
    except (ValueError, TypeError):
        return Alert(kind, "", 0, "its details cannot be read")
