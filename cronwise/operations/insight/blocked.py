"""The runs that have a worker, but whose start is waiting for something such as a dead mount."""

from cronwise.core.model.run import Run, Status
from cronwise.engine.workspace import Workspace


def blocked_on(space: Workspace, run: Run) -> str | None:
    """What the run's start is still waiting for, if anything."""
    if run.status != Status.RUNNING:
        return None
    events = space.store.events.about(run.job_id, run.id)
    # A run that was queued again has a later `run.started`.
    marks = [e for e in events if e.kind in ("run.started", "run.blocked", "run.unblocked")]
    return marks[-1].reason or "starting" if marks and marks[-1].kind == "run.blocked" else None


def blocked_jobs(space: Workspace) -> dict[int, str]:
    """The same for all running runs, by the job's id."""
    running = space.store.history.newest(None, Status.RUNNING)
    return {run.job_id: what for run in running if (what := blocked_on(space, run))}
