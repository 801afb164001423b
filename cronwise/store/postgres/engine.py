"""Procrastinate's queue, which carries orders to workers.

Its SQL functions are called on our own connection. So a run is enqueued in the transaction that
claims it, fetched in the one that starts it, and finished in the one that records its result.
"""

import json

from cronwise.core.model.nodes import ENQUEUED
from cronwise.store.postgres.connection import Postgres

STOPS = "cronwise_stop"  # The channel on which a request to stop a run is announced.
_TASKS = "!"  # Ends the name of the queue for a queue's tasks, which need no free place.


QueuedOrder = tuple[int, str, str]  # A run's id, or a task's below zero; its queue; its order.


def channels(queues: list[str]) -> list[str]:
    names = [*queues, *(queue + _TASKS for queue in queues)]
    return [STOPS, *(f"procrastinate_queue_v1#{name}" for name in names)]


class Engine:
    def __init__(self, db: Postgres) -> None:
        self._db = db

    def enqueue(self, parcels: list[QueuedOrder]) -> None:
        """All with one priority: only what can start is enqueued, and in our own order."""
        jobs = [
            [queue + _TASKS * (number < 0), {"number": number, "order": order}]
            for number, queue, order in parcels
        ]
        self._db.send(
            "SELECT procrastinate_defer_jobs_v1(array(SELECT"
            " (job->>0, 'cronwise', 0, NULL, NULL, job->1, NULL)::procrastinate_job_to_defer_v1"
            " FROM jsonb_array_elements($1::jsonb) AS job))",
            [json.dumps(jobs)],
        )
        self._pass_on([number for number, _, _ in parcels], None, ENQUEUED)

    def enqueued(self) -> dict[str, int]:
        """By queue, the runs that no worker has taken yet."""
        query = "SELECT queue_name, count(*) FROM procrastinate_jobs WHERE status = 'todo'"
        return dict(self._db.send(f"{query} GROUP BY 1").fetchall())

    def has_work(self, queues: list[str], room: int) -> bool:
        waiting = self.enqueued()
        return any(q + _TASKS in waiting or (room > 0 and q in waiting) for q in queues)

    def fetch(
        self, engine_id: int, runner: str, queues: list[str], room: int
    ) -> list[tuple[int, str]]:
        """The orders that this runner has won, each after its job's id."""
        waiting, tasks = self.enqueued(), [queue + _TASKS for queue in queues]
        found: dict[int, str] = {}
        for names, most in ((queues, room), (tasks, sum(waiting.values()))):
            if (most := min(most, sum(waiting.get(name, 0) for name in names))) > 0:
                fetched = self._db.send(
                    "SELECT (procrastinate_fetch_job_v2($1::varchar[], $2)).args"
                    " FROM generate_series(1, $3)",
                    [names, engine_id, most],
                )
                found |= {args["number"]: args["order"] for (args,) in fetched.fetchall() if args}
        won = self._pass_on(list(found), ENQUEUED, runner)
        return [(won[number], order) for number, order in found.items() if number in won]

    def _pass_on(self, numbers: list[int], holder: str | None, runner: str) -> dict[int, int]:
        """A compare-and-swap, as the engine has no fencing. Returns their jobs' ids, or 0."""
        passed: dict[int, int] = {}
        for table, ids, state, result in (
            ("runs", [n for n in numbers if n > 0], "status = 'running'", "id, job_id"),
            ("errands", [-n for n in numbers if n < 0], "TRUE", "-id, 0"),
        ):
            if ids:
                passed |= self._db.rows(
                    f"UPDATE {table} SET runner = ? WHERE id = ANY(?) AND {state}"
                    f" AND runner = coalesce(?, runner) RETURNING {result}",
                    [runner, ids, holder],
                )
        if passed:
            self._db.count_as_written()
        return passed

    def finish_what_has_ended(self, engine_id: int, node: str) -> int:
        """Of a node's jobs in the engine. Returns how many runs it still has."""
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
        """The number that each job in the engine carries, by its id there."""
        query = "SELECT id, (args->'number')::bigint FROM procrastinate_jobs WHERE status = 'todo'"
        return dict(self._db.send(query).fetchall())

    def take_back(self, job_id: int) -> None:
        self._db.send("SELECT procrastinate_cancel_job_v1($1, FALSE, TRUE)", [job_id])
