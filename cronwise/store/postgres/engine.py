"""Procrastinate's queue, which carries orders to workers.

Its SQL functions are called on our own connection. So a run is enqueued in the transaction that
claims it, fetched in the one that starts it, and finished in the one that records its result.
"""

import json
from collections import Counter
from typing import NamedTuple

from cronwise.core.model.nodes import ENQUEUED
from cronwise.core.model.task import OrderId
from cronwise.store.postgres.connection import Postgres

STOPS = "cronwise_stop"  # The channel on which a request to stop a run is announced.
_TASK_SUFFIX = "!"  # Databases store it, so it cannot change. A user's queue cannot contain it.

# The id of a run (or of a task, which is negative), the name of its queue, and the encoded order.
QueuedOrder = tuple[int, str, str]


class Queue(NamedTuple):
    """One of Procrastinate's queues. Each queue that a user names has two.

    Tasks are kept apart from runs so that a worker with no spare capacity can still fetch them.
    """

    name: str
    for_tasks: bool

    def encode(self) -> str:
        return self.name + _TASK_SUFFIX if self.for_tasks else self.name

    @classmethod
    def decode(cls, stored: str) -> "Queue":
        return cls(stored.removesuffix(_TASK_SUFFIX), stored.endswith(_TASK_SUFFIX))


def _queues(names: list[str], for_tasks: bool) -> list[Queue]:
    return [Queue(name, for_tasks) for name in names]


def channels(names: list[str]) -> list[str]:
    """The channels that a worker of these queues listens on."""
    queues = _queues(names, for_tasks=False) + _queues(names, for_tasks=True)
    return [STOPS, *(f"procrastinate_queue_v1#{queue.encode()}" for queue in queues)]


class Engine:
    def __init__(self, db: Postgres) -> None:
        self._db = db

    def enqueue(self, orders: list[QueuedOrder]) -> None:
        """All get the same priority, because the dispatcher has already put them in order."""
        jobs = [
            [
                Queue(queue, for_tasks=OrderId(number).is_task).encode(),
                {"number": number, "order": order},
            ]
            for number, queue, order in orders
        ]
        self._db.send(
            "SELECT procrastinate_defer_jobs_v1(array(SELECT"
            " (job->>0, 'cronwise', 0, NULL, NULL, job->1, NULL)::procrastinate_job_to_defer_v1"
            " FROM jsonb_array_elements($1::jsonb) AS job))",
            [json.dumps(jobs)],
        )
        self._assign([number for number, _, _ in orders], None, ENQUEUED)

    def enqueued_runs(self) -> dict[str, int]:
        """The number of runs that no worker has fetched yet, by the name of their queue."""
        return {queue.name: runs for queue, runs in self._waiting().items() if not queue.for_tasks}

    def _waiting(self) -> Counter[Queue]:
        query = "SELECT queue_name, count(*) FROM procrastinate_jobs WHERE status = 'todo'"
        rows = self._db.send(f"{query} GROUP BY 1").fetchall()
        return Counter({Queue.decode(stored): count for stored, count in rows})

    def has_work(self, names: list[str], capacity: int) -> bool:
        """Whether a worker of these queues, with capacity for so many runs, could fetch any."""
        return any(q.name in names and (q.for_tasks or capacity > 0) for q in self._waiting())

    def fetch(
        self, engine_id: int, runner: str, names: list[str], capacity: int
    ) -> list[tuple[int, str]]:
        """Assign tasks and up to `capacity` runs to a runner. Returns (job id, order) pairs."""
        waiting = self._waiting()
        found: dict[int, str] = {}
        for for_tasks in (False, True):
            queues = _queues(names, for_tasks)
            available = sum(waiting[queue] for queue in queues)
            if (limit := available if for_tasks else min(available, capacity)) > 0:
                fetched = self._db.send(
                    "SELECT (procrastinate_fetch_job_v2($1::varchar[], $2)).args"
                    " FROM generate_series(1, $3)",
                    [[queue.encode() for queue in queues], engine_id, limit],
                )
                found |= {args["number"]: args["order"] for (args,) in fetched.fetchall() if args}
        assigned = self._assign(list(found), ENQUEUED, runner)
        return [(assigned[number], order) for number, order in found.items() if number in assigned]

    def _assign(self, numbers: list[int], holder: str | None, runner: str) -> dict[int, int]:
        """Change the runner by compare-and-swap, because Procrastinate has no fencing.

        Returns the job's id for each run that was changed, and 0 for each task.
        """
        assigned: dict[int, int] = {}
        order_ids = list(map(OrderId, numbers))
        for table, ids, state, result in (
            (
                "runs",
                [each for each in order_ids if not each.is_task],
                "status = 'running'",
                "id, job_id",
            ),
            ("errands", [each.row_id for each in order_ids if each.is_task], "TRUE", "-id, 0"),
        ):
            if ids:
                assigned |= self._db.rows(
                    f"UPDATE {table} SET runner = ? WHERE id = ANY(?) AND {state}"
                    f" AND runner = coalesce(?, runner) RETURNING {result}",
                    [runner, ids, holder],
                )
        if assigned:
            self._db.count_as_written()
        return assigned

    def finish_what_has_ended(self, engine_id: int, node: str) -> int:
        """Finish a node's Procrastinate jobs that have ended. Returns how many runs it has left."""
        ((running, _),) = self._db.send(
            "WITH own AS (SELECT id FROM runs WHERE status = 'running' AND starts_with(runner, $2)"
            " UNION ALL SELECT -id FROM errands WHERE starts_with(runner, $2))"
            " SELECT (SELECT count(*) FROM own WHERE id > 0),"
            " count(procrastinate_finish_job_v1(id, 'succeeded', TRUE)) FROM procrastinate_jobs"
            " WHERE status = 'doing' AND worker_id = $1"
            " AND (args->'number')::bigint NOT IN (SELECT id FROM own)",
            [engine_id, node],
        ).fetchall()
        return int(running)

    def unfetched(self) -> dict[int, int]:
        """The id of each run or task that is still enqueued, by the id of its Procrastinate job."""
        query = "SELECT id, (args->'number')::bigint FROM procrastinate_jobs WHERE status = 'todo'"
        return dict(self._db.send(query).fetchall())

    def take_back(self, job_id: int) -> None:
        self._db.send("SELECT procrastinate_cancel_job_v1($1, FALSE, TRUE)", [job_id])
