"""`doctor`, `backup` and `restore`."""

import os
from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.cli.parameters import Json, workspace
from cronwise.core.errors import BadInput
from cronwise.core.text import counted, listed, printable
from cronwise.host.config import Config
from cronwise.host.home import Home
from cronwise.operations.admin import backups
from cronwise.operations.insight.doctor import examine
from cronwise.operations.insight.findings import OK, PROBLEM, WARNING, Finding
from cronwise.operations.insight.reports import overview

_COLOURS = {OK: "green", WARNING: "yellow", PROBLEM: "red"}
_COLUMN = len(PROBLEM) + 2
_JOBS_NAMED = 3


def doctor(as_json: Json = False) -> int:
    """It checks the daemon, the service, systemd's lingering, the database, the disk, the targets
    of alerts, and each job's program, folder and secrets. To check a `cmd:` secret, it runs that
    command. Whatever does not answer in time is a problem. It exits with 1 if it finds a problem,
    and with 0 if it finds only warnings.

    $ cronwise doctor
    """
    findings = examine(Home.locate())
    if as_json:
        terminal.say_json([finding.to_json() for finding in findings])
    for each in [] if as_json else findings:
        line = f"{_subject(each)}: {each.message}".rstrip(".")
        text = f"{each.status:{_COLUMN}}{printable(line)}"
        rest = terminal.wrapped(text, _COLUMN).removeprefix(each.status)
        terminal.say(terminal.paint(each.status, _COLOURS[each.status]) + rest)
        if each.fix:
            terminal.say(terminal.wrapped(" " * _COLUMN + printable(each.fix), _COLUMN))
    return int(any(finding.status == PROBLEM for finding in findings))


def _subject(finding: Finding) -> str:
    names = list(finding.jobs)
    if len(names) > _JOBS_NAMED + 1:
        names[_JOBS_NAMED:] = [f"{len(names) - _JOBS_NAMED:,} more"]
    return f"{'jobs' if names[1:] else 'job'} {listed(names)}" if names else finding.check


def backup(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A new file, or a backup to replace.")
    ],
    as_json: Json = False,
) -> None:
    """The backup holds the jobs, their history and the events, but not the logs or config.toml. The
    daemon can keep running while it is made.

    $ cronwise backup ~/backups/cronwise.db
    """
    if file == "-":
        raise BadInput("a backup cannot go to standard output.", "Name a file.")
    with workspace(urgent=True) as space:
        backups.back_up(space, file)
        jobs = overview(space)["jobs"]
    if as_json:
        terminal.say_json({"file": os.path.abspath(file), "jobs": jobs})
    else:
        terminal.say(f"Backed up {counted(jobs, 'job')} to {printable(file)}.")


def restore(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A file from `cronwise backup`.")],
    as_json: Json = False,
) -> None:
    """Stop the daemon first, and let running jobs end. The data that is replaced is kept in a
    separate folder. Slots since the backup may have run already, so they are recorded as skipped
    and are not caught up.

    $ cronwise restore ~/backups/cronwise.db
    """
    restored = backups.restore(Home.locate(), Config(), file)
    if as_json:
        terminal.say_json(restored._asdict())
        return
    terminal.say(f"Restored {counted(restored.jobs, 'job')}. Start the daemon again.")
    if restored.kept:
        terminal.say(f"The replaced data is in {printable(restored.kept)}")
