"""`list`, `show`, `runs` and `status`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from cronwise.cli.output import styles, terminal
from cronwise.cli.output.tables import Cell, print_fields, print_table, render
from cronwise.cli.parameters import JobArgument, Json, OptionalJob, workspace
from cronwise.core.errors import BrokenJob
from cronwise.core.jobs.job import Job, State
from cronwise.core.jobs.occurrences import in_words
from cronwise.core.jobs.spec import OPTIONS, SCHEDULE
from cronwise.core.jobs.timetables import skipped_window
from cronwise.core.model.run import Run, Status
from cronwise.core.names import normal_name
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.text import counted, printable
from cronwise.core.time.display import long_time, relative, short_time
from cronwise.core.time.instants import parse_instant
from cronwise.core.time.parsing import parse_time
from cronwise.operations.insight import phrases, reports
from cronwise.operations.insight.reports import JobReport
from cronwise.operations.jobs.warnings import daemon_warning

NO_DAEMON = 3

_STATUS = kinds.choice(*(status.value for status in Status))
_ALWAYS_SHOWN = ("priority", "catch_up", "overlap")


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
    """RECENT has a mark for each of the last ten runs, the newest on the right: a tick or +
    succeeded, a cross or x failed, T timed out, ? lost, c cancelled, - skipped, ! missed,
    > running, and . queued.

    $ cronwise list
    $ cronwise list --failed --json
    """
    with workspace() as space:
        found = reports.list_jobs(space, ended_too, failed, tag, group and normal_name(group))
        now, zone, warning = space.clock(), space.system_zone(), daemon_warning(space)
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
        if warning and any(report.next_run_at for report in found):
            terminal.warn(warning)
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


def show(job: JobArgument, as_json: Json = False) -> None:
    """Its schedule in words, its options, its next times and its last runs.

    $ cronwise show backup
    """
    with workspace() as space:
        report, now = reports.report_job(space, space.job(job)), space.clock()
        recent = [run for each in report.recent[:5] if (run := space.store.history.get(each.id))]
    if as_json:
        terminal.say_json(report.to_json())
        return
    if report.problem:
        raise BrokenJob(report.problem)
    print_fields(_job_fields(report, now))
    if recent:
        terminal.say()
        print_runs(recent, report.job.zone, now, with_job=False)


def _job_fields(report: JobReport, now: int) -> list[tuple[str, str]]:
    job, spec = report.job, report.job.spec
    state = job.state
    if job.paused_until is not None:
        state += f" until {long_time(job.paused_until // 1000 * 1000, job.zone)}"
    fields = [("name", f"{terminal.paint(job.name, 'bold')} (id {job.id})"), ("state", state)]
    if not spec.flow:
        fields += _labelled("command", [printable(line) for line in spec.command.split("\n")])
    fields.append(("schedule", phrases.schedule_in_words(job)))
    if spec.cron:
        fields.append(("cron", spec.cron))
    elif spec.rrule:
        fields.append(("rrule", spec.rrule))
    elif spec.at is not None:
        fields.append(("at", long_time(spec.at, job.zone)))
    if report.next_run_at is not None:
        coming = reports.coming_runs(job, now, 3)
        fields += _labelled("next", styles.time_list(coming, job.zone, now))
    for name, option in OPTIONS.items():
        value = getattr(spec, name)
        if option.section in ("", SCHEDULE) or (
            value == option.default and name not in _ALWAYS_SHOWN
        ):
            continue
        if name in spec.exceptions:
            texts = _coming_exceptions(job, value, now)
        elif isinstance(value, dict):
            texts = [f"{key}={text}" for key, text in value.items()]
        else:
            shown = option.kind.to_text(value)
            texts = [", ".join(shown) if option.repeatable else str(shown)]
        fields += _labelled(option.flag[2:], [printable(text) for text in texts])
    if job.source:
        edited = ", and edited by hand since" if job.applied not in (None, job.definition) else ""
        fields.append(("from", printable(job.source) + edited))
    return fields


def _coming_exceptions(job: Job, items: list[str], now: int) -> list[str]:
    parts = (item.split("=") for item in items)
    coming = [each for each in parts if any(skipped_window(at, job.zone).end > now for at in each)]
    return [
        " to ".join(in_words(job, parse_instant(at)) if "T" in at else at for at in each)
        for each in coming
    ]


def _labelled(label: str, lines: list[str]) -> list[tuple[str, str]]:
    return [("" if index else label, line) for index, line in enumerate(lines)]


def runs(
    job: OptionalJob = None,
    status: Annotated[
        str | None, typer.Option(metavar=_STATUS.metavar, help="Only runs with this status.")
    ] = None,
    limit: Annotated[
        str, typer.Option("-n", "--limit", metavar="N", help="How many, or 0 for all. Default: 20.")
    ] = "20",
    as_json: Json = False,
) -> None:
    """Newest first. One row can stand for a stretch of slots that were missed or skipped.

    $ cronwise runs backup -n 5
    $ cronwise runs --status failed --json
    """
    wanted = None if status is None else read_flag("status", _STATUS, status)
    count = read_flag("limit", kinds.number(0, 10**9), limit)
    with workspace() as space:
        found = reports.list_runs(space, job, wanted, count)
        if as_json:
            terminal.say_json([reports.run_to_json(run) for run in found])
        elif found:
            print_runs(found, space.system_zone(), space.clock(), with_job=job is None)
        else:
            terminal.note("No run matches." if wanted else "No runs yet.")


def print_runs(found: Sequence[Run], zone: str, now: int, with_job: bool) -> None:
    rows = [
        [
            Cell(str(run.id), "dim"),
            *([Cell(run.job, "bold")] if with_job else []),
            styles.status_cell(run),
            Cell(short_time(run.slot, zone, now)),
            Cell(phrases.took(run, now)),
            Cell(phrases.remarks(run)),
        ]
        for run in found
    ]
    due = f"DUE ({zone.rpartition('/')[2]})"
    headings = ["RUN", *(["JOB"] if with_job else []), "STATUS", due, "TOOK", "NOTE"]
    print_table(headings, rows, shrink=["JOB", "NOTE"])


def status(as_json: Json = False) -> int:
    """It exits with 3 when no daemon is running.

    $ cronwise status
    """
    with workspace() as space:
        overview, now = reports.overview(space), space.clock()
    daemon = overview["daemon"]
    if as_json:
        terminal.say_json(overview)
        return 0 if daemon else NO_DAEMON
    state = render(Cell("not running", "red")) + ": try `cronwise service install`"
    if daemon:
        state = render(Cell("running", "green"))
    if daemon and daemon["pid"]:
        since = relative(parse_time(daemon["started_at"], "UTC", now), now)
        pool = counted(daemon["workers"], "worker")
        if "host" in daemon:
            state += f" on {printable(daemon['host'])}"
            pool = f"{counted(daemon['workers'], 'place')} on all workers"
        state += f", pid {daemon['pid']}, {pool}, started {since}"
    print_fields(
        [
            ("daemon", state),
            ("jobs", f"{overview['jobs']:,}"),
            ("runs", f"{overview['running']:,} running, {overview['queued']:,} queued"),
            ("database", printable(overview["database"])),
        ]
    )
    return 0 if daemon else NO_DAEMON
