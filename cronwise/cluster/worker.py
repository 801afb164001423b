"""A worker's one loop: take orders from the engine, give them to a runner, and record results."""

import select
import time
from contextlib import suppress
from dataclasses import replace

from cronwise.background.settle import new_collector
from cronwise.cluster.log_shipping import LogShipper
from cronwise.cluster.membership import Membership
from cronwise.core.model.events import Event
from cronwise.core.model.nodes import WORKER
from cronwise.core.text import counted, listed
from cronwise.daemon.drain import STOP_SIGNALS, Drain
from cronwise.daemon.event_log import STDOUT, EventLog
from cronwise.daemon.file_guard import FileGuard
from cronwise.daemon.runner_supervisor import RunnerSupervisor
from cronwise.daemon.settings import Settings
from cronwise.engine.flows.propagation import carry_on
from cronwise.engine.orders import for_this_worker
from cronwise.engine.workspace import Workspace
from cronwise.host import fifo
from cronwise.host.daemon_lock import DaemonLock
from cronwise.host.pause import pause
from cronwise.host.sd_notify import SdNotifier
from cronwise.runner.orders import Start
from cronwise.store.db.database import StoreUnavailable
from cronwise.store.postgres.engine import channels

_STOPPED = {"timeout": "it timed out", "request": "it was killed", "lease": "its lease ran out"}
# Seconds.
_SOON = 0.25
_SAME_SIGNAL_WITHIN = 0.1


