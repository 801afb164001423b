"""What workers tell the daemons. A report waits here until a daemon has recorded it.

Sending one takes no lock that anyone waits for, and sending one twice does no harm.
"""

import json
from enum import StrEnum
from typing import Any, NamedTuple

from cronwise.core.model.run import Outcome, Status
from cronwise.store.causes import decode_cause, encode_cause
from cronwise.store.postgres.connection import CHANGES, Postgres


class ReportKind(StrEnum):
    TAKEN = "taken"  # The body has the node's name, and the time.
    RUN_ENDED = "run_ended"  # An encoded `Outcome`.
    NEVER_STARTED = "never_started"
    TASK_ENDED = "task_ended"  # A `TaskFailure`, or null.
    NOTE = "note"  # A run's id, a `RunNote` and its text. It may come after the order has ended.
    NODE_EVENT = "node_event"  # The event's time, kind and reason.


class Report(NamedTuple):
    order_id: int | None
    kind: str  # A `ReportKind`, or one of a newer release.
    body: Any = None


def encode_outcome(outcome: Outcome) -> dict[str, Any]:
    return outcome._asdict() | {"cause": encode_cause(outcome.cause)}


def decode_outcome(body: dict[str, Any]) -> Outcome:
    known = Outcome(**{key: body[key] for key in Outcome._fields if key in body})
    return known._replace(status=Status(body["status"]), cause=decode_cause(body["cause"]))


class Reports:
    def __init__(self, db: Postgres) -> None:
        self._db = db

    def send(self, reports: list[Report]) -> None:
        rows = [(each.order_id, each.kind, json.dumps(each.body)) for each in reports]
        self._db.send(
            "WITH sent AS (INSERT INTO reports (order_id, kind, body) SELECT"
            " (each->>0)::bigint, each->>1, each->>2 FROM json_array_elements($1::json) each)"
            f" SELECT pg_notify('{CHANGES}', '')",
            [json.dumps(rows)],
        )

    def are_waiting(self) -> bool:
        return bool(self._db.send("SELECT id FROM reports ORDER BY id LIMIT 1").fetchall())

    def take_all(self) -> list[tuple[Report, int | None]]:
        """Call in a transaction. Each comes with its order's number, unless the order is gone."""
        rows = self._db.send(
            "WITH taken AS (DELETE FROM reports WHERE id > 0 RETURNING *)"
            " SELECT order_id, kind, taken.body, number FROM taken"
            " LEFT JOIN orders ON orders.id = order_id ORDER BY taken.id"
        ).fetchall()
        return [(Report(order, kind, json.loads(body)), n) for order, kind, body, n in rows]
