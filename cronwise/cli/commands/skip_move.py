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

Undo = Annotated[bool, typer.Option("--undo", help="Put the occurrence back where it was.")]


def skip(
    job: JobArgument,
    time: Annotated[
        str | None,
        typer.Argument(
            metavar="TIME", help="In the job's zone, or a whole day. Default: the next."
        ),
    ] = None,
    undo: Undo = False,
    as_json: Json = False,
) -> None:
    """The rest of the series stays as it is.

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
        typer.Argument(metavar="TIME", help="In the job's zone. A day will do if it has one run."),
    ],
    to: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="A day alone keeps the time, and a time alone the day."),
    ] = None,
    undo: Undo = False,
    as_json: Json = False,
) -> None:
    """The rest of the series stays as it is. The new time is the run's slot.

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
