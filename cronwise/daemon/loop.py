"""The event loop of every daemon and worker: wait, run a pass, and drain when told to stop.

The loop handles signals, errors, the log's output, the pulse and systemd's watchdog. Two parts do
the rest:

                      Work          Membership
    local daemon      Scheduling    Standalone
    cluster daemon    Scheduling    DaemonMembership
    worker            Worker        WorkerMembership

A pass calls `connect`, `renew`, `start`, `announce` and `run_pass`, in that order. Any of those may
raise `StoreUnavailable` or `OSError`, which the loop reports before it tries again. `connect`,
`start` and `announce` are left out once they have succeeded. The parts' other methods must not
raise these errors.
"""

import os
import select
import signal
import time
from typing import Protocol

from cronwise.daemon.drain import STOP_SIGNALS, Drain
from cronwise.daemon.event_log import STDOUT
from cronwise.daemon.file_guard import FileGuard
from cronwise.daemon.process import Process
from cronwise.host import fifo
from cronwise.host.pause import pause
from cronwise.host.sd_notify import SdNotifier
from cronwise.host.spare_room import release_spare_room
from cronwise.store.db.database import DiskFull, StoreUnavailable

# Seconds. The longest wait bounds how late a suspend, a clock step or a lost wake-up is noticed.
LONGEST_WAIT = 5.0
_RETRY_INTERVAL = 0.25
_SAME_SIGNAL_WITHIN = 0.1  # `timeout` sends one signal to the process and another to its group.


class Work(Protocol):
    """What the process does: it schedules runs, or it runs those that daemons have scheduled."""

    def start(self) -> None:
        """Load what the first pass needs."""

    def run_pass(self, check_queue: bool) -> None:
        """Do what is due. With `check_queue`, look for runs to start even if nothing is."""

    def time_to_wait(self) -> float:
        """Seconds until the next pass is needed, unless something wakes the loop first."""

    def reload(self) -> None:
        """React to a SIGHUP that was not sent because the terminal was closed."""

    def begin_drain(self) -> None:
        """Start no more runs. Passes continue, to record the results of the running ones."""

    def finish_output(self) -> None:
        """Print what must come before the process says that it has stopped."""

    def clean_up(self) -> None:
        """Remove what is no longer needed. Called only if no job is left running."""


class Membership(Protocol):
    """How the process lets others know that it is running, and learns of their changes."""

    def connect(self) -> None:
        """Subscribe to changes."""

    def renew(self) -> bool:
        """Send a heartbeat if one is due. Returns whether the work should check its queue."""

    def announce(self) -> None:
        """Say that the process has started."""

    def descriptors(self) -> list[int]:
        """File descriptors that become readable when a pass is needed."""

    def time_to_wait(self) -> float:
        """Seconds until `renew` must next be called."""

    def announce_drain(self, notice: str | None) -> None:
        """Say that the process is stopping. `notice` is None if it will not wait for any job."""

    def leave(self) -> None:
        """Say that the process has stopped."""


class EventLoop:
    def __init__(self, process: Process, signals: int, work: Work, membership: Membership) -> None:
        self._process, self._signals = process, signals
        self._work, self._membership = work, membership
        self._space, self._log, self._runner = process.space, process.log, process.runner
        self._files = FileGuard(process.space.home, process.lock)
        self._notifier = SdNotifier()
        self._is_connected = self._has_started = False
        self._had_terminal = os.isatty(STDOUT)
        self._drain: Drain | None = None

    def run(self) -> None:
        try:
            self._try_pass()
            while not (self._drain and self._drain.is_over()):
                self._wait()
                self._try_pass()
            self._work.finish_output()
            self._membership.leave()
            if not self._process.collector.claims:
                self._runner.shut_down()
                self._work.clean_up()
        finally:
            self._runner.close()

    def _try_pass(self) -> None:
        try:
            self._run_pass()
        except (StoreUnavailable, OSError) as error:
            if isinstance(error, DiskFull):
                release_spare_room(self._space.home)
            self._log.report_outage(self._space.clock(), error)
            self._process.pulse.after_pass(error)
        else:
            self._log.report_outage(self._space.clock(), None)
            self._process.pulse.after_pass(None)
        self._log.flush()
        self._notifier.ping_watchdog()

    def _run_pass(self) -> None:
        self._files.check()
        if not self._is_connected:
            self._membership.connect()
            self._log.skip_old_events(self._space.store)
            self._is_connected = True
        check_queue = self._membership.renew()
        if not self._has_started:
            self._work.start()
            self._membership.announce()
            self._notifier.tell("READY=1")
            self._has_started = True
        self._work.run_pass(check_queue)

    def _wait(self) -> None:
        timeout = self._time_to_wait()  # First, because it may close a broken connection.
        link, wake = self._runner.link, self._files.wake
        writers = [link.pipe] if link and link.unsent else []
        writers += [STDOUT] if self._log.unwritten else []
        readers = [self._signals]
        if not self._log.in_outage:  # During an outage, wake-ups would only make it fail faster.
            readers += [wake, *self._membership.descriptors()]
        readable, writable, _ = select.select(readers, writers, [], timeout)
        if link and link.pipe in writable:
            link.flush()
        if wake in readable:
            fifo.read_available(wake)
        if self._signals in readable:
            self._handle_signals(set(fifo.read_available(self._signals)))

    def _time_to_wait(self) -> float:
        clock = time.monotonic()
        limits = [LONGEST_WAIT, self._notifier.ping_at - clock, self._runner.watch.time_to_wait()]
        if self._drain:
            limits.append(self._drain.deadline - clock)
        if self._log.in_outage:
            limits.append(_RETRY_INTERVAL)
        else:
            limits += [self._membership.time_to_wait(), self._work.time_to_wait()]
        return max(0.0, min(limits))

    def _handle_signals(self, numbers: set[int]) -> None:
        told_to_stop = bool(numbers & STOP_SIGNALS)
        hung_up = signal.SIGHUP in numbers and self._had_terminal and not os.isatty(STDOUT)
        if signal.SIGHUP in numbers and not hung_up:
            self._work.reload()
        if self._drain and told_to_stop:
            self._drain.kill_runs()
        elif not self._drain and (told_to_stop or hung_up):
            self._notifier.tell("STOPPING=1")
            self._process.pulse.is_stopping = True
            self._process.stopping_for = self._runner.warn_of_shutdown()
            self._work.begin_drain()
            self._drain = Drain(self._process)
            self._membership.announce_drain(self._drain.notice())
        else:
            return
        if self._process.collector.claims and self._process.settings.drain != 0:
            # Discard a duplicate now. After a slow pass it would look like a second signal.
            pause(_SAME_SIGNAL_WITHIN)
            fifo.read_available(self._signals)
