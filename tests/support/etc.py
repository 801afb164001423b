"""A scratch machine with cron's files, and `import` and `apply` as the commands call them."""

import os

from cronwise.host.accounts import own_name
from cronwise.host.caller import Caller
from cronwise.operations.files import batches
from cronwise.operations.files.folders import select_imports, select_job_files
from cronwise.operations.files.importing import calendar_source, crontab_source
from cronwise.operations.files.storing import ImportOptions, store_sources

ME = own_name()
CRONTAB = f"""\
PATH=/opt/bin:/usr/bin:/bin
7 * * * * {ME} cd / && run-parts --report /etc/cron.hourly
40 4 * * * {ME} test -x /nowhere/anacron || {{ cd / && run-parts --report /etc/cron.daily; }}
"""
TIMER = "[Timer]\nOnCalendar=*-*-* 03:00\n[Install]\nWantedBy=timers.target\n"
SERVICE = "[Service]\nType=oneshot\nExecStart=/bin/true\n"


def write(root, files):
    """A file that starts with #! is executable."""
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)
    return root


def enable(timer):
    link = timer.parent / "timers.target.wants" / timer.name
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(timer)
    return link


def stand_ins(folder, monkeypatch, **programs):
    """`crontab` and `systemctl` fail, unless they are given other shell commands."""
    bodies = {"crontab": "exit 1", "systemctl": "exit 1"} | programs
    write(folder, {name: f"#!/bin/sh\n{body}\n" for name, body in bodies.items()})
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


def import_crontab(space, file, dialect, overrides, source, mode):
    read = crontab_source(space, file, dialect, overrides, source, mode)
    return store_sources(space, [read], mode)[0]


def import_calendar(space, file, given, caller, source, mode):
    read = calendar_source(space, file, given, caller, source, mode)
    return store_sources(space, [read], mode)[0]


def import_paths(rig, *paths, **manner):
    request, mode = batches.ImportRequest(None, {}, Caller("/", None)), ImportOptions(**manner)
    selection = select_imports(list(map(str, paths)), mode.prune, None, False)
    return batches.import_all(rig.space, batches.read_imports(selection, request), request, mode)


def apply_paths(rig, *paths, **manner):
    mode = ImportOptions(**manner)
    reading = batches.read_job_files(select_job_files(list(map(str, paths)), mode.prune))
    return batches.apply_all(rig.space, reading, mode)


def jobs_of(rig):
    return {job.name: job for job in rig.space.store.jobs.all(ended_too=True)}


def notes(batch, kind):
    return [str(note) for _, report in batch.files for note in getattr(report, kind)]
