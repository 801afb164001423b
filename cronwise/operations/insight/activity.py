"""What is going on: the events so far and as they come, and the runs of this moment."""

from collections.abc import Iterator
from typing import NamedTuple

from cronwise.background.settle import settle_without_daemon
from cronwise.core.jobs.job import Job
from cronwise.core.model.events import Event
from cronwise.core.model.run import Run
from cronwise.engine.workspace import Workspace
from cronwise.host.pause import pause

_POLL = 0.1
_BATCH = 1000


class Activity(NamedTuple):
    unfinished: list[Run]  # Those that are running come first.
    coming: list[Job]
    latest: list[Run]


def look(space: Workspace, most: int) -> Activity:
    settle_without_daemon(space)
    store = space.store
    return Activity(
        store.history.unfinished(most), store.listing.soonest(None, most), store.history.ended(most)
    )


def list_events(space: Workspace, job: str | None, limit: int, follow: bool) -> Iterator[Event]:
    """Oldest first."""
    events, job_id = space.store.events, None if job is None else space.job(job).id
    seen, found = events.latest_id(), events.newest(job_id, limit or -1)
    while True:
        for event_id, event in found:
            seen = max(seen, event_id)
            yield event
        if not follow:
            return
        if len(found) < _BATCH:
            pause(_POLL)
            settle_without_daemon(space)
        found = events.after(seen, _BATCH, job_id)
