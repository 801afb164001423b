"""The daemon's one loop: wait for something to happen, make a pass, and stop gracefully."""

import os
import select
import signal
import time
from dataclasses import replace

import cronwise
from cronwise.background.settle import new_collector
from cronwise.core.errors import BadInput
from cronwise.core.text import counted, printable
from cronwise.core.time.instants import format_instant
from cronwise.daemon.drain import STOP_SIGNALS, Drain
from cronwise.daemon.echo import Echo
from cronwise.daemon.event_log import STDOUT, EventLog
from cronwise.daemon.file_guard import FileGuard
from cronwise.daemon.maintenance import Maintenance
from cronwise.daemon.runner_supervisor import RunnerSupervisor
from cronwise.daemon.settings import Settings
from cronwise.daemon.task_pump import TaskPump
from cronwise.engine.scheduler import Scheduler
from cronwise.engine.workspace import Workspace
from cronwise.host import fifo
from cronwise.host.config import load_config
from cronwise.host.daemon_lock import DaemonLock
from cronwise.host.pause import pause
from cronwise.host.sd_notify import SdNotifier
from cronwise.host.spare_room import release_spare_room
from cronwise.store.db.database import DiskFull, StoreUnavailable

# Seconds. The longest wait bounds how late a suspend, a clock step or a lost wake-up is noticed.
_LONGEST_WAIT = 5.0
_WHILE_IN_TROUBLE = 0.25
_WHILE_WATCHING_OTHERS = 0.1
_QUIET_FOR = 0.03
_SAME_SIGNAL_WITHIN = 0.1  # `timeout` sends one to the process and another to its group.


