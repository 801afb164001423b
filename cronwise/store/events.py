"""The event log."""

import json
from collections.abc import Mapping
from typing import Any

from cronwise.core.model.cause import Cause
from cronwise.core.model.events import Event
from cronwise.core.options.period import ALL_TIME, Period
from cronwise.store.db.database import Database

Stored = tuple[int, Event]  # With its id.
EventRow = tuple[int, str, int | None, str | None, int | None, str]

_COLUMNS = "at, kind, job_id, job, run_id, detail"
_OBSERVED = "(SELECT CAST(value AS BIGINT) FROM meta WHERE key = 'observed')"
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def event_row(
    at: int,
    kind: str,
    job_id: int | None,
    job: str | None,
    run_id: int | None,
    detail: Mapping[str, object],
) -> EventRow:
    known = {key: value for key, value in detail.items() if value is not None}
    if isinstance(cause := known.get("cause"), Cause):
        known["cause"] = cause.to_stored()
    return at, kind, job_id, job, run_id, _encode(known) if known else "{}"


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
        self.add_row(event_row(at, kind, job_id, job, run_id, detail))

    def add_row(self, row: EventRow) -> None:
        self._db.append("events", _COLUMNS, *row)

    def latest_id(self) -> int:
        return int(self._db.value("SELECT coalesce(max(id), 0) FROM events"))

    def after(self, event_id: int, limit: int, job_id: int | None = None) -> list[Stored]:
        own = "" if job_id is None else f"AND events.job_id = {job_id:d}"
        return self.where(f"events.id > ? {own} ORDER BY events.id LIMIT ?", event_id, limit)

    def newest(self, job_id: int | None, limit: int, period: Period = ALL_TIME) -> list[Stored]:
        """The latest `limit` events, oldest first."""
        own = "TRUE" if job_id is None else f"events.job_id = {job_id:d}"
        condition = f"{own} AND at BETWEEN ? AND ? ORDER BY events.id DESC LIMIT ?"
        return self.where(condition, *period, limit)[::-1]

    def about(self, job_id: int | None, run_id: int | None = None) -> list[Event]:
        """The events with exactly this job and run, oldest first.

        None matches events that have no job, or no run.
        """
        condition = "events.job_id IS ? AND run_id IS ? ORDER BY events.id"
        return [event for _, event in self.where(condition, job_id, run_id)]

    def of_kinds(self, kinds: list[str], since: int, limit: int) -> list[Event]:
        """The newest events of no run, oldest first."""
        marks = ", ".join("?" * len(kinds))
        condition = f"run_id IS NULL AND at >= ? AND kind IN ({marks}) ORDER BY events.id DESC"
        return [each for _, each in self.where(f"{condition} LIMIT ?", since, *kinds, limit)][::-1]

    def unobserved(self, limit: int) -> list[Stored]:
        """The events not yet observed, except for frequent kinds that no observer needs."""
        return self.where(
            f"events.id > {_OBSERVED} AND kind NOT IN ('run.queued', 'run.taken')"
            " AND (kind != 'job.added' OR detail LIKE '%expect_every%') ORDER BY events.id LIMIT ?",
            limit,
        )

    def has_unobserved(self) -> bool:
        query = f"SELECT max(id) > {_OBSERVED} FROM events"
        return bool(self._db.value(query))

    def mark_observed(self, event_id: int) -> None:
        self._db.execute("UPDATE meta SET value = ? WHERE key = 'observed'", [event_id])

    def where(self, condition: str, *parameters: object) -> list[Stored]:
        rows = self._db.rows(
            "SELECT events.id, at, kind, events.job_id, job, run_id, detail, trace FROM events"
            f" LEFT JOIN runs ON runs.id = run_id WHERE {condition}",
            parameters,
        )
        return [(event_id, _event(row, text, trace)) for event_id, *row, text, trace in rows]


def _event(row: list[Any], text: str, trace: str | None) -> Event:
    try:
        detail = {} if text == "{}" else dict(json.loads(text))
        cause = Cause.from_stored(detail.pop("cause")) if "cause" in detail else None
    except (ValueError, TypeError):
        detail, cause = {}, None  # A damaged event must not stop whoever reads them in order.
    return Event._make([*row, detail, trace, cause])
