"""The orders that are with Procrastinate or a worker.

Procrastinate has no fencing, so this table provides it. A daemon adds a row when it defers a job,
one worker at most takes the row, and a daemon deletes it when the run or task has ended. Whatever
a worker says about an order that has no row is ignored.
"""

import json
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from cronwise.core.model.nodes import FOR_WORKERS
from cronwise.core.model.run import Claim
from cronwise.core.model.task import OrderId, Task, TaskKind
from cronwise.store.db.database import as_list
from cronwise.store.postgres.connection import Postgres
from cronwise.store.postgres.reports import ReportKind

_IDS = "ANY(ARRAY(SELECT value::bigint FROM json_array_elements_text($1::json)))"
# A run's row is gone if its job was removed meanwhile. The worker must still end the order.
_HELD = (
    "SELECT held.id, body, number, held.runner, coalesce(runs.job_id, 0), coalesce(jobs.name, ''),"
    " coalesce(attempt, 0), coalesce(started_at, 0), errands.run_id, coalesce(alert_id, 0)"
    " FROM held LEFT JOIN runs ON runs.id = number LEFT JOIN jobs ON jobs.id = runs.job_id"
    " LEFT JOIN errands ON errands.id = -number ORDER BY held.id"
)


class Order(NamedTuple):
    number: int  # An `OrderId`.
    queue: str
    body: str  # Encoded. It is kept out of Procrastinate's job, which outlives it.


class Held(NamedTuple):
    subject: Claim | Task
    body: str


class Orders:
    def __init__(self, db: Postgres) -> None:
        self._db = db

    def add(self, orders: dict[int, Order]) -> None:
        """Call in the transaction that defers them. Each has the id of its Procrastinate job."""
        self._db.send(
            "WITH added AS (INSERT INTO orders SELECT (each->>0)::bigint, (each->>1)::bigint,"
            " each->>2, each->>3 FROM jsonb_array_elements($1::jsonb) each RETURNING number)"
            " UPDATE errands SET runner = $2 WHERE id = ANY(ARRAY(SELECT -number FROM added))",
            [json.dumps([(job, *order) for job, order in orders.items()]), FOR_WORKERS],
        )

    def remove(self, ids: Iterable[int]) -> None:
        self._db.send(f"DELETE FROM orders WHERE id = {_IDS}", [as_list(ids)])
        self._db.count_as_written()

    def take(self, ids: list[int], runner: str, engine_id: int, report: str) -> dict[int, Held]:
        """Give the runner those that nobody has taken, if its node is registered, and report that.

        The lock on the node's row keeps a daemon from declaring it lost and missing these orders.
        """
        return self._held(
            "WITH free AS (SELECT id FROM orders"
            f" WHERE id = {_IDS} AND runner IS NULL AND NOT is_aborted"
            " AND EXISTS (SELECT FROM procrastinate_workers WHERE id = $3 FOR KEY SHARE)"
            " FOR UPDATE SKIP LOCKED),"
            " held AS (UPDATE orders SET runner = $2"
            " WHERE id = ANY(ARRAY(TABLE free)) RETURNING *),"
            " reported AS (INSERT INTO reports (order_id, kind, body) SELECT id, $4, $5 FROM held)",
            [as_list(ids), runner, engine_id, ReportKind.TAKEN.value, report],
        )

    def held_by(self, node: str) -> dict[int, Claim | Task]:
        which = "WITH held AS (SELECT * FROM orders WHERE starts_with(runner, $1))"
        return {order: each.subject for order, each in self._held(which, [node]).items()}

    def abandoned(self) -> dict[int, int]:
        """The number of each that was taken by a node which has left, and reported no end."""
        rows = self._db.send(
            "SELECT id, number FROM orders WHERE runner IS NOT NULL"
            " AND NOT EXISTS (SELECT FROM nodes WHERE starts_with(runner, key))"
            " AND NOT EXISTS (SELECT FROM reports WHERE order_id = orders.id)"
        )
        return dict(rows.fetchall())

    def _held(self, which: str, values: list[object]) -> dict[int, Held]:
        held = {}
        for order, body, *row in self._db.send(f"{which} {_HELD}", values).fetchall():
            number, runner, job_id, job, attempt, started_at, checked_run, alert = row
            if OrderId(number).is_task:
                kind = TaskKind.CONDITION if checked_run else TaskKind.DELIVERY
                subject: Claim | Task = Task(
                    OrderId(number), runner, kind, checked_run or alert, False
                )
            else:
                subject = Claim(number, job_id, job, attempt, runner, started_at, None, None)
            held[order] = Held(subject, body)
        return held

    def ids(self) -> set[int]:
        return {order for (order,) in self._db.send("SELECT id FROM orders").fetchall()}

    def untaken(self) -> list[int]:
        rows = self._db.send("SELECT id FROM orders WHERE runner IS NULL ORDER BY id").fetchall()
        return [order for (order,) in rows]

    def take_back(self, ids: list[int]) -> dict[int, int]:
        """Remove those that no worker has taken. Returns the number of each."""
        query = f"DELETE FROM orders WHERE id = {_IDS} AND runner IS NULL RETURNING id, number"
        self._db.count_as_written()
        return dict(self._db.send(query, [as_list(ids)]).fetchall())

    def runs_by_place(self) -> tuple[Counter[str], Counter[str]]:
        """How many runs each runner has taken, and how many wait in each queue, at one moment."""
        taken, waiting = Counter[str](), Counter[str]()
        query = "SELECT runner, queue, count(*) FROM orders WHERE number > 0 GROUP BY 1, 2"
        for runner, queue, count in self._db.send(query).fetchall():
            (taken if runner else waiting)[runner or queue] += count
        return taken, waiting

    def to_abort(self) -> list[int]:
        """Those whose run was asked to stop, and the checks of runs that wait for them no more."""
        rows = self._db.send(
            "SELECT id FROM orders WHERE NOT is_aborted AND CASE WHEN number > 0"
            " THEN (SELECT stop_cause IS NULL FROM runs WHERE runs.id = number) IS NOT TRUE"
            " ELSE (SELECT run_state != 'checking' FROM errands JOIN runs ON runs.id = run_id"
            " WHERE errands.id = -number) END"
        ).fetchall()
        return [order for (order,) in rows]

    def aborted(self) -> set[int]:
        return {order for (order,) in self._db.send("SELECT id FROM orders WHERE is_aborted")}

    def mark_aborted(self, ids: list[int]) -> None:
        self._db.send(f"UPDATE orders SET is_aborted = true WHERE id = {_IDS}", [as_list(ids)])
