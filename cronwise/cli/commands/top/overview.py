"""The heading and the rows of `top`."""

from contextlib import suppress
from typing import NamedTuple

from cronwise.cli.output import styles
from cronwise.cli.output.health import daemon_state
from cronwise.cli.output.tables import Cell, render, table_lines
from cronwise.core.errors import NotFound
from cronwise.core.jobs.job import Job, State
from cronwise.core.model.run import Run
from cronwise.core.model.waits import Wait
from cronwise.core.text import counted
from cronwise.core.time.display import relative
from cronwise.core.time.durations import rough_duration
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight import activity, browse, phrases, reports
from cronwise.operations.insight.health import scheduler_health

MOST_OF_A_KIND = 500


class Target(NamedTuple):
    """What a row stands for: a run, or a job that is coming or paused."""

    job_id: int
    run_id: int | None = None


class Row(NamedTuple):
    target: Target
    cells: list[Cell]


class Overview(NamedTuple):
    heading: list[str]
    rows: list[Row]


def read_overview(
    space: Workspace, height: int | None, with_paused: bool = False, selected: Target | None = None
) -> Overview:
    """With a `height`, the kinds of row share that many lines, less those of the heading."""
    health = scheduler_health(space)
    notices = [Cell(str(each.problem), "red") for each in health.symptoms if health.daemon]
    notices += [Cell(health.full_pool, "yellow")] if health.full_pool else []
    most = MOST_OF_A_KIND if height is None else max(3, height - 3 - len(notices))
    found, totals = activity.current_activity(space, most), reports.overview(space)
    now, zone = space.clock(), space.system_zone()
    unfinished, jobs, latest = found.unfinished, found.coming, found.latest
    if with_paused:
        jobs = jobs + browse.paused_jobs(space, most)
    if height is not None:
        unfinished = unfinished[: most - min(most // 2, len(jobs) + len(latest))]
        most -= len(unfinished)
        jobs = jobs[: most - min(most // 2, len(latest))]
        latest = latest[: most - len(jobs)]
    if selected and selected.run_id is None and selected.job_id not in (job.id for job in jobs):
        # It keeps a row, so that a job which was just paused can be resumed.
        with suppress(NotFound):
            job = space.job(str(selected.job_id))
            if job.state == State.PAUSED or job.due_at:
                jobs = [*jobs[:-1], job]
    rows = [
        *(_unfinished_row(run, now) for run in unfinished),
        *(_job_row(job, zone, now) for job in jobs),
        *(_run_row(run, relative(run.finished_at or now, now)) for run in latest),
    ]

    daemon = health.daemon
    state = f"daemon {render(daemon_state(health))}" if daemon else render(Cell("no daemon", "red"))
    pool = f" on {counted(daemon['workers'], 'worker')}" if daemon and daemon["pid"] else ""
    summary = (
        f"{state}, {totals['running']:,} running{pool}, {totals['queued']:,} queued, "
        f"{found.dead_letters:,} dead"
    )
    return Overview([summary, *map(render, notices)], rows)


def table(rows: list[Row], columns: int | None = None) -> list[str]:
    headings = ["RUN", "JOB", "STATUS", "TIME", "NOTE"]
    return table_lines(headings, [row.cells for row in rows], ["JOB", "NOTE"], columns=columns)


def _job_row(job: Job, zone: str, now: int) -> Row:
    schedule = "" if job.problem() else phrases.schedule_in_brief(job, zone, now)
    status, time = Cell("coming", "dim"), relative(job.due_at or now, now)
    if job.state == State.PAUSED:
        status = Cell("paused", "yellow")
        time = f"resumes {relative(job.paused_until, now)}" if job.paused_until else ""
    return Row(
        Target(job.id), [Cell(""), Cell(job.name, "bold"), status, Cell(time), Cell(schedule)]
    )


def _unfinished_row(run: Run, now: int) -> Row:
    if run.wait == Wait.RETRY:
        return _run_row(run, relative(run.due_at or now, now))
    length = rough_duration(max(0, now - (run.started_at or run.created_at)) // 1000 * 1000 or 1000)
    return _run_row(run, f"for {length}")


def _run_row(run: Run, time: str) -> Row:
    cells = [Cell(str(run.id), "dim"), Cell(run.job, "bold"), styles.status_word(run.status)]
    return Row(Target(run.job_id, run.id), [*cells, Cell(time), Cell(phrases.remarks(run))])
