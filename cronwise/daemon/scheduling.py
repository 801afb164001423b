"""A daemon's work in the event loop: step the scheduler, then do the work that no job waits for."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from cronwise.background.stalls import StallWatch
from cronwise.core.errors import BadInput
from cronwise.core.text import printable
from cronwise.daemon.echo import Echo
from cronwise.daemon.maintenance import Maintenance
from cronwise.daemon.process import Process
from cronwise.daemon.task_sender import TaskSender
from cronwise.engine.scheduler import Scheduler
from cronwise.host.config import load_config
from cronwise.host.zone_database import ZoneWatch
from cronwise.store.db.database import StoreUnavailable

if TYPE_CHECKING:
    from cronwise.daemon.jobs_file import JobsFile

# Seconds.
_POLL_INTERVAL = 0.1
_AWAKE_BEFORE = 0.001
_ZONE_CHECK_INTERVAL = 60.0
_OTHER_RUNNERS_POLL_INTERVAL = 1.0
_QUIET_PERIOD = 0.03  # The daemon is quiet when no job starts within this time, before or after.
_BURST_PAUSE = 0.08  # The same in a burst, which is when starts keep the pool full.
_BURST_DELAY = 2.0  # How long the log and other background work wait for a burst to end.


class Scheduling:
    def __init__(self, process: Process, maintenance: Maintenance) -> None:
        self._process, self._maintenance = process, maintenance
        self._space, self._log, self._runner = process.space, process.log, process.runner
        # `--echo` follows the log of each claimed run, and one that is handed back has none.
        self._scheduler = Scheduler(
            process.space, process.collector, claims_ahead=not process.settings.echo
        )
        self._task_sender = TaskSender(process.space, process.runner, process.collector)
        self._stalls = StallWatch(process.space)
        self._echo = Echo(process.space, process.log) if process.settings.echo else None
        self._jobs_file: JobsFile | None = None
        self._background_is_pending, self._background_at = False, 0.0
        self._pending_since = self._quiet_at = 0.0
        self._zone_watch = ZoneWatch(_ZONE_CHECK_INTERVAL)

    def start(self) -> None:
        if self._process.settings.load is not None:
            # Imported here, so that a daemon without `--load` does not load the parsers.
            from cronwise.daemon.jobs_file import JobsFile

            self._jobs_file = JobsFile(self._space, self._process.settings, self._log)
            self._jobs_file.load()
        self._scheduler.load()
        self._check_zones()

    def _check_zones(self) -> None:
        if stamp := self._zone_watch.check():
            self._scheduler.zone_repair.start(stamp)

    def run_pass(self, check_queue: bool) -> None:
        scheduler, runner = self._scheduler, self._runner
        self._maintenance.note_pass(self._log.in_outage)
        if check_queue:
            scheduler.look_at_queue()
        if self._jobs_file:
            self._jobs_file.check()
        runner.reap()
        if runner.link is None:
            self._maintain_runner()
        orders = scheduler.step(runner.name)
        if runner.link is not None:
            runner.link.send(orders)
        is_busy = time.monotonic() < self._quiet_at or self._until_due() <= 0
        in_burst = (scheduler.is_pool_full and is_busy) or any(order.ahead for order in orders)
        if scheduler.has_started_any:
            self._quiet_at = time.monotonic() + (_BURST_PAUSE if in_burst else _QUIET_PERIOD)
        scheduler.after_step()
        if self._echo:
            self._echo.copy(scheduler.collector.claims)
        if not self._background_is_pending:
            self._background_is_pending, self._pending_since = True, time.monotonic()
        if scheduler.has_started_any and not self._log.behind:  # New jobs get the CPU first.
            # A burst that never ends must not starve pruning, or the alerts that it waits for.
            delay = _BURST_DELAY if in_burst and not self._maintenance.is_overdue else _QUIET_PERIOD
            self._background_at = max(self._background_at, self._pending_since + delay)
        if self._echo or self._has_spare_time() or time.monotonic() >= self._background_at:
            self._do_background_work()
        runner.check()
        self._maintenance.note_recovery(self._log.outage, self._log.outage_since)

    def _do_background_work(self) -> None:
        """A busy daemon lets this work accumulate, because one batch costs far less."""
        self._maintain_runner()
        if self._runner.name and not self._scheduler.draining:
            self._stalls.check_if_due()
        self._task_sender.send_due(has_spare_time=self._has_spare_time())
        if self._log.show_new_events(self._space.store):
            self._maintenance.history_grew()
        self._check_zones()
        self._maintenance.run(self._is_quiet())
        self._background_is_pending = self._log.behind
        self._background_at = time.monotonic() + (0 if self._log.behind else _QUIET_PERIOD)

    def _maintain_runner(self) -> None:
        if not self._scheduler.draining and self._runner.maintain(self._is_quiet()):
            self._scheduler.look_at_queue()

    def _has_spare_time(self) -> bool:
        return self._scheduler.draining or self._is_quiet()

    def _is_quiet(self) -> bool:
        return time.monotonic() > self._quiet_at and self._until_due() > _QUIET_PERIOD

    def _until_due(self) -> float:
        due = self._scheduler.next_due
        return float("inf") if due is None else (due - self._space.store.skew) / 1000 - time.time()

    def time_to_wait(self) -> float:
        if self._scheduler.has_more:
            return 0
        clock, limits = time.monotonic(), list[float]()
        link, journals = self._runner.link, self._scheduler.collector.journals
        if link is None or not all(journal.alive for journal in journals.values()):
            limits.append(_POLL_INTERVAL)
        elif journals.keys() - {link.name}:
            limits.append(_OTHER_RUNNERS_POLL_INTERVAL)  # No signal arrives when those die.
        if self._echo and self._echo.following:
            limits.append(0 if self._echo.behind else _POLL_INTERVAL)
        if self._background_is_pending:
            quiet_at = self._quiet_at if self._quiet_at > clock else float("inf")
            limits.append(min(self._background_at, quiet_at) - clock)
        limits.append(
            max(self._maintenance.due_at - clock, 0 if self._is_quiet() else _QUIET_PERIOD)
        )
        limits.append(max(self._task_sender.time_to_wait(), self._background_at - clock))
        return min(*limits, self._wait_for_due_time(is_idle=clock > self._quiet_at))

    def _wait_for_due_time(self, is_idle: bool) -> float:
        """The kernel may oversleep by a share of the wait, so approach the due time in steps.

        An idle core is slow to wake and has cold caches, so an idle daemon stays awake at the end.
        """
        until_due = self._until_due()
        if is_idle:
            return until_due * 0.98 - _AWAKE_BEFORE if until_due > 2 * _AWAKE_BEFORE else 0
        return until_due * 0.98 if until_due > 0.02 else until_due

    def reload(self) -> None:
        now = self._space.clock()
        if self._jobs_file:
            self._jobs_file.ask_to_reload()
        try:
            self._space.config = load_config(self._space.home.config)
        except BadInput as error:
            self._log.say(now, "daemon.kept_its_settings", str(error))
            return
        self._process.apply_flags()
        self._process.publish_info()
        self._scheduler.look_at_queue()
        self._maintenance.history_grew()
        self._log.say(now, "daemon.reloaded", printable(self._space.home.config))

    def begin_drain(self) -> None:
        self._scheduler.draining = True

    def finish_output(self) -> None:
        while self._echo and self._echo.behind and not self._scheduler.collector.claims:
            self._echo.copy([])
            self._log.flush(timeout=1.0)

    def clean_up(self) -> None:
        with suppress(StoreUnavailable):
            self._process.collector.settle()