class Worker:
    def __init__(
        self, space: Workspace, settings: Settings, lock: DaemonLock, signals: int, log: EventLog
    ) -> None:
        space.config = replace(space.config, workers=settings.workers or space.config.workers)
        self._space, self._settings, self._signals, self._log = space, settings, signals, log
        self._queues = settings.queues or []
        self._files, self._notifier = FileGuard(space.home, lock), SdNotifier()
        self._collector = new_collector(space)
        self._runner = RunnerSupervisor(space.home, self._collector)
        self._member = Membership(space, WORKER, self._queues, self._collector, self._runner)
        self._engine, self._connection = (
            self._member.cluster.engine,
            self._member.cluster.connection,
        )
        self._shipper = LogShipper(space, self._collector)
        self._drain: Drain | None = None
        self._is_ready = False

    def run(self) -> None:
        try:
            while not (self._drain and self._drain.is_over()):
                self._try_a_pass()
                if not (self._drain and self._drain.is_over()):
                    self._wait()
            with suppress(StoreUnavailable):
                self._member.leave()
            if not (left := len(self._collector.claims)):
                self._runner.dismiss()
                self._shipper.tidy(at_once=True)
            reason = f"{counted(left, 'job')} left to the runner, for as long as the lease lasts"
            self._log.say(
                self._space.clock(), "worker.stopped", reason if left else "no job is left"
            )
        finally:
            self._runner.close()

    def _try_a_pass(self) -> None:
        try:
            self._make_a_pass()
        except (StoreUnavailable, OSError) as error:
            self._log.report_trouble(self._space.clock(), error)
        else:
            self._log.report_trouble(self._space.clock(), None)
        self._log.flush()
        self._notifier.feed_watchdog()

    def _make_a_pass(self) -> None:
        collector, runner, member = self._collector, self._runner, self._member
        self._files.check()
        if not self._is_ready:
            self._get_ready()
        may_have_changed = self._connection.has_news() or self._log.in_trouble
        self._connection.forget_news()
        may_have_changed |= member.beat_if_due() | member.has_reconnected()
        runner.reap()
        if not self._drain:
            may_have_changed |= runner.maintain(quiet=not collector.claims)
        has_results = collector.read()
        self._shipper.ship()
        if has_results or (may_have_changed and self._has_work()):
            orders = self._exchange()
            if runner.link:
                runner.link.send(orders)
            self._log_runs(orders)
        if has_results or may_have_changed:
            collector.committed()
        self._shipper.tidy()
        runner.check()

    def _get_ready(self) -> None:
        self._connection.listen(channels(self._queues))
        # The lock is everyone's, and a worker is the likeliest to be cut off with it in hand.
        self._connection.let_go_after(3)
        self._collector.discover()
        self._member.beat_if_due()
        places = counted(self._space.config.workers, "place")
        self._log.say(self._space.clock(), "worker.started", f"{places} for {listed(self._queues)}")
        self._notifier.tell("READY=1")
        self._is_ready = True

    def _has_work(self) -> bool:
        room = self._space.config.workers - len(self._collector.claims)
        return not self._drain and self._engine.has_work(self._queues, room)

    def _exchange(self) -> list[Start]:
        """Results go in and orders come out, in one transaction."""
        space, member, name = self._space, self._member, self._runner.name
        with space.store.transaction():
            now = space.clock()
            self._collector.read()  # More will have ended during the wait for the lock.
            self._shipper.ship(ended_only=True)
            self._collector.record(now)
            carry_on(space.store, space.config, now)
            running = self._engine.finish_what_has_ended(member.engine_id, member.node.key)
            if name is None or self._drain or not member.is_on_record():
                return []
            fetched = self._engine.fetch(
                member.engine_id, name, self._queues, space.config.workers - running
            )
            orders = [for_this_worker(space, name, *each) for each in fetched]
            for (job_id, _), order in zip(fetched, orders, strict=True):
                if order.run > 0:
                    about = (job_id, order.env["CRONWISE_JOB"], order.run)
                    space.store.events.add(now, "run.taken", *about, node=member.node.name)
        return [order._replace(lease=member.lease) for order in orders]

    def _log_runs(self, started: list[Start]) -> None:
        """Only its own. A daemon's log has every event."""
        now, journals = self._space.clock(), self._collector.journals
        for claim in self._collector.claims:
            if claim.runner in journals and (end := journals[claim.runner].ended.get(claim.id)):
                facts = {"exit_code": end.exit_code, "signal": end.signal}
                reason = {"reason": _STOPPED[end.stopped]} if end.stopped else {}
                self._log.show(Event(now, "run.ended", None, claim.job, claim.id, facts | reason))
        for order in started:
            if order.run > 0:
                self._log.show(
                    Event(now, "run.started", None, order.env["CRONWISE_JOB"], order.run, {})
                )

    def _wait(self) -> None:
        link, clock, in_trouble = self._runner.link, time.monotonic(), self._log.in_trouble
        writers = [link.pipe] if link and link.unsent else []
        writers += [STDOUT] if self._log.unwritten else []
        readers = [self._signals]
        limits = [self._notifier.feed_at - clock]
        limits += [self._drain.leave_at - clock] if self._drain else []
        limits += [_SOON] if in_trouble or link is None else []
        if not in_trouble:  # In trouble, wake-ups would only make it fail faster.
            limits.append(self._member.time_to_wait())
            limits += [self._shipper.look_at - clock] if self._collector.claims else []
            readers += [self._files.wake, *self._member.descriptors()]
        readable, writable, _ = select.select(readers, writers, [], max(0, min(limits)))
        if link and link.pipe in writable:
            link.flush()
        if self._files.wake in readable:
            fifo.read_available(self._files.wake)
        if self._signals in readable and STOP_SIGNALS & set(fifo.read_available(self._signals)):
            self._on_stop_signal()

    def _on_stop_signal(self) -> None:
        """Its heartbeats go on meanwhile, unlike those of the engine's own worker."""
        if self._drain:
            self._drain.kill_runs()
        else:
            self._notifier.tell("STOPPING=1")
            self._member.node = self._member.node._replace(is_draining=True)
            length = self._settings.drain
            self._drain = Drain(self._space, self._collector, self._log, length, WORKER)
        if self._collector.claims:
            pause(_SAME_SIGNAL_WITHIN)
            fifo.read_available(self._signals)
