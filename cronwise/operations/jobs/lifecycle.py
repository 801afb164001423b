"""Pausing, resuming and cancelling jobs. Each acts on all that are named, or on none."""

from contextlib import closing, suppress

from cronwise.background.settle import new_collector
from cronwise.core.errors import BadInput, BrokenJob, NeverFires
from cronwise.core.jobs.job import LIVE, Job, State
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import Status, Trigger
from cronwise.core.text import quoted
from cronwise.core.time.clock_jumps import cursor_from_now
from cronwise.core.time.instants import format_optional
from cronwise.engine.clock_repair import repair_ahead_of_daemon
from cronwise.engine.runs import breaker
from cronwise.engine.runs.transitions import drop_queued, note_stop, stop_running
from cronwise.engine.runs.unrun_slots import account_as_not_run
from cronwise.engine.workspace import Workspace
from cronwise.host.processes import boot_identity

_PAUSED, _CANCELLED = Cause(CauseKind.PAUSED), Cause(CauseKind.CANCELLED)


def pause_jobs(space: Workspace, references: list[str], length: int | None) -> list[Job]:
    with space.change() as now:
        jobs = space.jobs(references)
        for job in jobs:
            if job.state not in LIVE:
                raise BadInput(f"job {quoted(job.name)} is {job.state}, so it cannot be paused.")
            pause_job(space, job, None if length is None else now + length, now)
    return space.jobs(references)


def pause_job(space: Workspace, job: Job, until: int | None, now: int) -> None:
    _catch_cursor_up(space, job, now, CauseKind.PAUSED_FIRST)
    # A backfill goes on, as people pause a job's schedule in order to backfill it.
    drop_queued(
        space.store, job, Status.SKIPPED, _PAUSED, now, lambda run: run.trigger != Trigger.BACKFILL
    )
    job.paused_until = until
    _enter(space, job, State.PAUSED, "job.paused", now)


def resume_jobs(space: Workspace, references: list[str]) -> list[Job]:
    with space.change() as now:
        for job in space.jobs(references):
            if job.state == State.DONE:
                raise BadInput(
                    f"job {quoted(job.name)} is done.",
                    "Give it a new schedule with `cronwise edit`.",
                )
            if job.state != State.ACTIVE:
                resume_job(space, job, now)
            breaker.close(space.store, job.id, job.name, "it was resumed", now, space.actor)
    return space.jobs(references)


def refuse_boot_in_cluster(space: Workspace, spec: JobSpec) -> None:
    if spec.at_boot and not space.deployment.is_local:
        raise NeverFires("@reboot means nothing in a cluster, which has no one machine's boot.")


def resume_job(space: Workspace, job: Job, now: int) -> None:
    refuse_boot_in_cluster(space, job.spec)
    restart_cursor(space, job, now, CauseKind.RESUMED_FIRST)
    job.paused_until = job.pruned_from = None
    job.boot = job.boot and boot_identity()
    _enter(space, job, State.ACTIVE, "job.resumed", now)
    if job.spec.remind:
        space.store.reminders.wake(job.id)


def cancel_jobs(space: Workspace, references: list[str], kill: bool) -> list[Job]:
    with space.change() as now:
        jobs = space.jobs(references)
        for job in jobs:
            if kill:
                stopped = stop_running(space.store, job, _CANCELLED)
                note_stop(space.store, stopped, space.actor, now)
            if job.state != State.CANCELLED:
                cancel_job(space, job, now)
    if kill:
        with closing(new_collector(space)) as collector:
            collector.settle()
    return jobs


def cancel_job(space: Workspace, job: Job, now: int) -> None:
    drop_queued(space.store, job, Status.CANCELLED, _CANCELLED, now)
    with suppress(BrokenJob):
        _catch_cursor_up(space, job, now, CauseKind.CANCELLED_FIRST)
    job.paused_until = None
    _enter(space, job, State.CANCELLED, "job.cancelled", now)


def refuse_if_cancelled(job: Job) -> None:
    if job.state == State.CANCELLED:
        raise BadInput(f"job {quoted(job.name)} is cancelled.", "`cronwise resume` brings it back.")


def restart_cursor(space: Workspace, job: Job, now: int, why_missed: CauseKind) -> None:
    """Start the job's schedule at now, leaving no slot without a row, or with two."""
    repair_ahead_of_daemon(space.store, job, now)
    _catch_cursor_up(space, job, now, why_missed)
    job.cursor = cursor_from_now(job.cursor, now)


def _catch_cursor_up(space: Workspace, job: Job, now: int, why_missed: CauseKind) -> None:
    """Account for the slots that no daemon has dealt with, before a command moves past them."""
    store, origin = space.store, space.store.schedule_origin(now)
    if job.state in (State.PAUSED, State.CANCELLED):
        cause = _PAUSED if job.state == State.PAUSED else _CANCELLED
        up_to = min(now, job.paused_until or now)
        account_as_not_run(store, job, up_to, Status.SKIPPED, cause, origin, now)
    account_as_not_run(store, job, now, Status.MISSED, Cause(why_missed), origin, now)


def _enter(space: Workspace, job: Job, state: State, event: str, now: int) -> None:
    job.state = state
    job.plan()
    space.store.jobs.save(job)
    until = format_optional(job.paused_until)
    space.store.events.add(now, event, job.id, job.name, by=space.actor, until=until)
