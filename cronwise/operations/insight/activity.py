"""Current activity: past and new events, and the runs that are in progress."""

from collections.abc import Iterator
from typing import NamedTuple

from cronwise.core.jobs.job import Job
from cronwise.core.model.events import Event
from cronwise.core.model.run import Run
from cronwise.core.options.period import ALL_TIME, Period
from cronwise.engine.workspace import Workspace
from cronwise.host.pause import pause
from cronwise.operations.insight.reports import JobReport
from cronwise.operations.workspaces import collect_results

_POLL = 0.1
_BATCH = 1000


class Activity(NamedTuple):
    unfinished: list[Run]  # Those that are running come first.
    coming: list[Job]
    latest: list[Run]
    dead_letters: int


def current_activity(space: Workspace, most: int) -> Activity:
    collect_results(space)
    store = space.store
    return Activity(
        store.history.unfinished(most),
        store.listing.soonest(None, most),
        store.history.ended(most),
        store.statistics.dead_letters(),
    )


def list_events(
    space: Workspace, job: str | None, limit: int, follow: bool, period: Period = ALL_TIME
) -> Iterator[Event]:
    """Oldest first."""
    events, job_id = space.store.events, None if job is None else space.job(job).id
    seen, found = events.latest_id(), events.newest(job_id, limit or -1, period)
    while True:
        for event_id, event in found:
            seen = max(seen, event_id)
            yield event
        if not follow:
            return
        if len(found) < _BATCH:
            pause(_POLL)
            collect_results(space)
        found = events.after(seen, _BATCH, job_id)


def recent_runs(space: Workspace, report: JobReport, limit: int) -> list[Run]:
    """The full records of a job's recent runs, which the report has only summaries of."""
    return [run for each in report.recent[:limit] if (run := space.store.history.get(each.id))]
