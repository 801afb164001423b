"""Finding jobs, beyond the lookup by name or id that a workspace offers."""

from cronwise.core.jobs.job import Job
from cronwise.engine.workspace import Workspace


def named_or_live_jobs(space: Workspace, references: list[str]) -> list[Job]:
    """The jobs that are named, or all active and paused jobs if none is named."""
    return space.jobs(references) if references else space.store.jobs.all(ended_too=False)
