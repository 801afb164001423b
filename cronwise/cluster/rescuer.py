"""Recovering the runs and tasks of nodes that have gone silent, and those no worker fetched."""

import time
from collections.abc import Hashable, Iterable
from typing import TypeVar

from cronwise.background.tasks import end_task
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.nodes import ENQUEUED, Node
from cronwise.core.model.run import Outcome, Status
from cronwise.core.model.task import Task, TaskFailure, TaskKind
from cronwise.core.time.durations import SECOND
from cronwise.engine.collector import never_started
from cronwise.engine.runs.transitions import finish
from cronwise.engine.waits import condition_not_checked
from cronwise.engine.workspace import Workspace

_FETCHED_WITHIN = 3.0  # Seconds.
_RETRY_CONDITION_AFTER = 5 * SECOND

Key = TypeVar("Key", bound=Hashable)


class Rescuer:
    """It measures on its own clock how long it has seen a heartbeat stay unchanged.

    So a node is never declared lost because the database's clock jumped or this daemon was away.
    """

    def __init__(self, space: Workspace) -> None:
        assert space.store.cluster
        self._space, self._cluster = space, space.store.cluster
        self._heartbeats: dict[tuple[str, int], float] = {}
        self._unfetched: dict[int, float] = {}

    def reset(self) -> None:
        self._heartbeats, self._unfetched = {}, {}

    def rescue(self, nodes: list[Node]) -> None:
        jobs = self._cluster.engine.unfetched()
        self._heartbeats = _first_seen(self._heartbeats, ((n.key, n.heartbeat_at) for n in nodes))
        self._unfetched = _first_seen(self._unfetched, jobs)
        clock = time.monotonic()
        for node in nodes:
            if clock - self._heartbeats[node.key, node.heartbeat_at] > node.lost_after / 1000:
                self._declare_lost(node)
        if stale := [job for job in jobs if clock - self._unfetched[job] > _FETCHED_WITHIN]:
            self._requeue(stale)
        if self._orphaned_tasks():
            with self._space.change() as now:
                for task in self._orphaned_tasks():
                    end_task(self._space, task, TaskFailure("its node has gone"), now)

    def _declare_lost(self, node: Node) -> None:
        space, store = self._space, self._space.store
        cause = Cause(CauseKind.NODE_SILENT, node.name, node.lost_after)
        with space.change() as now:
            if not self._cluster.nodes.has_stayed_silent(node):
                return
            store.events.add(now, "node.lost", cause=cause)
            for claim in store.queue.claims(node.key):
                end, size = self._cluster.logs.extent(claim.id)
                lost = Outcome(Status.LOST, now, cause, claim.started_at)
                duration = max(0, node.heartbeat_at - claim.started_at)
                lost = lost._replace(output_size=end, log_size=size, duration=duration)
                finish(store, claim, lost, now)
            for task in store.tasks.all(node.key):
                end_task(space, task, TaskFailure(cause.sentence()), now)
            self._cluster.nodes.remove(node.key)

    def _requeue(self, stale: list[int]) -> None:
        """A run that stayed enqueued would keep its resources and block runs of higher priority."""
        space, store, reason = self._space, self._space.store, "no worker of its queue took it"
        with space.change() as now:
            jobs = {
                job: run for job, run in self._cluster.engine.unfetched().items() if job in stale
            }
            for job in jobs:
                self._cluster.engine.take_back(job)
            for claim in store.queue.claims(ENQUEUED):
                if claim.id in jobs.values() and (
                    ended := never_started(store, claim, reason, now)
                ):
                    finish(store, claim, ended, now)
            for task in store.tasks.all(ENQUEUED):
                if task.id in jobs.values() and task.kind == TaskKind.CONDITION:
                    condition_not_checked(store, task.subject_id, now + _RETRY_CONDITION_AFTER)
                    store.tasks.delete(task)
                elif task.id in jobs.values():
                    end_task(space, task, TaskFailure(reason), now)

    def _orphaned_tasks(self) -> list[Task]:
        """A daemon that was declared lost may have claimed tasks before it noticed."""
        tasks = self._space.store.tasks.all()
        known = (ENQUEUED, *(node.key for node in self._cluster.nodes.all())) if tasks else ()
        return [task for task in tasks if not task.runner.startswith(known)]


def _first_seen(known: dict[Key, float], present: Iterable[Key]) -> dict[Key, float]:
    """When each key that is still present was first seen."""
    return {each: known.get(each, time.monotonic()) for each in present}
