"""`import`, `apply` and `export`."""

import sys
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

from cronwise.cli import file_reports, terminal
from cronwise.cli.parameters import DIALECT, Json, read_flag, workspace
from cronwise.core import kinds
from cronwise.core.errors import BadInput
from cronwise.core.spec import OPTIONS
from cronwise.core.text import counted, to_bytes
from cronwise.formats.parsed import Item
from cronwise.operations.exporting import export_jobs
from cronwise.operations.importing import Manner, apply_job_file, import_crontab, read_input

_EXPORT_FORMAT = kinds.choice("toml", "crontab")
_WORTH_A_BAR = 2000

File = Annotated[str, typer.Argument(metavar="FILE", help="A path, or - for standard input.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
Prune = Annotated[
    bool, typer.Option("--prune", help="Cancel the jobs from this file that it no longer holds.")
]


def import_file(
    file: File,
    format: Annotated[
        str | None,
        typer.Option(
            metavar=DIALECT.metavar,
            help="Default: user, unless the path is /etc/crontab, in cron.d, or an anacrontab.",
        ),
    ] = None,
    dry_run: DryRun = False,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Import the good lines even if others are bad.")
    ] = False,
    source: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What to know this file by. Default: its path."),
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
            metavar=OPTIONS["catch_up"].kind.metavar, help="For every job. Default: as it did."
        ),
    ] = None,
    overlap: Annotated[
        str | None,
        typer.Option(
            metavar=OPTIONS["overlap"].kind.metavar, help="For every job. Default: as it did."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Each job behaves as it did: in the home folder, with cron's environment and mail. Importing
    a file again adds its new lines and updates those that changed. Your crontab is never edited,
    so cron goes on running these jobs until you remove them there.

    $ crontab -l | cronwise import -
    $ cronwise import /etc/cron.d/backup --dry-run
    """
    dialect = None if format is None else read_flag("format", DIALECT, format)
    flags = {"catch_up": catch_up, "overlap": overlap, "user": user}
    overrides = {
        name: OPTIONS[name].read(word, kinds.Context())
        for name, word in flags.items()
        if word is not None
    }
    given, manner = read_input(file), Manner(dry_run, prune, skip_bad, _progress)
    with workspace() as space:
        report = import_crontab(space, given, dialect, overrides, source, manner)
        file_reports.show_import(space, report, manner, as_json)
    if report.errors and not skip_bad:
        count = counted(len(report.errors), "bad line")
        raise BadInput(f"{count}, so nothing was imported. --skip-bad imports the others.")


def apply(file: File, dry_run: DryRun = False, prune: Prune = False, as_json: Json = False) -> None:
    """The file has a [jobs.NAME] table for each job, with `command` and the long options of `add`
    as keys, spelled with _ for -. A [defaults] table applies to them all. No PATH is captured, and
    jobs run in the file's folder unless `cwd` says otherwise.

    $ cronwise apply jobs.toml --dry-run
    $ cronwise apply jobs.toml --prune
    """
    given, manner = read_input(file), Manner(dry_run, prune, progress=_progress)
    with workspace() as space:
        report = apply_job_file(space, given, manner)
        file_reports.show_apply(space, report, manner, as_json)
    if report.errors:
        raise BadInput(
            f"{given.label} has {counted(len(report.errors), 'error')}, so nothing changed."
        )


def export(
    format: Annotated[
        str, typer.Option(metavar=_EXPORT_FORMAT.metavar, help="Default: toml.")
    ] = "toml",
    credentials: Annotated[
        bool, typer.Option("--credentials", help="Do not mask those in --notify and --ping URLs.")
    ] = False,
) -> None:
    """It prints the active and paused jobs. TOML holds every option, for `apply`. A crontab holds
    what cron can express, and the rest is said in comments and on standard error.

    $ cronwise export > jobs.toml
    $ cronwise export --format crontab > going-back.crontab
    """
    chosen = read_flag("format", _EXPORT_FORMAT, format)
    with workspace() as space:
        written = export_jobs(space, chosen, credentials)
    terminal.OutputCopier(sys.stdout).write(to_bytes(written.text), final=True)
    for note in written.notes:
        terminal.warn(note)


def _progress(items: Sequence[Item], label: str) -> Iterable[Item]:
    if len(items) < _WORTH_A_BAR or not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, console=Console(stderr=True), transient=True)
