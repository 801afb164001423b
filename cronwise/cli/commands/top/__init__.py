"""`top`."""

import os
import sys

from cronwise.cli.commands.top.overview import read_overview, table
from cronwise.cli.commands.top.session import watch
from cronwise.cli.output import terminal
from cronwise.cli.parameters import Json, workspace
from cronwise.core.model.run import UNFINISHED
from cronwise.operations.insight import activity, reports
from cronwise.operations.insight.health import scheduler_health

_ROWS_IN_A_PIPE = 50


def top(as_json: Json = False) -> None:
    """It redraws each second, until you press q. Select a run or a job with the arrow keys, or with
    j and k. Then Enter shows its log, r runs the job now, p pauses or resumes the job, and x kills
    the run. Running and killing ask first. Press a to see the rows that did not fit, up to 500 of
    each kind, and ? to see all keys. In a pipe, or with --json, it prints once.

    $ cronwise top
    """
    with workspace() as space:
        if as_json:
            found = activity.current_activity(space, _ROWS_IN_A_PIPE)
            runs = [reports.run_to_json(run) for run in found.unfinished]
            listed = {
                key.value: [run for run in runs if run["status"] == key] for key in UNFINISHED
            }
            coming = [reports.report_job(space, job).to_json() for job in found.coming]
            terminal.say_json({**listed, "coming": coming, **scheduler_health(space).to_json()})
        elif sys.stdout.isatty() and os.isatty(0) and os.environ.get("TERM") != "dumb":
            watch(space)
        else:
            overview = read_overview(space, 3 * _ROWS_IN_A_PIPE)
            terminal.say("\n".join([*overview.heading, "", *table(overview.rows)]))
