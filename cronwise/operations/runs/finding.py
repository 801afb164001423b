"""Finding the runs that a person means by a time, a period or a number."""

from collections.abc import Iterator
from contextlib import suppress
from shlex import quote

from cronwise.core.errors import BadInput, CronwiseError, NotFound, Problem
from cronwise.core.jobs.job import Job
from cronwise.core.model.run import FAILURES, VERDICTS, Run, Status, Trigger
from cronwise.core.options.kinds import Context
from cronwise.core.options.period import Period, read_at
from cronwise.core.time.display import short_time
from cronwise.engine.workspace import Workspace
from cronwise.store.history import DEAD


def runs_with_output(space: Workspace, job: Job | None, period: Period) -> Iterator[Run]:
    """The runs that may have printed in the period, in the order in which they started."""
    return space.store.history.with_output(job.id if job else None, period)


def runs_at(space: Workspace, job: Job, at: str) -> list[Run]:
    """The runs of that slot or day, or else those that were running then.

    The one that is most likely meant comes first: the last attempt at the first slot, which is also
    the slot that `why` takes. As there, `at` is read in the zone of its flow's root.
    """
    history, zone, now = space.store.history, space.zone_of(job), space.clock()
    first, last = read_at(at, Context(now, zone))
    rows = history.touching(job.id, first, last)
    started = [run for run in rows if run.started_at is not None]
    why = f"`cronwise why {job.name} --at {quote(at)}`"
    if rows and not started:
        problem = f"{job.name} has no output for that time: run {rows[0].id} is {rows[0].status}."
        raise CronwiseError(problem, f"{why} says why.")
    if not rows:
        running = history.newest(job.id, period=Period(first, last))
        started = [run for run in running if run.started_at is not None]
    if not started:
        fix = f"{why} says why."
        for run in history.newest(job.id, limit=1, period=Period(last=first)):
            fix += f" Before it came run {run.id}, due {short_time(run.slot, zone, now)}."
        raise CronwiseError(f"{job.name} has no run for that time.", fix)
    return sorted(started, key=lambda run: (run.trigger == Trigger.MANUAL, run.slot, -run.attempt))


def newest_started(space: Workspace, job: Job) -> Run | None:
    """The last run that started, or failed to, for the newest slot that has one."""
    history, statuses = space.store.history, (*VERDICTS, Status.RUNNING)
    newest, started = space.store.standing.newest(job.id, statuses), history.latest_started(job.id)
    if started and (newest is None or (started.slot >= newest.slot and started.id > newest.id)):
        return started  # It was killed.
    return newest and history.get(newest.id)


def job_for_logs(space: Workspace, reference: str) -> tuple[Job, Problem | None]:
    """The job, and which reading was taken if its id is also that of a run."""
    run = _run_or_none(space, reference)
    fix = run and f"For run {run.id}, of {run.job}, use `cronwise logs --run {run.id}`."
    try:
        job = space.job(reference)
    except NotFound as error:
        raise NotFound(error.message, fix or error.fix) from None
    return job, Problem(f"Took {job.id} as the id of the job {job.name}.", fix) if fix else None


def run_for_retry(space: Workspace, reference: str) -> tuple[Run, Problem | None]:
    """The run with this id or the named job's latest, and which was taken if that needs saying."""
    if not reference.isdecimal():
        run = _latest_to_retry(space, space.job(reference))
        return run, Problem(f"Took run {run.id}, the latest of {run.job}.")
    job = _job_or_none(space, reference)
    fix = job and f"For job {job.id}, use `cronwise retry {job.name}`."
    try:
        run = space.run(reference)
    except NotFound as error:
        raise NotFound(error.message, fix or error.fix) from None
    return run, Problem(f"Took {run.id} as the id of a run of {run.job}.", fix) if fix else None


def _latest_to_retry(space: Workspace, job: Job) -> Run:
    run = newest_started(space, job)
    if run is None:
        raise BadInput(f"{job.name} has not run yet.", f"`cronwise run {job.name}` starts a run.")
    if run.status not in FAILURES and (dead := space.store.history.newest(job.id, DEAD, 1)):
        raise BadInput(
            f"the latest run of {job.name} has not failed: run {run.id} is {run.status}.",
            f"`cronwise retry {dead[0].id}` retries its latest dead letter.",
        )
    return run


def _run_or_none(space: Workspace, reference: str) -> Run | None:
    with suppress(NotFound):
        return space.run(reference)
    return None


def _job_or_none(space: Workspace, reference: str) -> Job | None:
    with suppress(NotFound):
        return space.job(reference)
    return None
