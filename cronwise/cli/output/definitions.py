"""Showing a job that has just been added or changed."""

from cronwise.cli.output import styles, terminal
from cronwise.core.jobs.job import Job, State
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.jobs.variables import looks_like_password
from cronwise.core.text import printable
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight import phrases
from cronwise.operations.insight.reports import coming_runs, report_job
from cronwise.operations.jobs.calendars import refresh_calendars
from cronwise.operations.jobs.warnings import definition_warnings
from cronwise.operations.workspaces import daemon_warning

_LONGEST_COMMAND = 500


def show_definition(space: Workspace, job: Job, before: Job | None, as_json: bool) -> None:
    """`before` is None for a job that was added."""
    warnings = refresh_calendars(space, [job])
    job = space.job(str(job.id))
    warnings += definition_warnings(space, job, before.spec if before else None)
    if as_json:
        terminal.say_json(report_job(space, job).to_json())
    elif before and (before.name, before.spec) == (job.name, job.spec):
        terminal.say(f"Nothing was changed in {terminal.paint(job.name, 'bold')}.")
    else:
        _in_words(job, before, space.clock())
    for warning in warnings:
        terminal.warn(warning)
    if not (job.spec.manual or job.spec.after) and (no_daemon := daemon_warning(space)):
        terminal.warn(no_daemon)


def _in_words(job: Job, before: Job | None, now: int) -> None:
    state = "" if job.state == State.ACTIVE else f" It is {job.state}."
    verb, name = "Changed" if before else "Added", terminal.paint(job.name, "bold")
    terminal.say(f"{verb} {name}: {phrases.schedule_in_words(job)}.{state}")
    if before:
        from cronwise.cli.output.job_diff import changed_lines, painted

        old, new = _without_passwords(before.spec, job.spec)
        for line in changed_lines(old, new, {"name": (before.name, job.name)}):
            terminal.say(painted(f"  {line}"))
    elif command := job.spec.command:
        cut = "..." * (len(command) > _LONGEST_COMMAND)
        terminal.say(f"  $ {printable(command[:_LONGEST_COMMAND])}{cut}")
    if job.next_run_at() is not None:
        times = coming_runs(job, now if before else min(now, job.anchor), 3)
        for line in styles.time_list(times, job.zone, now):
            terminal.say(f"  {line}")


def _without_passwords(old: JobSpec, new: JobSpec) -> tuple[JobSpec, JobSpec]:
    """`--env NAME` lets people keep a password off their screen, so it must not come back here."""

    def hidden(spec: JobSpec, other: JobSpec, word: str) -> JobSpec:
        changed = (name for name, value in spec.env.items() if other.env.get(name) != value)
        return spec.but(env=spec.env | dict.fromkeys(filter(looks_like_password, changed), word))

    return hidden(old, new, "(the old value)"), hidden(new, old, "(hidden)")
