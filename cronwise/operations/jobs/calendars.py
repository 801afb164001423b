"""Reading the `--avoid` calendars of jobs that a command has just defined."""

from collections.abc import Iterable

from cronwise.core.jobs.job import Job
from cronwise.engine.workspace import Workspace


def refresh_calendars(space: Workspace, jobs: Iterable[Job]) -> list[str]:
    """Read them now, so that the command reports correct next times. Returns warnings."""
    calendar_ids = {job.calendar_id for job in jobs}
    if calendar_ids <= {None}:
        return []
    from cronwise.calendars.polling import read_now

    return read_now(space, calendar_ids)