class Daemon:
    def __init__(
        self, space: Workspace, settings: Settings, lock: DaemonLock, signals: int, log: EventLog
    ) -> None:
        self._space, self._settings, self._lock = space, settings, lock
        self._signals, self._log = signals, log
        self._files = FileGuard(space.home, lock)
        self._notifier = SdNotifier()
        self._scheduler = Scheduler(space, new_collector(space))
        self._runner = RunnerSupervisor(space.home, self._scheduler.collector)
        self._maintenance = Maintenance(space)
        self._task_pump = TaskPump(space, self._runner, self._scheduler.collector)
        self._started_at = space.clock()
        self._had_terminal = os.isatty(STDOUT)
        self._echo = Echo(space, log) if settings.echo else None
        self._must_load = settings.load is not None
        self._is_ready = self._announced = False
        self._must_tidy, self._tidy_at = False, 0.0
        self._quiet_at = 0.0
        self._drain: Drain | None = None
        self._apply_flags()

    def run(self) -> None:
        try:
            self._try_a_pass()
            while not (self._drain and self._drain.is_over()):
                self._wait()
                self._try_a_pass()
            while self._echo and self._echo.behind and not self._scheduler.collector.claims:
                self._echo.copy([])
                self._log.flush(patience=1.0)
            self._say_goodbye(self._drain)
            if not self._scheduler.collector.claims:
                self._runner.dismiss()
        finally:
            self._runner.close()

    def _try_a_pass(self) -> None:
        try:
            if not self._is_ready:
                self._get_ready()
            self._make_a_pass()
        except (StoreUnavailable, OSError) as error:
            if isinstance(error, DiskFull):
                release_spare_room(self._space.home)
            self._log.report_trouble(self._space.clock(), error)
        else:
            self._maintenance.note_recovery(self._log.trouble, self._log.trouble_since)
            self._log.report_trouble(self._space.clock(), None)
        self._log.flush()
        self._notifier.feed_watchdog()

    def _get_ready(self) -> None:
        self._log.skip_old_events(self._space.store)
        self._is_ready = True

    def _make_a_pass(self) -> None:
        scheduler, runner = self._scheduler, self._runner
        self._files.check()
        if self._must_load:
            self._load()
        if not self._announced:
            self._announce()
        runner.reap()
        if runner.link is None:
            self._maintain_runner()
        orders = scheduler.step(runner.name)
        if runner.link is not None:
            runner.link.send(orders)
        if scheduler.has_started_any:
            self._quiet_at = time.monotonic() + _QUIET_FOR
        scheduler.after_step()
        if self._echo:
            self._echo.copy(scheduler.collector.claims)
        if scheduler.has_started_any and not self._must_tidy:  # Leave the cores to the jobs.
            self._tidy_at = time.monotonic() + _QUIET_FOR
        self._must_tidy = True
        if self._echo or self._drain or self._quiet() or time.monotonic() >= self._tidy_at:
            self._tidy()
        runner.check()

    def _tidy(self) -> None:
        """All that no job waits for. A busy daemon lets it gather, as a batch costs far less."""
        self._maintain_runner()
        self._task_pump.work(unhurried=self._quiet() or self._drain is not None)
        if self._log.show_new_events(self._space.store):
            self._maintenance.history_grew()
        self._do_chores()
        self._must_tidy = self._log.behind
        self._tidy_at = time.monotonic() + (0 if self._must_tidy else _QUIET_FOR)

    def _do_chores(self) -> None:
        self._maintenance.run(self._quiet())

    def _load(self) -> None:
        from cronwise.daemon.jobs_file import load_jobs  # Other daemons need not carry the parsers.

        load_jobs(self._space, self._settings, self._log, starting=not self._announced)
        self._must_load = False
        self._scheduler.forget_due_times()

    def _maintain_runner(self) -> None:
        if not self._scheduler.draining and self._runner.maintain(self._quiet()):
            self._scheduler.look_at_queue()

    def _quiet(self) -> bool:
        """No job has just been started, or is about to be."""
        return time.monotonic() > self._quiet_at and self._until_due() > _QUIET_FOR

    def _until_due(self) -> float:
        due = self._scheduler.next_due
        return float("inf") if due is None else (due - self._space.store.skew) / 1000 - time.time()

    def _announce(self) -> None:
        self._scheduler.load()
        self._say_hello()
        self._publish()
        self._notifier.tell("READY=1")
        self._announced = True

    def _say_hello(self) -> None:
        store, workers = self._space.store, self._space.config.workers
        jobs = store.jobs.count_live()
        with store.transaction():
            reason = f"pid {os.getpid()}, {counted(jobs, 'job')}, {counted(workers, 'worker')}"
            store.events.add(self._space.clock(), "daemon.started", reason=reason)

    def _say_goodbye(self, drain: Drain) -> None:
        drain.say_goodbye()

    def _publish(self) -> None:
        self._lock.announce(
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
        wake = self._files.wake
        # In trouble, wake-ups would only make it fail faster.
        readers = [self._signals] if self._log.in_trouble else [self._signals, wake, *self._news()]
        readable, writable, _ = select.select(readers, writers, [], self._time_to_wait())
        if link and link.pipe in writable:
            link.flush()
        if wake in readable:
            fifo.read_available(wake)
        if self._signals in readable:
            self._on_signals(set(fifo.read_available(self._signals)))

    def _news(self) -> list[int]:
        """Other descriptors that get readable when something has changed."""
        return []

    def _time_to_wait(self) -> float:
        clock = time.monotonic()
        limits = [_LONGEST_WAIT, self._notifier.feed_at - clock]
        if self._drain:
            limits.append(self._drain.leave_at - clock)
        if self._log.in_trouble:
            return max(0.0, min(_WHILE_IN_TROUBLE, *limits))
        link, journals = self._runner.link, self._scheduler.collector.journals
        if link is None or not all(journal.alive for journal in journals.values()):
            limits.append(_WHILE_WATCHING_OTHERS)
        elif journals.keys() - {link.name}:
            limits.append(10 * _WHILE_WATCHING_OTHERS)  # No signal tells of their death.
        if self._echo and self._echo.following:
            limits.append(0 if self._echo.behind else _WHILE_WATCHING_OTHERS)
        if self._scheduler.has_more:
            limits.append(0)
        if self._must_tidy:
            limits.append(self._tidy_at - clock)
        limits.append(max(self._maintenance.due_at - clock, 0 if self._quiet() else _QUIET_FOR))
        limits.append(max(self._task_pump.time_to_wait(), self._tidy_at - clock))
        # The kernel may oversleep by a share of the wait, so approach the due time in steps.
        until_due = self._until_due()
        limits.append(until_due * 0.98 if until_due > 0.02 else until_due)
        return max(0.0, min(limits))

    def _on_signals(self, numbers: set[int]) -> None:
        told_to_stop = bool(numbers & STOP_SIGNALS)
        hung_up = signal.SIGHUP in numbers and self._had_terminal and not os.isatty(STDOUT)
        if signal.SIGHUP in numbers and not hung_up:
            self._reload()
        if self._drain and told_to_stop:
            self._drain.kill_runs()
        elif not self._drain and (told_to_stop or hung_up):
            self._scheduler.draining = True
            self._notifier.tell("STOPPING=1")
            collector, length = self._scheduler.collector, self._settings.drain
            self._drain = Drain(self._space, collector, self._log, length)
        else:
            return
        if self._scheduler.collector.claims and self._settings.drain != 0:
            # Waited out here, as a slow pass in between would make it look like a second signal.
            pause(_SAME_SIGNAL_WITHIN)
            fifo.read_available(self._signals)

    def _reload(self) -> None:
        now, self._must_load = self._space.clock(), self._settings.load is not None
        try:
            self._space.config = load_config(self._space.home.config)
        except BadInput as error:
            self._log.say(now, "daemon.kept_its_settings", str(error))
            return
        self._apply_flags()
        self._publish()
        self._scheduler.look_at_queue()
        self._maintenance.history_grew()
        self._log.say(now, "daemon.reloaded", printable(self._space.home.config))

    def _apply_flags(self) -> None:
        if self._settings.workers is not None:
            self._space.config = replace(self._space.config, workers=self._settings.workers)
