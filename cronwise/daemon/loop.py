"""The daemon's one loop: wait for something to happen, make a pass, and stop gracefully."""

import os
import select
import signal
import time
from contextlib import suppress
from dataclasses import replace

import cronwise
from cronwise.core.durations import format_duration
from cronwise.core.errors import BadInput, CronwiseError
from cronwise.core.instants import format_instant
from cronwise.core.text import counted, printable
from cronwise.daemon.chores import Chores
from cronwise.daemon.event_log import STDOUT, EventLog
from cronwise.daemon.runners import OwnRunner
from cronwise.daemon.scheduler import Scheduler
from cronwise.daemon.settings import Settings
from cronwise.daemon.supervisor import Supervisor
from cronwise.host import fifo
from cronwise.host.config import load_config
from cronwise.host.presence import Presence
from cronwise.operations.retention import release_spare_room
from cronwise.operations.workspace import Workspace
from cronwise.runner.link import request_stop
from cronwise.runner.orders import Stop
from cronwise.store.database import DiskFull, StoreUnavailable

# Seconds. The longest wait bounds how late a suspend, a clock step or a lost wake-up is noticed.
_LONGEST_WAIT = 5.0
_WHILE_IN_TROUBLE = 0.25
_WHILE_WATCHING_OTHERS = 0.1
_QUIET_FOR = 0.03
_SAME_SIGNAL_WITHIN = 0.05  # `timeout` sends one to the process and another to its group.
_KILL_WITHIN = 2.0
_WAIT_FOR_KILLED = 8.0


