"""Pausing, resuming, cancelling and removing jobs. Each acts on all that are named, or on none."""

import shutil
import time
from contextlib import closing, suppress

from cronwise.core.clock import cursor_from_now
from cronwise.core.errors import BadInput, BrokenJob, NeverFires
from cronwise.core.instants import format_optional
from cronwise.core.job import LIVE, Job, State
from cronwise.core.run import Status, Trigger
from cronwise.core.spec import JobSpec
from cronwise.core.text import quoted
from cronwise.host.pause import pause
from cronwise.host.processes import boot_identity
from cronwise.operations import breaker
from cronwise.operations.absences import PAUSED, write_off
from cronwise.operations.clock_repair import repair_ahead_of_daemon
from cronwise.operations.collector import Collector
from cronwise.operations.dependencies import refuse_if_depended_on
from cronwise.operations.endings import CANCELLED, drop_queued, move_on, note_stop, stop_running
from cronwise.operations.observers import observe_all
from cronwise.operations.workspace import Workspace
from cronwise.runner.link import tell_runner
from cronwise.runner.orders import Stop

_KILL_REMOVED_WITHIN = 2000
_WAIT_FOR_REMOVED = 10.0


def pause_jobs(space: Workspace, references: list[str], length: int | None) -> list[Job]:
    with space.change() as now:
        jobs = space.jobs(references)
        for job in jobs:
            if job.state not in LIVE:
                raise BadInput(f"job {quoted(job.name)} is {job.state}, so it cannot be paused.")
            pause_job(space, job, None if length is None else now + length, now)
    return space.jobs(references)


def pause_job(space: Workspace, job: Job, until: int | None, now: int) -> None:
    _catch_cursor_up(space, job, now, "the job was paused before it could run")
    # A backfill goes on, as people pause a job's schedule in order to backfill it.
    drop_queued(
        space.store, job, Status.SKIPPED, PAUSED, now, lambda run: run.trigger != Trigger.BACKFILL
    )
    job.paused_until = until
    _enter(space, job, State.PAUSED, "job.paused", now)


def resume_jobs(space: Workspace, references: list[str]) -> list[Job]:
    with space.change() as now:
        for job in space.jobs(references):
            if job.state == State.DONE:
                raise BadInput(
                    f"job {quoted(job.name)} is done. Give it a new schedule with `cronwise edit`."
                )
            if job.state != State.ACTIVE:
                resume_job(space, job, now)
            breaker.close(space.store, job.id, job.name, "it was resumed", now, space.actor)
    return space.jobs(references)


def refuse_boot_in_cluster(space: Workspace, spec: JobSpec) -> None:
    if spec.at_boot and space.store.cluster:
        raise NeverFires("@reboot means nothing in a cluster, which has no one machine's boot.")


def resume_job(space: Workspace, job: Job, now: int) -> None:
    refuse_boot_in_cluster(space, job.spec)
    restart_cursor(space, job, now, "the job was resumed before it could run")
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
                stopped = stop_running(space.store, job, CANCELLED, now)
                note_stop(space.store, stopped, space.actor, now)
            if job.state != State.CANCELLED:
                cancel_job(space, job, now)
    if kill:
        with closing(Collector(space)) as collector:
            collector.settle()
    return jobs


def cancel_job(space: Workspace, job: Job, now: int) -> None:
    drop_queued(space.store, job, Status.CANCELLED, CANCELLED, now)
    with suppress(BrokenJob):
        _catch_cursor_up(space, job, now, "the job was cancelled before it could run")
    job.paused_until = None
    _enter(space, job, State.CANCELLED, "job.cancelled", now)


def refuse_if_cancelled(job: Job) -> None:
    if job.state == State.CANCELLED:
        raise BadInput(f"job {quoted(job.name)} is cancelled. `cronwise resume` brings it back.")


def remove_jobs(space: Workspace, references: list[str]) -> list[Job]:
    """Their runs are stopped first, so that no process or log outlives its record."""
    refuse_if_depended_on(space.store, space.jobs(references))
    jobs = cancel_jobs(space, references, kill=True)
    ids = {job.id for job in jobs}
    deadline = time.monotonic() + _WAIT_FOR_REMOVED
    with closing(Collector(space)) as collector:
        while time.monotonic() < deadline:
            collector.settle()
            running = [claim for claim in space.store.queue.claims() if claim.job_id in ids]
            if not running:
                break
            for claim in running:
                tell_runner(space.home, claim.runner, Stop(claim.id, _KILL_REMOVED_WITHIN))
            pause(0.05)
    with space.change() as now:
        refuse_if_depended_on(space.store, jobs)
        observe_all(space)
        for job in jobs:
            space.store.jobs.delete(job.id)
            space.store.events.add(now, "job.removed", job=job.name, by=space.actor)
    for job in jobs:
        shutil.rmtree(space.home.job_logs(job.id), ignore_errors=True)
    return jobs


def restart_cursor(space: Workspace, job: Job, now: int, why_missed: str) -> None:
    """Start the job's schedule at now, leaving no slot without a row, or with two."""
    repair_ahead_of_daemon(space.store, job, now)
    _catch_cursor_up(space, job, now, why_missed)
    job.cursor = cursor_from_now(job.cursor, now)


def _catch_cursor_up(space: Workspace, job: Job, now: int, why_missed: str) -> None:
    """Account for the slots that no daemon has dealt with, before a command moves past them."""
    store, timetable = space.store, job.timetable()
    origin = store.clock(now).origin
    if job.state in (State.PAUSED, State.CANCELLED):
        reason = PAUSED if job.state == State.PAUSED else CANCELLED
        up_to = min(now, job.paused_until or now)
        write_off(store, job, timetable, up_to, Status.SKIPPED, reason, origin, now)
    write_off(store, job, timetable, now, Status.MISSED, why_missed, origin, now)


def _enter(space: Workspace, job: Job, state: State, event: str, now: int) -> None:
    job.state = state
    job.plan()
    space.store.jobs.save(job)
    until = format_optional(job.paused_until)
    space.store.events.add(now, event, job.id, job.name, by=space.actor, until=until)
    move_on(space.store, job.id, job.name, now)
