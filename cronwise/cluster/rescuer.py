"""Recovering the runs and tasks of nodes that have gone silent, and those that no worker took."""

import time
from collections.abc import Hashable, Iterable
from typing import TypeVar

from cronwise.background.ledger import requeue
from cronwise.background.tasks import end_task
from cronwise.background.worker_reports import WorkerReports, with_workers
from cronwise.cluster.app import job_status
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.nodes import FOR_WORKERS, Node
from cronwise.core.model.run import Outcome, Status
from cronwise.core.model.task import Task, TaskFailure, TaskKind
from cronwise.core.time.durations import SECOND
from cronwise.engine.runs.transitions import finish
from cronwise.engine.waits import condition_not_checked
from cronwise.engine.workspace import Workspace

# Seconds.
_TAKEN_WITHIN = 3.0
_TIDY_INTERVAL = 15.0

_RETRY_CONDITION_AFTER = 5 * SECOND
_WORKER_LEFT = Cause(CauseKind.ERROR, "its worker left without a report")

Key = TypeVar("Key", bound=Hashable)


class Rescuer:
    """It measures on its own clock how long it has seen a heartbeat stay unchanged.

    So a node is never declared lost because the database's clock jumped or this daemon was away.
    """

    def __init__(self, space: Workspace) -> None:
        assert space.store.cluster
        self._space, self._cluster = space, space.store.cluster
        self._heartbeats: dict[tuple[str, int], float] = {}
        self._untaken: dict[int, float] = {}
        self._tidy_at = 0.0

    def reset(self) -> None:
        self._heartbeats, self._untaken = {}, {}

    def rescue(self, nodes: list[Node]) -> None:
        self._heartbeats = _first_seen(self._heartbeats, ((n.key, n.heartbeat_at) for n in nodes))
        self._untaken = _first_seen(self._untaken, self._cluster.orders.untaken())
        clock = time.monotonic()
        for node in nodes:
            if clock - self._heartbeats[node.key, node.heartbeat_at] > node.lost_after / 1000:
                self._declare_lost(node)
        if stale := [job for job, seen in self._untaken.items() if clock - seen > _TAKEN_WITHIN]:
            self._take_back(stale)
        if self._cluster.orders.abandoned():  # A worker left before it learnt that it had them.
            with self._space.change() as now:
                self._lose(self._cluster.orders.abandoned(), _WORKER_LEFT, 0, now)
        if self._orphaned_tasks():
            with self._space.change() as now:
                for task in self._orphaned_tasks():
                    end_task(self._space, task, TaskFailure("its node has gone"), now)
        self._tidy_job_queue()

    def _declare_lost(self, node: Node) -> None:
        space, store, cluster = self._space, self._space.store, self._cluster
        cause = Cause(CauseKind.NODE_SILENT, node.name, node.lost_after)
        with space.change() as now:
            if not cluster.nodes.has_stayed_silent(node):
                return
            WorkerReports(space).record_reports(now)  # What it reported in time still counts.
            store.events.add(now, "node.lost", cause=cause)
            orders = {job: each.id for job, each in cluster.orders.held_by(node.key).items()}
            self._lose(orders, cause, node.heartbeat_at, now)
            for task in store.tasks.all(node.key):
                end_task(space, task, TaskFailure(cause.sentence()), now)
            cluster.nodes.remove(node.key)

    def _lose(self, orders: dict[int, int], cause: Cause, last_seen: int, now: int) -> None:
        """`orders` has the number of each."""
        store = self._space.store
        for each in with_workers(store, list(orders.values())).values():
            if isinstance(each, Task):
                end_task(self._space, each, TaskFailure(cause.sentence()), now)
                continue
            end, size = self._cluster.logs.extent(each.id)
            lost = Outcome(Status.LOST, now, cause, each.started_at)
            duration = max(0, last_seen - each.started_at)
            finish(
                store, each, lost._replace(output_size=end, log_size=size, duration=duration), now
            )
        self._cluster.orders.remove(orders)

    def _take_back(self, stale: list[int]) -> None:
        """A run that stayed enqueued would keep its resources and block runs of higher priority."""
        space, store, reason = self._space, self._space.store, "no worker of its queue took it"
        with space.change() as now:
            numbers = self._cluster.orders.take_back(stale)
            for job in numbers:
                self._cluster.job_queue.withdraw(job)
            for each in with_workers(store, list(numbers.values())).values():
                if not isinstance(each, Task):
                    requeue(store, each, reason, now)
                elif each.kind == TaskKind.CONDITION:
                    condition_not_checked(store, each.subject_id, now + _RETRY_CONDITION_AFTER)
                    store.tasks.delete(each)
                else:
                    end_task(space, each, TaskFailure(reason), now)

    def _tidy_job_queue(self) -> None:
        """Procrastinate leaves a job `doing` until someone finishes it.

        A stalled job has lost its worker. A live worker forgets its jobs only if it is restarted
        or cut off, so those are looked for less often.
        """
        queue, is_due = self._cluster.job_queue, time.monotonic() >= self._tidy_at
        jobs = queue.doing() if is_due else queue.stalled()
        for job in jobs.keys() - self._cluster.orders.ids() if jobs else ():
            run = self._space.store.history.get(jobs[job])
            queue.finish(
                job, job_status(run.status if run and run.finished_at else Status.CANCELLED)
            )
        if is_due:
            self._tidy_at = time.monotonic() + _TIDY_INTERVAL
            queue.delete_old_jobs()

    def _orphaned_tasks(self) -> list[Task]:
        """A daemon that was declared lost may have claimed tasks before it noticed."""
        tasks = self._space.store.tasks.all()
        known = (FOR_WORKERS, *(node.key for node in self._cluster.nodes.all())) if tasks else ()
        return [task for task in tasks if not task.runner.startswith(known)]


def _first_seen(known: dict[Key, float], present: Iterable[Key]) -> dict[Key, float]:
    """When each key that is still present was first seen."""
    return {each: known.get(each, time.monotonic()) for each in present}
