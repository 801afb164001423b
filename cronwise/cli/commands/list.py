"""`list`."""

from typing import Annotated

import typer

from cronwise.cli.output import styles, terminal
from cronwise.cli.output.tables import Cell, print_table
from cronwise.cli.parameters import Json, workspace
from cronwise.core.jobs.job import State
from cronwise.core.names import normal_name
from cronwise.core.time.display import relative
from cronwise.operations.insight import phrases, reports
from cronwise.operations.insight.health import scheduler_health
from cronwise.operations.insight.reports import JobReport


def list_jobs(
    ended_too: Annotated[
        bool, typer.Option("--all", "-a", help="Also jobs that are done or cancelled.")
    ] = False,
    failed: Annotated[
        bool, typer.Option("--failed", help="Only jobs whose last run failed.")
    ] = False,
    tag: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="Only jobs with this tag. Repeatable.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="GROUP", help="Only jobs in this group.")
    ] = None,
    as_json: Json = False,
) -> None:
    """The RECENT column has a mark for each of the last ten runs, with the newest on the right. The
    marks are: a tick or + for succeeded, a cross or x for failed, T for timed out, ? for lost, c
    for cancelled, - for skipped, ! for missed, > for running, and a dot for queued.

    $ cronwise list
    $ cronwise list --failed --json
    """
    with workspace() as space:
        found = reports.list_jobs(space, ended_too, failed, tag, group and normal_name(group))
        now, zone, health = space.clock(), space.system_zone(), scheduler_health(space)
    if as_json:
        terminal.say_json([report.to_json() for report in found])
    elif not found:
        filtered = failed or tag or group
        terminal.note("No job matches." if filtered else "No jobs. See `cronwise add --help`.")
    else:
        rows = [_job_row(report, zone, now) for report in found]
        print_table(
            ["ID", "NAME", "SCHEDULE", "NEXT", "RECENT", "LAST"], rows, ["NAME", "SCHEDULE"]
        )
    # Having no daemon matters only if something is scheduled.
    if health.daemon or (not as_json and any(report.next_run_at for report in found)):
        for symptom in health.symptoms:
            terminal.warn(symptom.problem)
    if health.full_pool and not as_json:
        terminal.note(health.full_pool)
    for report in found:
        if report.problem:
            terminal.warn(report.problem)


def _job_row(report: JobReport, zone: str, now: int) -> list[Cell]:
    job, last = report.job, report.last_run
    if report.problem:
        schedule, coming = "", Cell("broken", "red")
    else:
        schedule, coming = phrases.schedule_in_brief(job, zone, now), Cell(job.state, "yellow")
        if job.state == State.ACTIVE:
            due = report.next_run_at
            coming = Cell("-", "dim") if due is None else Cell(relative(due, now))
            if due is not None and due < now - 2000:
                coming = Cell("overdue", "yellow")
    return [
        Cell(str(job.id), "dim"),
        Cell(job.name, "bold"),
        Cell(schedule),
        coming,
        styles.strip(report.recent),
        Cell(relative(last.finished_at or now, now) if last else "", "dim"),
    ]
