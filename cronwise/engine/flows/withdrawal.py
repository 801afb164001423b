"""Queued runs that must not start, but may be too many to drop in one transaction."""

from functools import partial

from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import Outcome, Run, Status, Trigger
from cronwise.engine.flows.graph import FlowContext, per_step
from cronwise.engine.runs.transitions import finish
from cronwise.store.deferred import Work, WorkKind
from cronwise.store.store import Store

_DROPPED_AS: dict[str, tuple[Status, Cause]] = {
    WorkKind.DROP_FOR_CANCEL: (Status.CANCELLED, Cause(CauseKind.CANCELLED)),
    WorkKind.DROP_FOR_PAUSE: (Status.SKIPPED, Cause(CauseKind.PAUSED)),
}


def halt_cause(work: Work) -> Cause:
    return Cause(CauseKind.BACKFILL_CANCELLED, work.detail, work.subject)


def why_withdrawn(pending: list[Work], run: Run) -> Cause | None:
    """Why deferred work is going to drop this run, if it is."""
    for work in pending:
        if (work.kind, work.subject) == (WorkKind.HALT_BACKFILL, run.origin.backfill_id):
            return halt_cause(work)
        is_of_job = work.kind in _DROPPED_AS and work.subject == run.job_id and run.id < work.mark
        if is_of_job and (_drops_backfills(work) or run.trigger != Trigger.BACKFILL):
            return _DROPPED_AS[work.kind][1]
    return None


def withdrawn_among(store: Store, run_ids: list[int]) -> set[int]:
    """Those of these runs that must not start."""
    pending = store.deferred.all() if run_ids else []
    runs = store.history.these(run_ids) if pending else []
    return {run.id for run in runs if why_withdrawn(pending, run)}


def _drops_backfills(work: Work) -> bool:
    """A backfill outlasts a pause, as people pause a job's schedule in order to backfill it."""
    return work.kind == WorkKind.DROP_FOR_CANCEL


def drop_runs(context: FlowContext, work: Work) -> None:
    """Drop the queued runs of the job `subject` that have an id below `mark`."""
    store, now, (status, cause) = context.store, context.now, _DROPPED_AS[work.kind]
    queued = partial(store.flows.queued_before, work.subject, work.mark, _drops_backfills(work))
    runs, most = queued(2), 1
    if runs[1:]:  # Each gives a row to every job that follows.
        most = per_step(len(context.members(runs[0].job)))
        runs = queued(most + 1)
    for run in runs[:most]:
        # Dropping one run can open the breaker, which drops others.
        if (current := store.history.get(run.id)) and current.status == Status.QUEUED:
            finish(store, run, Outcome(status, now, cause), now)
    if runs[most:]:
        store.deferred.add(work._replace(detail=f"from run {runs[most].id}"))
