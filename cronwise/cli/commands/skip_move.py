"""`skip` and `move`."""

from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.cli.parameters import JobArgument, Json, workspace
from cronwise.core.errors import BadInput
from cronwise.core.jobs.occurrences import in_words
from cronwise.core.time.display import relative
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.reports import report_job
from cronwise.operations.jobs import skip_and_move
from cronwise.operations.jobs.skip_and_move import Amendment

Undo = Annotated[bool, typer.Option("--undo", help="Undo an earlier skip or move.")]


def skip(
    job: JobArgument,
    time: Annotated[
        str | None,
        typer.Argument(metavar="TIME", help="A time or a whole day. Default: the next run."),
    ] = None,
    undo: Undo = False,
    as_json: Json = False,
) -> None:
    """The job's other occurrences are not changed. TIME is in the job's zone.

    $ cronwise skip backup
    $ cronwise skip standup 2027-01-05
    $ cronwise skip standup 2027-01-05 --undo
    """
    with workspace() as space:
        change = skip_and_move.undo_exception if undo else skip_and_move.skip_occurrence
        _report(space, change(space, job, time), "Restored" if undo else "Skipped", as_json)


def move(
    job: JobArgument,
    time: Annotated[
        str,
        typer.Argument(metavar="TIME", help="The time to move, or a day that has only one run."),
    ],
    to: Annotated[
        str | None,
        typer.Option(
            metavar="TIME", help="The new time. Give only a day or a time to keep the other."
        ),
    ] = None,
    undo: Undo = False,
    as_json: Json = False,
) -> None:
    """The job's other occurrences are not changed, and the new time becomes the run's slot. Times
    are in the job's zone.

    $ cronwise move standup 'tue 09:00' --to 14:00
    $ cronwise move standup 'tue 09:00' --undo
    """
    if (to is None) != undo:
        raise BadInput("give either --to TIME or --undo.")
    with workspace() as space:
        if to is None:
            _report(space, skip_and_move.undo_exception(space, job, time), "Restored", as_json)
        else:
            _report(space, skip_and_move.move_occurrence(space, job, time, to), "Moved", as_json)


def _report(space: Workspace, amendment: Amendment, verb: str, as_json: bool) -> None:
    job, (start, end, _), target = space.job(str(amendment.job.id)), *amendment[1:]
    report = report_job(space, job)
    if as_json:
        terminal.say_json(report.to_json())
        return
    when = in_words(job, start) if end - start == 1 else in_words(job, start).rpartition(" ")[0]
    words = f"{verb} {terminal.paint(job.name, 'bold')} on {when}"
    words += "." if target is None else f" to {in_words(job, target)}."
    if report.next_run_at is None:
        terminal.say(f"{words} It has no run to come.")
    else:
        coming = relative(report.next_run_at, space.clock())
        terminal.say(f"{words} Its next run is {coming}.")
