"""`crontab`, which has the same flags, exit codes and quiet output as crontab(1)."""

import os
import sys
from typing import Annotated

import typer

from cronwise.cli.editor import confirm, new_draft, run_editor
from cronwise.cli.output import terminal
from cronwise.cli.output.file_reports import show_notes
from cronwise.cli.parameters import workspace
from cronwise.core.errors import CronwiseError
from cronwise.engine.workspace import Workspace
from cronwise.operations.files import crontabs
from cronwise.operations.files.inputs import STDIN, Input, read_input
from cronwise.operations.workspaces import daemon_warning


def crontab(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="Install this, or - for standard input.")
    ] = None,
    user: Annotated[
        str | None,
        typer.Option("-u", metavar="USER", help="Use this account's crontab (root only)."),
    ] = None,
    show: Annotated[bool, typer.Option("-l", help="Print the installed text.")] = False,
    edit: Annotated[bool, typer.Option("-e", help="Edit it with VISUAL or EDITOR.")] = False,
    remove: Annotated[bool, typer.Option("-r", help="Remove it, and cancel its jobs.")] = False,
    ask: Annotated[bool, typer.Option("-i", help="With -r, ask first.")] = False,
    test: Annotated[bool, typer.Option("-T", help="Only check FILE.")] = False,
) -> int:
    """It takes the flags of crontab(1), and exits with 1 on any error. It also runs when cronwise
    is called through a link named crontab. The text is stored separately from the system's
    crontabs, and only the jobs that this command installed are changed. Unchanged lines keep their
    history.

    $ cronwise crontab -e
    $ cronwise crontab my.crontab
    """
    if show + edit + remove + (test or file is not None) > 1:
        raise CronwiseError("give just one of FILE, -l, -e, -r and -T FILE.")
    if not (show or edit or remove) and file is None and os.isatty(0):
        raise CronwiseError(
            "no FILE was given.", "Give one, or - for standard input. -l lists and -e edits."
        )
    owner = crontabs.owner_of(user)
    given = None if show or edit or remove else read_input(file or STDIN)
    with workspace() as space:
        try:
            if given is not None:
                (_test if test else _install)(space, owner, given)
            elif show:
                text = crontabs.installed_text(space, owner)
                terminal.OutputCopier(sys.stdout).write(text, final=True)
            elif edit:
                _edit(space, owner)
            else:
                crontabs.installed_text(space, owner)
                if not ask or confirm(f"crontab: really delete {owner}'s crontab?"):
                    crontabs.remove_crontab(space, owner)
        except crontabs.NoCrontab as error:
            print(error, file=sys.stderr)
            return 1
    return 0


def _test(space: Workspace, owner: str, given: Input) -> None:
    parsed = crontabs.check_crontab(space, owner, given)
    show_notes(parsed.warnings, parsed.errors)
    if parsed.errors:
        raise CronwiseError("invalid crontab file.")
    terminal.note("No syntax issues were found in the crontab file.")


def _install(space: Workspace, owner: str, given: Input, edited_from: bytes | None = None) -> None:
    report = crontabs.install_crontab(space, owner, given, edited_from)
    show_notes(report.warnings, report.errors)
    if report.errors:
        raise CronwiseError("errors in crontab file, so it was not installed.")
    if report.changes and (warning := daemon_warning(space)):
        terminal.warn(warning)


def _edit(space: Workspace, owner: str) -> None:
    original = crontabs.text_to_edit(space, owner)
    path = new_draft(space.home, original, "crontab.")  # Editors recognise it by this prefix.
    while True:
        try:
            status = run_editor(path)
            edited = read_input(path)
            if edited.data == original:
                os.unlink(path)
                if status:
                    raise CronwiseError(f"the editor exited with {status}, and nothing changed.")
                return terminal.note("no changes made to crontab")
            if status:
                raise CronwiseError(f"the editor exited with {status}.")
            _install(space, owner, edited, original)
            os.unlink(path)
            return terminal.note("installing new crontab")
        except CronwiseError as error:
            if not os.path.exists(path):
                raise
            terminal.complain(str(error))
            terminal.note(f"Your edit is kept in {path}")
            if not os.isatty(0) or not confirm("crontab: edit it again?"):
                raise CronwiseError("the crontab was not changed.") from error
