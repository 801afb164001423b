"""A cluster's worker. It fetches orders, gives them to its runner, and records the results."""

import time
from contextlib import suppress

from cronwise.cluster.log_shipping import LogShipper
from cronwise.cluster.registration import Registration, describe_capacity
from cronwise.core.model.events import Event
from cronwise.core.model.nodes import Node
from cronwise.core.model.task import OrderId
from cronwise.core.text import counted
from cronwise.daemon.loop import EventLoop
from cronwise.daemon.process import Process
from cronwise.engine.orders import for_this_worker
from cronwise.engine.workspace import Workspace
from cronwise.runner.orders import Start
from cronwise.store.db.database import StoreUnavailable
from cronwise.store.postgres.engine import channels

_STOPPED = {"timeout": "it timed out", "request": "it was killed", "lease": "its lease ran out"}
# Seconds.
_RUNNER_RETRY_INTERVAL = 0.25
# Shorter than a daemon's, because a worker is more likely to be cut off while it holds the lock.
_IDLE_TRANSACTION_TIMEOUT = 3


def worker_loop(process: Process, signals: int) -> EventLoop:
    registration = Registration(process)
    work, membership = Worker(process, registration), WorkerMembership(process, registration)
    return EventLoop(process, signals, work, membership)


def fetch_orders(
    space: Workspace, node: Node, engine_id: int, runner: str, capacity: int, now: int
) -> list[Start]:
    """Call in a transaction, and send the orders only once it has committed."""
    assert space.store.cluster
    orders = []
    for job_id, encoded in space.store.cluster.engine.fetch(
        engine_id, runner, node.queues, capacity
    ):
        orders.append(order := for_this_worker(space, runner, job_id, encoded))
        if not OrderId(order.run).is_task:
            job = order.env["CRONWISE_JOB"]
            space.store.events.add(now, "run.taken", job_id, job, order.run, node=node.name)
    return orders


class Worker:
    def __init__(self, process: Process, registration: Registration) -> None:
        self._space, self._log = process.space, process.log
        self._collector, self._runner = process.collector, process.runner
        self._registration, self._engine = registration, registration.cluster.engine
        self._shipper = LogShipper(process.space, process.collector)
        self._is_draining = False

    def start(self) -> None:
        pass

    def run_pass(self, check_queue: bool) -> None:
        collector, runner = self._collector, self._runner
        check_queue |= self._log.in_outage  # The failed pass may have consumed a notification.
        runner.reap()
        if not self._is_draining:
            check_queue |= runner.maintain(quiet=not collector.claims)
        has_results = collector.read()
        self._shipper.ship()
        if has_results or (check_queue and self._can_fetch()):
            orders = self._record_and_fetch()
            if runner.link:
                runner.link.send(orders)
            self._log_runs(orders)
        if has_results or check_queue:
            collector.committed()
        self._shipper.delete_shipped_files()
        runner.check()

    def _can_fetch(self) -> bool:
        node = self._registration.node
        capacity = node.workers - len(self._collector.claims)
        return not self._is_draining and self._engine.has_work(node.queues, capacity)

    def _record_and_fetch(self) -> list[Start]:
        """Both are done in one transaction, because every node competes for the write lock."""
        space, registration, runner = self._space, self._registration, self._runner.name
        node, engine_id = registration.node, registration.engine_id
        with space.store.transaction():
            now = space.clock()
            self._collector.read()  # More runs may have ended during the wait for the lock.
            self._shipper.ship(ended_only=True)
            self._collector.record(now)
            running = self._engine.finish_what_has_ended(engine_id, node.key)
            if runner is None or self._is_draining or not registration.is_registered():
                return []
            orders = fetch_orders(space, node, engine_id, runner, node.workers - running, now)
        return [order._replace(lease=registration.lease_ends_at) for order in orders]

    def _log_runs(self, started: list[Start]) -> None:
        """A worker logs only its own runs. A daemon's log has every event."""
        now, journals = self._space.clock(), self._collector.journals
        for claim in self._collector.claims:
            if claim.runner in journals and (end := journals[claim.runner].ended.get(claim.id)):
                facts = {"exit_code": end.exit_code, "signal": end.signal}
                reason = {"reason": _STOPPED[end.stopped]} if end.stopped else {}
                self._log.show(Event(now, "run.ended", None, claim.job, claim.id, facts | reason))
        for order in started:
            if not OrderId(order.run).is_task:
                self._log.show(
                    Event(now, "run.started", None, order.env["CRONWISE_JOB"], order.run, {})
                )

    def time_to_wait(self) -> float:
        limits = [_RUNNER_RETRY_INTERVAL] if self._runner.link is None else []
        limits += [self._shipper.due_at - time.monotonic()] if self._collector.claims else []
        return min(limits, default=float("inf"))

    def handle_hup(self) -> bool:
        """A worker has nothing to reload, and outlives its terminal."""
        return False

    def begin_drain(self) -> None:
        self._is_draining = True

    def finish_output(self) -> None:
        pass

    def clean_up(self) -> None:
        self._shipper.delete_shipped_files(immediately=True)


class WorkerMembership:
    """Unlike Procrastinate's own worker, it keeps sending heartbeats during a drain."""

    def __init__(self, process: Process, registration: Registration) -> None:
        self._process, self._registration = process, registration
        self._connection = registration.cluster.connection

    def connect(self) -> None:
        self._connection.listen(channels(self._registration.node.queues))
        self._connection.limit_idle_transactions(_IDLE_TRANSACTION_TIMEOUT)
        self._process.collector.discover()  # Finds the runners of an earlier start.

    def renew(self) -> bool:
        was_notified = self._connection.has_notifications()
        self._connection.clear_notifications()
        sent_heartbeat = self._registration.renew_if_due()
        has_reconnected = self._registration.recover_if_reconnected()
        return was_notified or sent_heartbeat or has_reconnected

    def announce(self) -> None:
        self._say("worker.started", describe_capacity(self._registration.node))

    def descriptors(self) -> list[int]:
        return self._registration.descriptors()

    def time_to_wait(self) -> float:
        return self._registration.time_to_wait()

    def announce_drain(self, notice: str | None) -> None:
        self._registration.node = self._registration.node._replace(is_draining=True)
        if notice:
            self._say("worker.stopping", notice)
            self._process.log.flush()

    def leave(self) -> None:
        with suppress(StoreUnavailable):
            self._registration.leave()
        left = len(self._process.collector.claims)
        reason = f"{counted(left, 'job')} left to the runner, for as long as the lease lasts"
        self._say("worker.stopped", reason if left else "no job is left")

    def _say(self, kind: str, reason: str) -> None:
        self._process.log.say(self._process.space.clock(), kind, reason)