class Daemon:
    def __init__(self, space: Workspace, settings: Settings, presence: Presence, signals: int):
        self._space, self._settings, self._presence = space, settings, presence
        self._signals = signals
        self._wake = fifo.listen(space.home.wake)
        self._log = EventLog(space.store, as_json=settings.log_format == "json")
        self._supervisor = Supervisor()
        self._scheduler = Scheduler(space)
        self._runner = OwnRunner(space.home, self._scheduler.collector)
        self._chores = Chores(space)
        self._started_at = space.clock()
        self._had_terminal = os.isatty(STDOUT)
        self._announced = False
        self._trouble: str | None = None
        self._leave_at: float | None = None
        self._signalled_at = 0.0
        self._killing = False
        self._apply_flags()

    def run(self) -> None:
        try:
            while True:
                self._try_a_pass()
                if self._leave_at is not None and self._may_leave(self._leave_at):
                    break
                self._wait()
            self._say_goodbye()
        finally:
            self._runner.close()
            self._log.flush(patience=1.0)

    def _try_a_pass(self) -> None:
        now = self._space.clock
        try:
            self._make_a_pass()
        except (StoreUnavailable, OSError) as error:
            if isinstance(error, DiskFull):
                release_spare_room(self._space.home)
            if self._trouble != str(error):
                self._log.say(now(), "daemon.waiting", f"{error} Nothing is lost meanwhile.")
            self._trouble = str(error)
        else:
            if self._trouble is not None:
                self._log.say(now(), "daemon.recovered", "it can store and start runs again")
            self._trouble = None
        self._log.flush()
        self._supervisor.feed_watchdog()

    def _make_a_pass(self) -> None:
        scheduler, runner = self._scheduler, self._runner
        if not self._announced:
            self._announce()
        if runner.link is None:
            self._maintain_runner()
        orders = scheduler.step(runner.link.name if runner.link else None)
        if runner.link is not None:
            runner.link.send(orders)
        scheduler.after_step()
        self._maintain_runner()
        if self._log.show_new_events():
            self._chores.history_grew()
        self._chores.run(self._quiet())
        runner.check()

    def _maintain_runner(self) -> None:
        if not self._scheduler.draining and self._runner.maintain(self._quiet()):
            self._scheduler.look_at_queue()

    def _quiet(self) -> bool:
        busy = len(self._scheduler.collector.claims) >= self._space.config.workers
        return not busy and self._until_due() > _QUIET_FOR

    def _until_due(self) -> float:
        due = self._scheduler.next_due
        return float("inf") if due is None else due / 1000 - time.time()

    def _announce(self) -> None:
        store, workers = self._space.store, self._space.config.workers
        self._scheduler.load()
        jobs = store.jobs.count_live()
        with store.transaction():
            reason = f"pid {os.getpid()}, {counted(jobs, 'job')}, {counted(workers, 'worker')}"
            store.events.add(self._space.clock(), "daemon.started", reason=reason)
        self._publish()
        self._supervisor.tell("READY=1")
        self._announced = True

    def _publish(self) -> None:
        self._presence.announce(
            {
                "pid": os.getpid(),
                "version": cronwise.__version__,
                "started_at": format_instant(self._started_at),
                "workers": self._space.config.workers,
            }
        )

    def _wait(self) -> None:
        link = self._runner.link
        writers = [link.pipe] if link and link.unsent else []
        writers += [STDOUT] if self._log.unwritten else []
        # In trouble, wake-ups would only make it fail faster.
        readers = [self._signals] if self._trouble else [self._signals, self._wake]
        readable, writable, _ = select.select(readers, writers, [], self._time_to_wait())
        if link and link.pipe in writable:
            link.flush()
        if self._wake in readable:
            fifo.read_available(self._wake)
        if self._signals in readable:
            for number in fifo.read_available(self._signals):
                self._on_signal(number)
        if not readable and self._until_due() > _QUIET_FOR and not self._presence.still_held():
            raise CronwiseError(f"{printable(self._space.home.lock)} was deleted, so it stopped.")

    def _time_to_wait(self) -> float:
        clock = time.monotonic()
        limits = [_LONGEST_WAIT, self._supervisor.feed_at - clock]
        if self._leave_at is not None:
            limits.append(self._leave_at - clock)
        if self._trouble:
            return max(0.0, min(_WHILE_IN_TROUBLE, *limits))
        link, collector = self._runner.link, self._scheduler.collector
        others = [
            journal for name, journal in collector.journals.items() if not link or name != link.name
        ]
        if any(not journal.alive for journal in others) or link is None:
            limits.append(_WHILE_WATCHING_OTHERS)
        elif others:
            limits.append(10 * _WHILE_WATCHING_OTHERS)  # No signal tells of their death.
        if self._log.behind or self._scheduler.has_more:
            limits.append(0)
        limits.append(max(self._chores.due_at - clock, 0 if self._quiet() else _QUIET_FOR))
        # The kernel may oversleep by a share of the wait, so approach the due time in steps.
        until_due = self._until_due()
        limits.append(until_due * 0.98 if until_due > 0.02 else until_due)
        return max(0.0, min(limits))

    def _on_signal(self, number: int) -> None:
        hung_up = number == signal.SIGHUP and self._had_terminal and not os.isatty(STDOUT)
        if number in (signal.SIGTERM, signal.SIGINT) or hung_up:
            if self._leave_at is None:
                self._begin_drain()
            elif not hung_up and time.monotonic() > self._signalled_at + _SAME_SIGNAL_WITHIN:
                self._kill_runs()
            self._signalled_at = time.monotonic()
        elif number == signal.SIGHUP:
            self._reload()

    def _reload(self) -> None:
        now = self._space.clock()
        try:
            self._space.config = load_config(self._space.home.config)
        except BadInput as error:
            self._log.say(now, "daemon.kept_its_settings", str(error))
            return
        self._apply_flags()
        self._publish()
        self._scheduler.look_at_queue()
        self._chores.history_grew()
        self._log.say(now, "daemon.reloaded", printable(self._space.home.config))

    def _apply_flags(self) -> None:
        if self._settings.workers is not None:
            self._space.config = replace(self._space.config, workers=self._settings.workers)

    def _begin_drain(self) -> None:
        self._scheduler.draining = True
        self._leave_at = time.monotonic() + self._settings.drain / 1000
        self._supervisor.tell("STOPPING=1")
        running = len(self._scheduler.collector.claims)
        if running and self._settings.drain:
            reason = (
                f"waiting up to {format_duration(self._settings.drain)} for "
                f"{counted(running, 'running job')}. A second signal kills them."
            )
            self._log.say(self._space.clock(), "daemon.stopping", reason)

    def _kill_runs(self) -> None:
        space, claims = self._space, self._scheduler.collector.claims
        with suppress(StoreUnavailable), space.store.transaction():
            for claim in claims:
                space.store.queue.ask_to_stop(claim.id, "the daemon was told to stop twice")
        within = 0 if self._killing else round(_KILL_WITHIN * 1000)
        for claim in claims:
            request_stop(space.home, claim.runner, Stop(claim.id, within))
        self._killing, self._leave_at = True, time.monotonic() + _WAIT_FOR_KILLED

    def _may_leave(self, deadline: float) -> bool:
        return not self._scheduler.collector.claims or time.monotonic() >= deadline

    def _say_goodbye(self) -> None:
        now, left = self._space.clock(), len(self._scheduler.collector.claims)
        reason = f"{counted(left, 'job')} still running, left to the runner" if left else None
        try:
            with self._space.store.transaction():
                self._space.store.events.add(now, "daemon.stopped", reason=reason)
            self._log.show_new_events()
        except StoreUnavailable as error:
            self._log.say(now, "daemon.stopped", reason or str(error))
        if not left:
            self._runner.dismiss()
