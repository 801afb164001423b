"""Starting a runner, and replacing it when it has died or done many runs."""

import os
import time
from contextlib import suppress

from cronwise.core.model.health import Fault
from cronwise.daemon.runner_watch import RunnerWatch
from cronwise.engine.collector import Collector
from cronwise.host.home import Home
from cronwise.host.pause import pause
from cronwise.host.scopes import Stopping, own_service, why_stopping
from cronwise.runner.link import RunnerLink, tell_runner
from cronwise.runner.orders import ExpectTerm
from cronwise.runner.placement import Placement
from cronwise.store.db.database import StoreUnavailable

# A fresh runner starts a fresh journal, which is what bounds the journal's size.
RUNS_PER_RUNNER = 5000
_JOURNAL_BYTES_PER_RUN = 1000  # A run that outputs many values counts as several.
_RELAUNCH_PAUSE = 0.5
# After a failure, a runner gets no runs until it has lasted this long, or they would be claimed
# and queued again without end.
_PROBATION = 1.0
_MOST_SILENT_RUNNERS = 4


class RunnerUnavailable(StoreUnavailable):
    def __init__(self, fault: Fault, message: str, fix: str | None) -> None:
        super().__init__(message, fix)
        self.fault = fault


class RunnerSupervisor:
    def __init__(self, home: Home, collector: Collector, stops_at_once: bool) -> None:
        self._home, self._collector = home, collector
        self._placement = Placement(own_service(), stops_at_once)
        self._launched_at = float("-inf")
        self._failure: tuple[str, str | None] | None = None  # A message and its fix.
        self.link: RunnerLink | None = None
        self.watch = RunnerWatch()

    @property
    def name(self) -> str | None:
        """The name of the runner that can take runs now, if there is one."""
        return self.link.name if self.link and not self._failure else None

    def reap(self) -> None:
        """Reap runners and, as process 1, every orphan. Running jobs are never our children."""
        with suppress(ChildProcessError):
            while (waited := os.waitpid(-1, os.WNOHANG))[0]:
                if self.link and self.link.pid == waited[0]:
                    self.close()
                    if (code := os.waitstatus_to_exitcode(waited[1])) > 0:
                        self._failure = f"its runner fails (exit {code}).", "Reinstall cronwise."

    def maintain(self, quiet: bool) -> bool:
        """Replace a runner that has died or is old. Returns whether a new one can take runs."""
        age = time.monotonic() - self._launched_at
        journal = self._collector.journals.get(self.link.name) if self.link else None
        if journal and journal.alive and not journal.accepting:  # Its scope is being stopped.
            self.close()
        if self.link is not None:
            if self._failure and age > _PROBATION:
                self._failure = None
                return True
            runs = max(
                self.link.runs_sent, journal.size // _JOURNAL_BYTES_PER_RUN if journal else 0
            )
            if self.link.unsent or runs < RUNS_PER_RUNNER * (1 if quiet else 4):
                return False
        if age < _RELAUNCH_PAUSE:
            return False
        self._launched_at = time.monotonic()
        try:
            fresh = RunnerLink(self._home, self._placement)
        except OSError as error:
            self._failure = (
                None if self.link else (f"cannot start a runner: {error.strerror}.", None)
            )
            return False
        self.close()
        self.link = fresh
        self._collector.journal(fresh.name)
        return True

    def check(self) -> None:
        """Raises while no run can be started."""
        journal = self._collector.journals.get(self.link.name) if self.link else None
        is_stuck = self.link is not None and self.watch.is_stuck(self.link)
        if journal and journal.stalled:
            message = "the disk is full, so runs wait."
            raise RunnerUnavailable(Fault.DISK_FULL, message, "Free some space.")
        if self._failure:
            raise RunnerUnavailable(Fault.RUNNER_FAILS, *self._failure)
        if self.watch.silent_runners >= _MOST_SILENT_RUNNERS:
            raise RunnerUnavailable(Fault.RUNNER_FAILS, "its runner dies as it starts.", None)
        if self.link and is_stuck:
            fix = f"Continue or kill process {self.link.pid}."
            raise RunnerUnavailable(Fault.RUNNER_STUCK, "its runner does not respond.", fix)

    def warn_of_shutdown(self) -> Stopping | None:
        """If more than our service is stopping, tell the runners why they are about to get TERM."""
        if why := self._placement.service and why_stopping(self._placement.service):
            for runner in self._collector.journals:
                tell_runner(self._home, runner, ExpectTerm(why))
        return why

    def shut_down(self) -> None:
        """Wait a moment for an idle runner to exit, so that a clean stop leaves nothing behind."""
        link = self.link
        self.close()
        # The exit of process 1 would kill a runner that is still sending mail.
        deadline = time.monotonic() + (10.0 if os.getpid() == 1 else 1.0)
        with suppress(ChildProcessError):
            while link and not os.waitpid(link.pid, os.WNOHANG)[0] and time.monotonic() < deadline:
                pause(0.005)

    def close(self) -> None:
        if self.link is not None:
            self.link.close()
            self.link = None
