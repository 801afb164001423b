"""A cluster's worker. It gives the orders that Procrastinate brings to its runner, and reports."""

import time
from contextlib import suppress
from functools import partial

from cronwise.cluster.consumer import Consumer
from cronwise.cluster.log_shipping import LogShipper
from cronwise.cluster.registration import Registration, describe_capacity
from cronwise.cluster.worker_ledger import WorkerLedger
from cronwise.core.model.events import Event
from cronwise.core.model.nodes import Node
from cronwise.core.model.run import Claim, Status
from cronwise.core.model.task import OrderId
from cronwise.core.text import counted
from cronwise.daemon.event_log import EventLog
from cronwise.daemon.loop import EventLoop
from cronwise.daemon.process import Process
from cronwise.daemon.settings import Settings
from cronwise.engine.collector import Collector
from cronwise.engine.workspace import Workspace
from cronwise.host import fifo
from cronwise.host.daemon_lock import DaemonLock
from cronwise.store.db.database import StoreUnavailable
from cronwise.store.postgres.job_queue import queue_name
from cronwise.store.postgres.reports import Report, ReportKind

_STOPPED = {"timeout": "it timed out", "request": "it was killed", "lease": "its lease ran out"}
_RUNNER_RETRY_INTERVAL = 0.25  # Seconds.
_MOST_TASKS = 1000  # The daemons send far fewer at a time.


def worker_loop(
    space: Workspace, settings: Settings, lock: DaemonLock, log: EventLog, signals: int
) -> EventLoop:
    ledger = WorkerLedger(space)
    process = Process(space, settings, lock, log, Collector(space, ledger))
    membership = WorkerMembership(process, ledger)
    return EventLoop(process, signals, Worker(process, membership.registration, ledger), membership)


class Worker:
    def __init__(self, process: Process, registration: Registration, ledger: WorkerLedger) -> None:
        self._space, self._log = process.space, process.log
        self._collector, self._runner = process.collector, process.runner
        self._registration, self._ledger = registration, ledger
        self._shipper = LogShipper(process.space, process.collector)
        self._is_draining = False
        node, wake = registration.node, partial(fifo.send, process.space.home.wake)
        self._runs, self._tasks = self._consumers = [
            Consumer([queue_name(queue, for_tasks) for queue in node.queues], most, wake)
            for for_tasks, most in ((False, node.workers), (True, _MOST_TASKS))
        ]

    def start(self) -> None:
        pass

    def run_pass(self, check_queue: bool) -> None:
        collector, runner = self._collector, self._runner
        runner.reap()
        if not self._is_draining:
            runner.maintain(quiet=not collector.claims)
        self._start_fetched()
        has_results = collector.read()
        self._shipper.ship()
        if has_results:
            self._report()
        self._note_aborts(ask_database=check_queue)
        collector.committed()
        self._offer_capacity()
        self._shipper.delete_shipped_files()
        runner.check()

    def _start_fetched(self) -> None:
        registration, link = self._registration, self._runner.link
        fetched = self._runs.fetched | self._tasks.fetched
        if not (fetched and link and self._runner.name):
            return
        orders = self._ledger.take(fetched, registration.node, registration.engine_id, link.name)
        link.send([order._replace(lease=registration.lease_ends_at) for order in orders])
        self._collector.reload()
        for consumer in self._consumers:
            consumer.fetched -= fetched
            consumer.end(dict.fromkeys(fetched - self._ledger.held.keys(), Status.CANCELLED))
        for order in orders:
            if not OrderId(order.run).is_task:
                name, now = order.env["CRONWISE_JOB"], self._space.clock()
                self._log.show(Event(now, "run.started", None, name, order.run, {}))

    def _report(self) -> None:
        now, claims = self._space.clock(), self._collector.claims
        self._collector.record(now)
        endings = self._ledger.send()
        for consumer in self._consumers:
            consumer.end(endings)
        for claim in claims:
            journal = self._collector.journals.get(claim.runner)
            if journal and (end := journal.ended.get(claim.id)):
                facts = {"exit_code": end.exit_code, "signal": end.signal}
                reason = {"reason": _STOPPED[end.stopped]} if end.stopped in _STOPPED else {}
                self._log.show(Event(now, "run.ended", None, claim.job, claim.id, facts | reason))

    def _note_aborts(self, ask_database: bool) -> None:
        """Procrastinate's abort misses a run from before a restart, or one retried by hand."""
        self._ledger.abort(self._runs.aborted | self._tasks.aborted)
        if ask_database and self._ledger.held:
            self._ledger.abort(self._registration.cluster.orders.aborted())

    def _offer_capacity(self) -> None:
        registration, held = self._registration, self._ledger.held
        # Runs from before a restart take places that Procrastinate's worker does not know of.
        earlier = sum(isinstance(held[job], Claim) and not self._runs.has(job) for job in held)
        is_open = self._runner.name is not None and not self._is_draining
        capacities = (max(0, registration.node.workers - earlier), _MOST_TASKS)
        for consumer, capacity in zip(self._consumers, capacities, strict=True):
            connect = registration.cluster.connection.another
            consumer.serve(connect, registration.engine_id, capacity if is_open else 0)

    def time_to_wait(self) -> float:
        limits = [_RUNNER_RETRY_INTERVAL] if self._runner.name is None else []
        limits += [self._shipper.due_at - time.monotonic()] if self._ledger.held else []
        return min(limits, default=float("inf"))

    def reload(self) -> None:
        """A worker has nothing to reload."""

    def begin_drain(self) -> None:
        self._is_draining = True
        self._offer_capacity()

    def finish_output(self) -> None:
        for consumer in [] if self._ledger.held else self._consumers:
            consumer.end(dict.fromkeys(list(consumer.fetched), Status.CANCELLED))
            consumer.stop()

    def clean_up(self) -> None:
        with suppress(StoreUnavailable):  # The runner's exit may have left notes, and its journal.
            self._collector.read()
            self._report()
            self._collector.committed()
        self._shipper.delete_shipped_files(immediately=True)


