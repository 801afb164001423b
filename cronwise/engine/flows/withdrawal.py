"""Queued backfill runs that are cancelled, but are too many to drop in one transaction."""

from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import Run
from cronwise.engine.flows.graph import FlowContext, per_step
from cronwise.engine.runs.transitions import stop_run
from cronwise.store.deferred import Work, WorkKind
from cronwise.store.store import Store


def halt_cause(work: Work) -> Cause:
    return Cause(CauseKind.BACKFILL_CANCELLED, work.detail, work.subject)


def why_withdrawn(pending: list[Work], run: Run) -> Cause | None:
    """Why deferred work is going to drop this run, if it is."""
    if run.origin.backfill_id is None:
        return None
    for work in pending:
        if (work.kind, work.subject) == (WorkKind.HALT_BACKFILL, run.origin.backfill_id):
            return halt_cause(work)
        is_of_job = (work.kind, work.subject) == (WorkKind.DROP_BACKFILL_RUNS, run.job_id)
        if is_of_job and run.id < work.mark:
            return Cause(CauseKind.CANCELLED)
    return None


def withdrawn_among(store: Store, run_ids: list[int]) -> set[int]:
    """Those of these runs that must not start."""
    pending = store.deferred.all() if run_ids else []
    runs = store.history.these(run_ids) if pending else []
    return {run.id for run in runs if why_withdrawn(pending, run)}


def drop_backfill_runs(context: FlowContext, work: Work) -> None:
    """Drop the cancelled job `subject`'s queued backfill runs that have an id below `mark`."""
    store = context.store
    if runs := store.flows.queued_for_backfills(work.subject, work.mark, 1):
        most = per_step(len(context.members(runs[0].job)))
        runs = store.flows.queued_for_backfills(work.subject, work.mark, most + 1)
        for run in runs[:most]:
            stop_run(store, run.id, Cause(CauseKind.CANCELLED), context.now)
        if runs[most:]:
            store.deferred.add(work._replace(detail=f"from run {runs[most].id}"))
