"""`import`, `apply` and `export`."""

import sys
from typing import Annotated

import typer

from cronwise.cli.output import file_reports, terminal
from cronwise.cli.output.progress import progress_bar
from cronwise.cli.parameters import DIALECT, Json, caller, workspace
from cronwise.core.errors import BadInput, NotFound
from cronwise.core.jobs.spec import OPTIONS
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.text import counted, to_bytes
from cronwise.formats.parsed import Note
from cronwise.operations.files.exporting import export_jobs
from cronwise.operations.files.importing import (
    ImportOptions,
    apply_job_file,
    holds_a_calendar,
    import_calendar,
    import_crontab,
    read_input,
)
from cronwise.operations.jobs.calendars import refresh_calendars

_IMPORT_FORMAT = kinds.choice(*DIALECT.words, "ics")
_EXPORT_FORMAT = kinds.choice("toml", "crontab", "ics")

File = Annotated[str, typer.Argument(metavar="FILE", help="A path, or - for standard input.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
Prune = Annotated[
    bool, typer.Option("--prune", help="Cancel the jobs that were removed from this file.")
]


def import_file(
    file: File,
    format: Annotated[
        str | None,
        typer.Option(
            metavar=_IMPORT_FORMAT.metavar,
            help="Default: user. /etc/crontab, cron.d, anacrontabs and calendars are recognised.",
        ),
    ] = None,
    command: Annotated[
        str | None, typer.Option(metavar="LINE", help="For a calendar: what each event runs.")
    ] = None,
    tz: Annotated[
        str | None, typer.Option(metavar="ZONE", help="For a calendar's times that have no zone.")
    ] = None,
    dry_run: DryRun = False,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Import the good lines even if others are bad.")
    ] = False,
    source: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A name that identifies this file. Default: its path."),
    ] = None,
    prune: Prune = False,
    user: Annotated[
        str | None,
        typer.Option(
            metavar="ACCOUNT", help="Whose crontab it is. Default: yours, or the spool file's."
        ),
    ] = None,
    catch_up: Annotated[
        str | None,
        typer.Option(
            metavar=OPTIONS["catch_up"].kind.metavar,
            help="Set this for every job. Default: the old scheduler's behaviour.",
        ),
    ] = None,
    overlap: Annotated[
        str | None,
        typer.Option(
            metavar=OPTIONS["overlap"].kind.metavar,
            help="Set this for every job. Default: the old scheduler's behaviour.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Each job behaves as it did under cron: it runs in the home folder, with cron's environment
    and mail. Importing a file again adds its new lines and updates the changed ones. Your crontab
    is never edited, so cron keeps running these jobs until you remove them there.

    Each event of an ICS calendar becomes a job that runs --command. The command gets the event's
    details in CRONWISE_EVENT_SUMMARY, _DESCRIPTION, _LOCATION and _UID.

    $ crontab -l | cronwise import -
    $ cronwise import team.ics --command 'notify-send "$CRONWISE_EVENT_SUMMARY"'
    $ cronwise import /etc/cron.d/backup --dry-run
    """
    dialect = None if format is None else read_flag("format", _IMPORT_FORMAT, format)
    flags = {"catch_up": catch_up, "overlap": overlap, "user": user}
    overrides = {
        name: OPTIONS[name].read(word, kinds.Context())
        for name, word in flags.items()
        if word is not None
    }
    given = read_input(file)
    is_calendar = dialect == "ics" or (dialect is None and holds_a_calendar(given))
    if is_calendar and command is None:
        raise BadInput("for a calendar, say what each event runs: --command LINE.")
    if not is_calendar and (command, tz) != (None, None):
        raise BadInput(f"--command and --tz are for a calendar, which {given.label} is not.")
    with workspace() as space:
        with progress_bar(given.data.count(b"\n")) as progress:
            mode = ImportOptions(dry_run, prune, skip_bad, progress)
            if is_calendar:
                options = overrides | {"command": command} | ({"tz": tz} if tz else {})
                report = import_calendar(space, given, options, caller(), source, mode)
            else:
                report = import_crontab(space, given, dialect, overrides, source, mode)
        file_reports.show_import(space, report, mode, as_json, from_cron=not is_calendar)
    if report.errors and not skip_bad:
        count = counted(len(report.errors), "bad event" if is_calendar else "bad line")
        raise BadInput(f"{count}, so nothing was imported.", "--skip-bad imports the others.")


def apply(file: File, dry_run: DryRun = False, prune: Prune = False, as_json: Json = False) -> None:
    """The file has a [jobs.NAME] table for each job, with `command` and the long options of `add`
    as keys, spelled with _ for -. A [defaults] table applies to them all. No PATH is captured, and
    jobs run in the file's folder unless `cwd` says otherwise.

    $ cronwise apply jobs.toml --dry-run
    $ cronwise apply jobs.toml --prune
    """
    given = read_input(file)
    with workspace() as space:
        with progress_bar(given.data.count(b"\n")) as progress:
            mode = ImportOptions(dry_run, prune, progress=progress)
            report = apply_job_file(space, given, mode)
        stored = [] if dry_run else [change.job for change in report.changes]
        report.warnings += [Note(None, warning) for warning in refresh_calendars(space, stored)]
        file_reports.show_apply(space, report, mode, as_json)
    if report.errors:
        raise BadInput(
            f"{given.label} has {counted(len(report.errors), 'error')}, so nothing changed."
        )


def export(
    jobs: Annotated[
        list[str] | None, typer.Argument(metavar="JOB", help="Only these jobs.")
    ] = None,
    format: Annotated[
        str, typer.Option(metavar=_EXPORT_FORMAT.metavar, help="Default: toml.")
    ] = "toml",
    credentials: Annotated[
        bool, typer.Option("--credentials", help="Do not mask the credentials in URLs.")
    ] = False,
) -> None:
    """It prints the jobs that you name, or else all active and paused ones. TOML includes every
    option, and `apply` reads it back. A crontab includes what cron can express, and the rest is
    reported in comments and on standard error. ICS is for calendar programs, and without a JOB it
    also includes the bookings.

    $ cronwise export > jobs.toml
    $ cronwise export backup check > backup.toml
    $ cronwise export --format crontab > going-back.crontab
    $ cronwise export --format ics > jobs.ics
    """
    chosen = read_flag("format", _EXPORT_FORMAT, format)
    with workspace() as space:
        try:
            written = export_jobs(space, chosen, credentials, jobs or [])
        except NotFound as error:
            raise NotFound(error.message, _instead_of_a_job(jobs or []) or error.fix) from error
    terminal.OutputCopier(sys.stdout).write(to_bytes(written.text), final=True)
    for note in written.notes:
        terminal.warn(note)


def _instead_of_a_job(words: list[str]) -> str | None:
    for word in words:
        if word.lower() in _EXPORT_FORMAT.words:
            return f"For that format, give --format {word.lower()}."
        if "/" in word or word.lower().endswith(tuple(f".{end}" for end in _EXPORT_FORMAT.words)):
            return "To write a file, redirect the output, as in `cronwise export > jobs.toml`."
    return None
