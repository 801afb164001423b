"""`--load`: taking the jobs from a file, at the start and again on HUP."""

from collections import Counter

from cronwise.core.errors import BadInput
from cronwise.core.text import printable
from cronwise.daemon.event_log import EventLog
from cronwise.daemon.settings import Settings
from cronwise.engine.workspace import Workspace
from cronwise.operations.files.importing import load_file
from cronwise.operations.files.reconcile import Action, Report


def load_jobs(space: Workspace, settings: Settings, log: EventLog, starting: bool) -> None:
    """A bad file stops a daemon that is starting. A running daemon keeps its jobs."""
    path = settings.load or ""
    try:
        report = load_file(space, path, settings.format, settings.folder)
        for kind, notes in (("file.warning", report.warnings), ("file.error", report.errors)):
            for note in notes:
                log.say(space.clock(), kind, str(note))
        if report.errors:
            raise BadInput(f"{printable(path)} was not loaded: {report.errors[0]}")
    except BadInput as error:
        if starting:
            raise
        log.say(space.clock(), "daemon.kept_its_jobs", str(error))
        return
    if starting:
        _make_reboot_jobs_due(space, report)
    counts = Counter(change.action for change in report.changes)
    summary = [f"{counts[action]} {action}" for action in Action] + [
        f"{len(report.missing)} cancelled"
    ]
    log.say(space.clock(), "file.loaded", f"{printable(path)}, {', '.join(summary)}")


def _make_reboot_jobs_due(space: Workspace, report: Report) -> None:
    """Run new `@reboot` jobs now, because a container with a fresh home never boots again."""
    with space.store.transaction():
        for change in report.changes:
            if change.action != Action.UNCHANGED and change.job.spec.at_boot:
                job = space.job(str(change.job.id))
                job.boot = "before it was loaded"
                space.store.jobs.save(job)
