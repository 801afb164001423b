"""`pause`, `resume`, `cancel` and `remove`."""

import sys
from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.cli.parameters import Json, time_context, workspace
from cronwise.core.errors import BadInput, CronwiseError
from cronwise.core.jobs.job import LIVE, Job, State
from cronwise.core.model.run import Status
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.text import counted, listed
from cronwise.core.time.display import relative
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight.reports import JobReport, report_job
from cronwise.operations.jobs import lifecycle
from cronwise.operations.jobs.remove import removable_jobs, remove_jobs
from cronwise.operations.jobs.selection import Selection, select_jobs, select_to_pause
from cronwise.operations.jobs.warnings import cancel_warnings

_MOST_NAMED = 20

Jobs = Annotated[
    list[str] | None,
    typer.Argument(metavar="JOB", help="Names or ids of jobs, or patterns such as 'backup-*'."),
]
All = Annotated[bool, typer.Option("--all", help="Every job to which the command applies.")]
Tags = Annotated[
    list[str] | None,
    typer.Option("--tag", metavar="TAG", help="The jobs with this tag. Repeat it to require more."),
]
Group = Annotated[str | None, typer.Option(metavar="GROUP", help="The jobs of this group.")]


def pause(
    jobs: Jobs = None,
    length: Annotated[
        str | None, typer.Option("--for", metavar="DURATION", help="Resume after this long.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Resume at this time.")] = None,
    every_job: All = False,
    tags: Tags = None,
    group: Group = None,
    as_json: Json = False,
) -> None:
    """Slots that pass while the job is paused are recorded as skipped, and are not caught up. A run
    that has already started continues, and queued runs are dropped. For that reason, a one-time job
    that is already due is paused only if you name it.

    $ cronwise pause backup --for 2d
    $ cronwise pause --tag work --until 'mon 8am'
    """
    if length is not None and until is not None:
        raise BadInput("--for and --until both say when the pause ends.", "Give just one.")
    duration = None if length is None else read_flag("for", kinds.duration(least=1), length)
    with workspace(urgent=True) as space:
        context = time_context(space, None)
        end = None if until is None else read_flag("until", kinds.TIME, until, context)
        jobs, left_out = select_to_pause(space, Selection(jobs or [], every_job, tags or [], group))
        paused = lifecycle.pause_jobs(space, jobs, duration, end)
        _report(space, paused, "Paused", as_json)
        if left_out:
            terminal.note(
                f"Left out {_names(left_out)}, since a pause drops the waiting run of a one-time "
                "job. `cronwise cancel` does that too."
            )
        if lost := [job for job in paused if lifecycle.pause_covers_only_run(job)]:
            terminal.warn(
                f"the pause skips the only run of {_names(lost)}, unless you resume before it is "
                "due. To put it off instead, use `cronwise edit JOB --at TIME`."
            )


def resume(
    jobs: Jobs = None,
    every_job: All = False,
    tags: Tags = None,
    group: Group = None,
    as_json: Json = False,
) -> None:
    """The schedule continues from now, and does not run past slots. This also closes the job's
    circuit breaker. A cancelled job is resumed only if you name it.

    $ cronwise resume backup
    $ cronwise resume --all
    """
    with workspace() as space:
        selection = Selection(jobs or [], every_job, tags or [], group)
        jobs = select_jobs(space, selection, lambda job: job.state == State.PAUSED)
        _report(space, lifecycle.resume_jobs(space, jobs), "Resumed", as_json)


def cancel(
    jobs: Jobs = None,
    kill: Annotated[bool, typer.Option("--kill", help="Also stop its running runs.")] = False,
    every_job: All = False,
    tags: Tags = None,
    group: Group = None,
    as_json: Json = False,
) -> None:
    """Queued runs are dropped. A run that has started finishes, unless you pass --kill.

    $ cronwise cancel probe --kill
    """
    with workspace(urgent=True) as space:
        selection = Selection(jobs or [], every_job, tags or [], group)
        jobs = select_jobs(space, selection, lambda job: job.state in LIVE)
        _report(space, lifecycle.cancel_jobs(space, jobs, kill), "Cancelled", as_json, kill)
        for warning in cancel_warnings(space, jobs):
            terminal.warn(warning)


def remove(
    jobs: Jobs = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    every_job: All = False,
    tags: Tags = None,
    group: Group = None,
    as_json: Json = False,
) -> None:
    """Any running runs of the job are stopped first. This cannot be undone.

    $ cronwise remove probe --yes
    $ cronwise remove 'old-*'
    """
    with workspace() as space:
        jobs = select_jobs(space, Selection(jobs or [], every_job, tags or [], group))
        reports = [report_job(space, job) for job in removable_jobs(space, jobs)]
        names, yes = _names([report.job for report in reports]), yes or not reports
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


def _names(jobs: list[Job]) -> str:
    more = [counted(len(jobs) - _MOST_NAMED, "other job")] * (len(jobs) > _MOST_NAMED)
    return listed([job.name for job in jobs[:_MOST_NAMED]] + more) or "no job"


def _report(
    space: Workspace, jobs: list[Job], verb: str, as_json: bool, killed: bool = False
) -> None:
    if not as_json and not 0 < len(jobs) <= _MOST_NAMED:
        terminal.say(f"{verb} {_names(jobs)}.")
        return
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
