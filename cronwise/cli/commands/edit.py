"""`edit` and `undo`."""

import sys
from typing import Annotated, Any

import typer

from cronwise.cli.job_flags import FLAGS, Command, given_definition
from cronwise.cli.option_flags import takes
from cronwise.cli.output.definitions import show_definition
from cronwise.cli.parameters import JobArgument, Json, caller, workspace
from cronwise.operations.jobs.define import edit_job
from cronwise.operations.jobs.undo import undo_change


@takes(FLAGS, defaults=False)
def edit(
    context: typer.Context,
    job: JobArgument,
    command: Command = None,
    *,
    name: Annotated[str | None, typer.Option(metavar="NAME", help="Rename the job.")] = None,
    unset: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OPTION",
            help="Reset an option to its default, or remove one item, as in tag.NAME. Repeatable.",
        ),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """With no options, on a terminal, it opens the job as TOML in VISUAL or EDITOR. An edit that is
    rejected is opened again, and what someone else changed meanwhile is kept.

    Otherwise, only the options that you give are changed. --env, --secret, --tag, --needs and
    --resource add to the existing values, while --after and --notify replace them. A new schedule
    starts from now, and does not run past slots. A run that has already started is not affected.
    For a time, duration or number, the value `none` is the same as --unset.

    $ cronwise edit backup
    $ cronwise edit backup --every 'day at 3:30' --priority high
    $ cronwise edit backup --unset timeout -- restic backup ~/docs ~/photos
    """
    given = given_definition(context, options, command)
    with workspace() as space:
        if not (given or unset or name is not None) and sys.stdin.isatty():
            from cronwise.cli.job_editor import edit_in_editor

            before, after = edit_in_editor(space, space.job(job), caller())
        else:
            before = space.job(job)
            after = edit_job(space, str(before.id), given, unset or [], name, caller())
        show_definition(space, after, before, as_json)


def undo(job: JobArgument, as_json: Json = False) -> None:
    """It goes back one change of the job's command or options, whoever made it, and one further
    each time, for up to 20 changes. It does not undo a new name or a pause.

    $ cronwise undo backup
    """
    with workspace() as space:
        before, after = undo_change(space, job, caller())
        show_definition(space, after, before, as_json)
