"""Pausing, resuming and cancelling jobs. Each acts on all that are named, or on none."""

from contextlib import closing, suppress

from cronwise.background.settle import new_collector
from cronwise.core.audience import flag
from cronwise.core.errors import BadInput, BrokenJob, NeverFires
from cronwise.core.jobs.job import LIVE, Job, State
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.text import quoted
from cronwise.core.time.clock_jumps import cursor_from_now
from cronwise.core.time.instants import format_optional
from cronwise.engine.flows.graph import FlowContext
from cronwise.engine.flows.withdrawal import drop_runs
from cronwise.engine.runs import breaker
from cronwise.engine.runs.transitions import note_stop, stop_running
from cronwise.engine.workspace import Workspace
from cronwise.host.processes import boot_identity
from cronwise.operations.jobs.draft import Draft, change_jobs
from cronwise.operations.jobs.editor import Edit, Editor
from cronwise.store.deferred import Work, WorkKind

_CANCELLED = Cause(CauseKind.CANCELLED)


def pause_jobs(
    space: Workspace, references: list[str], length: int | None, until: int | None = None
) -> list[Job]:
    """The pause ends after `length`, or at `until`, or else when the job is resumed."""
    if until is not None and until <= space.clock():
        raise BadInput(f"{flag('until')} is in the past.", "Give a later time.")

    def pause(editor: Editor, job: Job) -> None:
        if job.state not in LIVE:
            raise BadInput(f"job {quoted(job.name)} is {job.state}, so it cannot be paused.")
        pause_job(editor, job, until if length is None else editor.now + length, editor.now)

    _edit_each(space, references, pause)
    return space.jobs(references)


def pause_covers_only_run(job: Job) -> bool:
    at = job.one_time_at
    return (
        job.state == State.PAUSED and at is not None and job.cursor < at <= (job.paused_until or at)
    )


def _edit_each(space: Workspace, references: list[str], edit: Edit) -> list[Job]:
    def plan(draft: Draft) -> list[Job]:
        jobs = draft.adopt(space.jobs(references))
        for job in jobs:
            draft.edit(job, edit)
        return jobs

    return change_jobs(space, plan)


def pause_job(editor: Editor, job: Job, until: int | None, now: int) -> None:
    editor.catch_cursor_up(job, now, CauseKind.PAUSED_FIRST)
    _drop_queued(editor, job, WorkKind.DROP_FOR_PAUSE, now)
    job.paused_until = until
    _enter(editor, job, State.PAUSED, "job.paused", now)


def _drop_queued(editor: Editor, job: Job, kind: WorkKind, now: int) -> None:
    if not editor.is_draft:
        work = Work(kind, job.id, editor.store.history.next_id())
        drop_runs(FlowContext(editor.store, editor.space.config, now), work)


def resume_jobs(space: Workspace, references: list[str]) -> list[Job]:
    def resume(editor: Editor, job: Job) -> None:
        if job.state == State.DONE:
            raise BadInput(
                f"job {quoted(job.name)} is done.", "Give it a new schedule with `cronwise edit`."
            )
        if job.state != State.ACTIVE:
            resume_job(editor, job, editor.now)
        if not editor.is_draft:
            breaker.close(space.store, job.id, job.name, "it was resumed", editor.now, space.actor)

    _edit_each(space, references, resume)
    return space.jobs(references)


def refuse_boot_in_cluster(space: Workspace, spec: JobSpec) -> None:
    if spec.at_boot and not space.deployment.is_local:
        raise NeverFires("@reboot means nothing in a cluster, which has no one machine's boot.")


def resume_job(editor: Editor, job: Job, now: int) -> None:
    refuse_boot_in_cluster(editor.space, job.spec)
    restart_cursor(editor, job, now, CauseKind.RESUMED_FIRST)
    job.paused_until = job.pruned_from = None
    job.boot = job.boot and boot_identity()
    _enter(editor, job, State.ACTIVE, "job.resumed", now)
    if job.spec.remind:
        editor.wake_reminders(job)


def cancel_jobs(space: Workspace, references: list[str], kill: bool) -> list[Job]:
    def cancel(editor: Editor, job: Job) -> None:
        if kill and not editor.is_draft:
            stopped = stop_running(space.store, job, _CANCELLED)
            note_stop(space.store, stopped, space.actor, editor.now)
        if job.state != State.CANCELLED:
            cancel_job(editor, job, editor.now)

    jobs = _edit_each(space, references, cancel)
    if kill:
        with closing(new_collector(space)) as collector:
            collector.settle()
    return jobs


def cancel_job(editor: Editor, job: Job, now: int) -> None:
    _drop_queued(editor, job, WorkKind.DROP_FOR_CANCEL, now)
    with suppress(BrokenJob):
        editor.catch_cursor_up(job, now, CauseKind.CANCELLED_FIRST)
    job.paused_until = None
    _enter(editor, job, State.CANCELLED, "job.cancelled", now)


def refuse_if_cancelled(job: Job) -> None:
    if job.state == State.CANCELLED:
        raise BadInput(f"job {quoted(job.name)} is cancelled.", "`cronwise resume` brings it back.")


def restart_cursor(editor: Editor, job: Job, now: int, why_missed: CauseKind) -> None:
    """Start the job's schedule at now, leaving no slot without a row, or with two."""
    editor.repair_clock(job, now)
    editor.catch_cursor_up(job, now, why_missed)
    job.cursor = cursor_from_now(job.cursor, now)


def _enter(editor: Editor, job: Job, state: State, event: str, now: int) -> None:
    job.state = state
    job.plan()
    editor.save(job)
    editor.add_event(now, event, job, until=format_optional(job.paused_until))
