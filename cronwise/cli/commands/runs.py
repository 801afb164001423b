"""`runs`."""

from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.cli.output.runs import print_runs
from cronwise.cli.parameters import Json, OptionalJob, workspace
from cronwise.cli.periods import Since, Until, given_limit, given_period
from cronwise.core.model.run import Status
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.operations.insight import reports

_STATUS = kinds.choice(*(status.value for status in Status))


def runs(
    job: OptionalJob = None,
    status: Annotated[
        str | None, typer.Option(metavar=_STATUS.metavar, help="Only runs with this status.")
    ] = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[
        str | None,
        typer.Option(
            "-n",
            "--limit",
            metavar="N",
            help="How many, or 0 for all. Default: 20, or all with --since.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """The newest run is listed first. One row can cover several consecutive slots that were missed
    or skipped. --since and --until go by when a run was running, or else by when it was due.

    $ cronwise runs backup -n 5
    $ cronwise runs --status failed --since 24h --json
    """
    wanted = None if status is None else read_flag("status", _STATUS, status)
    count = given_limit(limit, since, 20)
    with workspace() as space:
        found = reports.list_runs(space, job, wanted, count, given_period(space, since, until))
        if as_json:
            terminal.say_json([reports.run_to_json(run) for run in found])
        elif found:
            print_runs(found, space.system_zone(), space.clock(), with_job=job is None)
        else:
            terminal.note("No run matches." if wanted or since or until else "No runs yet.")
