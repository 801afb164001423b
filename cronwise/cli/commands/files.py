"""`import`, `apply` and `export`."""

import gc
import sys
from typing import Annotated

import typer

from cronwise.cli.output import file_reports, terminal
from cronwise.cli.output.discovery import show_survey
from cronwise.cli.output.progress import progress_bar
from cronwise.cli.parameters import DIALECT, Json, caller, workspace
from cronwise.core.errors import BadInput, NotFound
from cronwise.core.jobs.spec import OPTIONS
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.text import counted, printable, to_bytes
from cronwise.host.home import Home
from cronwise.host.schedulers import Machine
from cronwise.host.system_clock import wall_clock
from cronwise.operations.files import batches
from cronwise.operations.files.discovery import imported_jobs, survey
from cronwise.operations.files.exporting import export_jobs
from cronwise.operations.files.folders import select_imports, select_job_files
from cronwise.operations.files.storing import ImportOptions, Kind
from cronwise.operations.jobs.calendars import refresh_calendars

_IMPORT_FORMAT = kinds.choice(*DIALECT.words, "ics", "timer")
_ERROR_NOUNS: dict[Kind | None, str] = {Kind.CRONTAB: "bad line", Kind.CALENDAR: "bad event"}
_EXPORT_FORMAT = kinds.choice("toml", "crontab", "ics")

_PATH = typer.Argument(metavar="PATH", help="Files or folders, or - for standard input.")
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
Prune = Annotated[
    bool,
    typer.Option("--prune", help="Cancel the jobs that were removed from these files or folders."),
]


def import_file(
    paths: Annotated[list[str] | None, _PATH] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar=_IMPORT_FORMAT.metavar,
            help="Default: user, unless the path or a calendar's text shows another.",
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
        bool,
        typer.Option("--skip-bad", help="Import the good lines and files even if others are bad."),
    ] = False,
    source: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A name that identifies one file. Default: its path."),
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
    """With no PATH, it lists what this account has in cron, anacron and systemd's timers, with the
    command that imports each, and changes nothing. Several paths are imported together or not at
    all. A PATH may be a crontab, a timer, a script in cron.daily or its kin, or a folder of those.

    Each job behaves as it did before: a cron job runs in the home folder, with cron's environment
    and mail. Importing a file again adds its new lines and updates the changed ones. No crontab is
    edited and no timer disabled, so they keep running these jobs until you stop them there.

    Each event of an ICS calendar becomes a job that runs --command. The command gets the event's
    details in CRONWISE_EVENT_SUMMARY, _DESCRIPTION, _LOCATION and _UID.

    $ cronwise import
    $ crontab -l | cronwise import -
    $ cronwise import team.ics --command 'notify-send "$CRONWISE_EVENT_SUMMARY"'
    $ cronwise import /etc/cron.d /etc/cron.daily --dry-run
    $ cronwise import ~/.config/systemd/user/backup.timer
    """
    if not paths:
        if any((format, command, tz, skip_bad, source, prune, user, catch_up, overlap)):
            raise BadInput("these options need a PATH to import.", "For standard input, give -.")
        machine = Machine.current()
        found = survey(machine, imported_jobs(Home.locate()), wall_clock())
        show_survey(found, machine.account, as_json)
        return
    dialect = None if format is None else read_flag("format", _IMPORT_FORMAT, format)
    flags = {"catch_up": catch_up, "overlap": overlap, "user": user}
    overrides = {
        name: OPTIONS[name].read(word, kinds.Context())
        for name, word in flags.items()
        if word is not None
    }
    request = batches.ImportRequest(dialect, overrides, caller(), source, command, tz)
    selection = select_imports(paths, prune, dialect, command is not None)
    _stop_collecting_garbage()
    reading = batches.read_imports(selection, request)
    with workspace() as space:
        with progress_bar(reading.lines) as progress:
            mode = ImportOptions(dry_run, prune, skip_bad, progress)
            batch = batches.import_all(space, reading, request, mode)
        file_reports.show_import(space, batch, mode, as_json)
    if batch.error_count and not skip_bad:
        kind = batch.files[0][0].kind if selection.is_one_file else None
        count = counted(batch.error_count, _ERROR_NOUNS.get(kind, "error"))
        is_all = kind == Kind.TIMER
        raise BadInput(
            f"{count}, so nothing was imported.",
            None if is_all else "--skip-bad imports the others.",
        )


def apply(
    paths: Annotated[list[str], _PATH],
    dry_run: DryRun = False,
    prune: Prune = False,
    as_json: Json = False,
) -> None:
    """A file has a [jobs.NAME] table for each job, with `command` and the long options of `add`
    as keys, spelled with _ for -. A [defaults] table applies to them all. No PATH is captured, and
    jobs run in the file's folder unless `cwd` says otherwise.

    A folder stands for its .toml files. Several files are applied together or not at all, and
    their jobs may name each other.

    $ cronwise apply jobs.toml --dry-run
    $ cronwise apply jobs.toml --prune
    $ cronwise apply jobs.d --prune
    """
    _stop_collecting_garbage()
    reading = batches.read_job_files(select_job_files(paths, prune))
    with workspace() as space:
        with progress_bar(reading.lines) as progress:
            mode = ImportOptions(dry_run, prune, progress=progress)
            batch = batches.apply_all(space, reading, mode)
        stored = [] if dry_run else [c.job for _, report in batch.files for c in report.changes]
        file_reports.show_apply(space, batch, mode, as_json, refresh_calendars(space, stored))
    if batch.error_count:
        bad = [source.label for source, report in batch.files if report.errors]
        subject = f"{printable(bad[0])} has" if len(bad) == 1 else f"{len(bad):,} files have"
        raise BadInput(f"{subject} {counted(batch.error_count, 'error')}, so nothing changed.")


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


def _stop_collecting_garbage() -> None:
    """What is read stays in use until the command ends, so looking for cycles only costs time."""
    gc.set_threshold(0)
