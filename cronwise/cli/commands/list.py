"""`list`."""

from typing import Annotated

import typer

from cronwise.cli.output import styles, terminal
from cronwise.cli.output.tables import Cell, print_table
from cronwise.cli.parameters import Json, workspace
from cronwise.core.jobs.job import State
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.names import normal_name
from cronwise.core.text import quoted
from cronwise.core.time.display import relative
from cronwise.operations.insight import job_table, phrases, reports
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
    """The RECENT column has a mark for each of the last ten slots, with the newest on the right. A
    slot that was run again has one mark, that of its last run. The marks are: a tick or + for
    succeeded, a cross or x for failed, T for timed out, ? for lost, c for cancelled, - for skipped,
    ! for missed, > for running, and a dot for queued.

    If the terminal is wide enough, the last column has the job's command, or its description after
    a #. The table keeps the steps of a flow together, and keeps a one-time job that failed until a
    retry succeeds or you dismiss or remove it. The JSON is in order of name, and has such a job
    only with --all or --failed.

    $ cronwise list
    $ cronwise list --failed --json
    """
    with workspace() as space:
        group = group and normal_name(group)
        found = reports.list_jobs(space, ended_too, failed, tag, group)
        left_failed = [] if as_json else job_table.left_failed(space, tag, group)
        rows = [] if as_json else job_table.rows(space, found + left_failed)
        now, zone, health = space.clock(), space.system_zone(), scheduler_health(space)
    if as_json:
        terminal.say_json([report.to_json() for report in found])
    elif not rows:
        filtered = failed or tag or group
        terminal.note("No job matches." if filtered else "No jobs. See `cronwise add --help`.")
    else:
        failed_ids = {report.job.id for report in left_failed}
        print_table(
            ["ID", "NAME", "SCHEDULE", "NEXT", "RECENT", "LAST", "COMMAND"],
            [_cells(row, row.job.id in failed_ids, zone, now) for row in rows],
            shrink=["NAME", "SCHEDULE"],
            last_is_optional=True,
        )
    if left_failed:
        terminal.note(_how_to_clear(left_failed))
    # Having no daemon matters only if something is scheduled.
    if health.daemon or (not as_json and any(report.next_run_at for report in found)):
        for symptom in health.symptoms:
            terminal.warn(symptom.problem)
    if health.full_pool and not as_json:
        terminal.note(health.full_pool)
    for report in found:
        if report.problem:
            terminal.warn(report.problem)


def _how_to_clear(left_failed: list[JobReport]) -> str:
    (first, *others), run = left_failed, left_failed[0].last_run
    if others or not run:
        return "Failed jobs stay here until you retry or dismiss their runs: see `cronwise dead`."
    return (
        f"Job {quoted(first.job.name)} stays here until `cronwise retry {run.id}` succeeds, "
        f"or you run `cronwise dismiss --job {first.job.name}`."
    )


def _cells(report: JobReport, is_left_failed: bool, zone: str, now: int) -> list[Cell]:
    job, last = report.job, report.last_run
    if report.problem:
        schedule, coming = "", Cell("broken", "red")
    else:
        schedule, coming = phrases.schedule_in_brief(job, zone, now), Cell(job.state, "yellow")
        if is_left_failed:
            coming = Cell("failed", "red")
        elif job.state == State.ACTIVE:
            due = report.next_run_at
            coming = Cell("-", "dim") if due is None else Cell(relative(due, now))
            if due is not None and due < now - 2000:
                coming = Cell("overdue", "yellow")
    return [
        Cell(str(job.id), "dim"),
        Cell(job.name, "bold"),
        Cell(schedule),
        coming,
        styles.strip(report.slots),
        Cell(relative(last.finished_at or now, now) if last else "", "dim"),
        Cell("" if report.problem else _what_it_does(job.spec)),
    ]


def _what_it_does(spec: JobSpec) -> str:
    if spec.description:
        return " ".join(["#", *spec.description.split()])
    return f"# runs the flow {spec.flow}" if spec.flow else spec.command.strip()