class WorkerMembership:
    """A worker cannot add events, so it reports those of its joining and leaving."""

    def __init__(self, process: Process, ledger: WorkerLedger) -> None:
        self._process, self._ledger = process, ledger
        self.registration = Registration(process, self._register, self._find_own_orders)
        self._cluster = self.registration.cluster

    def connect(self) -> None:
        self.registration.connect()

    def _find_own_orders(self) -> None:
        self._ledger.load()
        self._process.collector.discover()

    def _register(self, node: Node) -> int:
        engine_id = self._cluster.nodes.register(node)
        if engine_id != self.registration.engine_id:
            self._report_event("node.joined", f"{node.name}, {describe_capacity(node)}")
        return engine_id

    def _report_event(self, kind: str, reason: str) -> None:
        body = {"at": self._process.space.clock(), "kind": kind, "reason": reason}
        self._cluster.reports.send([Report(None, ReportKind.NODE_EVENT, body)])

    def renew(self) -> bool:
        sent_heartbeat = self.registration.renew_if_due()
        return self.registration.recover_if_reconnected() or sent_heartbeat

    def announce(self) -> None:
        self._say("worker.started", describe_capacity(self.registration.node))

    def descriptors(self) -> list[int]:
        return self.registration.descriptors()

    def time_to_wait(self) -> float:
        return self.registration.time_to_wait()

    def announce_drain(self, notice: str | None) -> None:
        self.registration.node = self.registration.node._replace(is_draining=True)
        if notice:
            self._say("worker.stopping", notice)
            self._process.log.flush()

    def leave(self) -> None:
        """With unfinished runs it stays registered, so its next start or a daemon ends them."""
        node = self.registration.node
        with suppress(StoreUnavailable):
            if not self._ledger.held:
                self._cluster.nodes.remove(node.key)
            self._report_event("node.left", node.name)
        left = len(self._process.collector.claims)
        reason = f"{counted(left, 'job')} left to the runner, for as long as the lease lasts"
        self._say("worker.stopped", reason if left else "no job is left")

    def _say(self, kind: str, reason: str) -> None:
        self._process.log.say(self._process.space.clock(), kind, reason)
