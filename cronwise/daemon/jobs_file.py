"""`--load`: taking the jobs from a file, at the start and again on HUP."""

import sys
from collections import Counter
from concurrent.futures import Future
from contextlib import closing
from threading import Thread

from cronwise.core.errors import BadInput
from cronwise.core.text import printable
from cronwise.daemon.event_log import EventLog
from cronwise.daemon.settings import Settings
from cronwise.engine.workspace import Workspace
from cronwise.host import fifo
from cronwise.operations.files.importing import load_file
from cronwise.operations.files.reconcile import Action, Report
from cronwise.store.db.database import StoreUnavailable

# How long a thread may keep Python's lock. The loop needs it back after each of its statements.
_SWITCH_INTERVAL = 0.0001


class JobsFile:
    def __init__(self, space: Workspace, settings: Settings, log: EventLog) -> None:
        self._space, self._settings, self._log = space, settings, log
        self._is_wanted = False
        self._reload: Future[Report] | None = None

    def load(self) -> None:
        """A bad file stops a daemon that is starting."""
        report = self._read(self._space)
        self._show(report)
        _make_reboot_jobs_due(self._space, report)

    def ask_to_reload(self) -> None:
        self._is_wanted = True

    def check(self) -> None:
        """Begin a reload, or report on one. A running daemon keeps its jobs if the file is bad."""
        if self._reload and self._reload.done():
            ended, self._reload = self._reload, None
            try:
                self._show(ended.result())
            except BadInput as error:
                self._log.say(self._space.clock(), "daemon.kept_its_jobs", str(error))
            except StoreUnavailable:
                self._is_wanted = True
                raise
        if self._is_wanted and self._reload is None:
            self._is_wanted, self._reload = False, Future()
            Thread(target=self._read_aside, args=[self._reload], daemon=True).start()

    def _read_aside(self, result: Future[Report]) -> None:
        """A large file takes seconds, and one on a dead mount for ever, so the loop must go on.

        This has its own connection, so the scheduler sees the changes as it sees a command's.
        """
        home, usual = self._space.home, sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL)
        try:
            space = Workspace.open(home, config=self._space.config)
            with closing(space.store):
                report = self._read(space)
            result.set_result(report)
        except Exception as error:  # The loop raises it.
            result.set_exception(error)
        finally:
            sys.setswitchinterval(usual)
            fifo.send(home.wake)

    def _read(self, space: Workspace) -> Report:
        settings = self._settings
        return load_file(space, settings.load or "", settings.format, settings.folder)

    def _show(self, report: Report) -> None:
        now, path = self._space.clock(), printable(self._settings.load or "")
        for kind, notes in (("file.warning", report.warnings), ("file.error", report.errors)):
            for note in notes:
                self._log.say(now, kind, str(note))
        if report.errors:
            raise BadInput(f"{path} was not loaded: {report.errors[0]}")
        counts = Counter(change.action for change in report.changes)
        summary = ", ".join(f"{counts[action]} {action}" for action in Action)
        self._log.say(now, "file.loaded", f"{path}, {summary}, {len(report.missing)} cancelled")


def _make_reboot_jobs_due(space: Workspace, report: Report) -> None:
    """Run new `@reboot` jobs now, because a container with a fresh home never boots again."""
    with space.store.transaction():
        for change in report.changes:
            if change.action != Action.UNCHANGED and change.job.spec.at_boot:
                job = space.job(str(change.job.id))
                job.boot = "before it was loaded"
                space.store.jobs.save(job)
