"""`pause`, `resume`, `cancel` and `remove`."""

import sys
from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.cli.parameters import JobArguments, Json, workspace
from cronwise.core.errors import BadInput, CronwiseError
from cronwise.core.jobs.job import Job, State
from cronwise.core.model.run import Status
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.text import listed
from cronwise.core.time.display import relative
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.reports import JobReport, report_job
from cronwise.operations.jobs import lifecycle
from cronwise.operations.jobs.remove import removable_jobs, remove_jobs
from cronwise.operations.jobs.warnings import cancel_warnings


def pause(
    jobs: JobArguments,
    length: Annotated[
        str | None, typer.Option("--for", metavar="DURATION", help="Resume after this long.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Slots that pass while the job is paused are recorded as skipped, and are not caught up. A run
    that has already started continues.

    $ cronwise pause backup --for 2d
    """
    duration = None if length is None else read_flag("for", kinds.duration(least=1), length)
    with workspace(urgent=True) as space:
        _report(space, lifecycle.pause_jobs(space, jobs, duration), "Paused", as_json)


def resume(jobs: JobArguments, as_json: Json = False) -> None:
    """The schedule continues from now, and does not run past slots. This also closes the job's
    circuit breaker.

    $ cronwise resume backup
    """
    with workspace() as space:
        _report(space, lifecycle.resume_jobs(space, jobs), "Resumed", as_json)


def cancel(
    jobs: JobArguments,
    kill: Annotated[bool, typer.Option("--kill", help="Also stop its running runs.")] = False,
    as_json: Json = False,
) -> None:
    """Queued runs are dropped. A run that has started finishes, unless you pass --kill.

    $ cronwise cancel probe --kill
    """
    with workspace(urgent=True) as space:
        _report(space, lifecycle.cancel_jobs(space, jobs, kill), "Cancelled", as_json, kill)
        for warning in cancel_warnings(space, jobs):
            terminal.warn(warning)


def remove(
    jobs: JobArguments,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: Json = False,
) -> None:
    """Any running runs of the job are stopped first. This cannot be undone.

    $ cronwise remove probe --yes
    """
    with workspace() as space:
        reports = [report_job(space, job) for job in removable_jobs(space, jobs)]
        names = listed([report.job.name for report in reports])
        if not yes and not sys.stdin.isatty():
            raise BadInput(
                f"this deletes {names} with all history and logs.", "Pass --yes to do so."
            )
        if not yes and not typer.confirm(f"Delete {names} with all history and logs?", err=True):
            raise CronwiseError("nothing was removed.")
        remove_jobs(space, [str(report.job.id) for report in reports])
    if as_json:
        terminal.say_json([report.to_json() for report in reports])
    else:
        terminal.say(f"Removed {names}.")


def _report(
    space: Workspace, jobs: list[Job], verb: str, as_json: bool, killed: bool = False
) -> None:
    reports = [report_job(space, job) for job in jobs]
    if as_json:
        terminal.say_json([report.to_json() for report in reports])
        return
    for report in reports:
        name = terminal.paint(report.job.name, "bold")
        terminal.say(f"{verb} {name}.{_what_happens_next(report, space.clock(), killed)}")


def _what_happens_next(report: JobReport, now: int, killed: bool) -> str:
    job = report.job
    if job.paused_until is not None:
        return f" It resumes {relative(job.paused_until, now)}."
    if report.next_run_at is not None:
        return f" Its next run is {relative(report.next_run_at, now)}."
    if job.state == State.DONE:
        return " It has no time left to run, so it is done."
    if not killed and any(run.status == Status.RUNNING for run in report.recent):
        return f" It is still running: `cronwise kill {job.name}` stops it."
    return ""
