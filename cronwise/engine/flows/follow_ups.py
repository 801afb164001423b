"""What follows from a transaction's changes, worked out just before it commits.

The store notes each run and job that it changes (`store/changes.py`), so whoever changes a run
has nothing more to call. The runs that follow from a run are committed with it, and no chain of
jobs, however long, becomes a chain of calls.
"""

from cronwise.core.model.run import Run
from cronwise.engine.flows.graph import RUNS_PER_STEP, FlowContext
from cronwise.engine.runs.release import release_held
from cronwise.host.config import Config
from cronwise.store.deferred import Work, WorkKind
from cronwise.store.store import Store


def follow_up(store: Store, config: Config, now: int) -> bool:
    """Process and clear the store's changes. Return whether a run may have become ready."""
    changes = store.changes
    if changes.runs:
        # Fast path: most runs are in no flow, and a single query filters those out.
        for run_id in changes.runs.keys() - store.flows.affecting_other_runs(changes.runs):
            del changes.runs[run_id]
    joins = _next_joins(store, Work(WorkKind.REVIEW_JOINS)) if changes.any_job else []
    changes.any_job = False
    if not (changes.runs or joins):
        return _advance_jobs(store, config, now)
    _follow_up_flows(FlowContext(store, config, now), joins)
    return True


def review_joins(context: FlowContext, work: Work) -> None:
    _follow_up_flows(context, _next_joins(context.store, work))


def _next_joins(store: Store, work: Work) -> list[Run]:
    """One step's joins, after the flow of origin `detail` and slot `mark`. The rest is deferred."""
    joins = store.flows.joins_after(work.detail, work.mark, RUNS_PER_STEP)
    if len(joins) >= RUNS_PER_STEP:
        store.deferred.add(work._replace(detail=joins[-1].origin, mark=joins[-1].slot))
    return joins


def _follow_up_flows(context: FlowContext, joins: list[Run]) -> None:
    # This brings in most of the engine, which a command that changes no flow does not need.
    from cronwise.engine.flows.propagation import Propagation

    flows = Propagation(context)
    flows.propagate(joins)
    _advance_jobs(context.store, context.config, context.now)
    flows.inherit_priorities()


def _advance_jobs(store: Store, config: Config, now: int) -> bool:
    """Release the held runs of each changed job, or mark the job as done."""
    job_ids, has_released = store.changes.job_ids, False
    for job_id, name, has_held_runs in store.queue.jobs_to_advance(job_ids) if job_ids else []:
        if has_held_runs:
            has_released |= release_held(store, job_id, config.workers, now)
        else:
            store.jobs.mark_done(job_id)
            store.events.add(now, "job.done", job_id, name)
    job_ids.clear()
    return has_released
