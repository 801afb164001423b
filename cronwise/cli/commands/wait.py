"""`wait`."""

from typing import Annotated

import typer

from cronwise.cli.commands.run import NOT_RUN, exit_status
from cronwise.cli.output import terminal
from cronwise.cli.output.runs import run_summary
from cronwise.cli.parameters import Json, workspace
from cronwise.core.model.run import Status
from cronwise.core.text import counted, printable
from cronwise.operations.insight.holdups import Holdups
from cronwise.operations.insight.reports import run_to_json
from cronwise.operations.runs.outcome import first_unsuccessful
from cronwise.operations.runs.wait_for_jobs import Listener, NothingWillStart, wait_for_jobs


def wait(
    jobs: Annotated[
        list[str] | None,
        typer.Argument(metavar="JOB", help="Names, ids or patterns. Default: all one-time jobs."),
    ] = None,
    as_json: Json = False,
) -> int:
    """It waits for a one-time job until it has run, and for any other job until its running and
    queued runs have ended. It then exits as `run --wait` does, for the first job that failed.
    Without a JOB, a one-time job that failed earlier counts too, until it is retried or dismissed.
    Ctrl-C ends only the waiting.

    $ cronwise wait && systemctl suspend
    $ cronwise wait backup 'ffmpeg*'
    """
    with workspace() as space:
        holdups = Holdups(space, terminal.note)
        try:
            runs = wait_for_jobs(space, jobs or [], Listener(terminal.note, holdups.look_at))
        except NothingWillStart as error:
            terminal.complain(printable(str(error)))
            return NOT_RUN
    succeeded = [run for run in runs if run.status == Status.SUCCEEDED]
    if as_json:
        terminal.say_json([run_to_json(run) for run in runs])
    elif succeeded or not runs:
        what = succeeded[0].job if len(succeeded) == 1 else counted(len(succeeded), "job")
        terminal.say(f"{what} succeeded." if runs else "Nothing is left to run.")
    for run in runs:
        if run.status != Status.SUCCEEDED:
            see = f" See `cronwise logs --run {run.id}`." if run.log_size else ""
            terminal.complain(printable(run_summary(run) + see))
    failure = first_unsuccessful(runs)
    return exit_status(failure) if failure else 0
