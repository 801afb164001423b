"""Lists of jobs, runs, events and backfills, limited to what the caller's group may see."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from cronwise.core.jobs.backfill import Backfill
from cronwise.core.jobs.job import Job
from cronwise.core.model.events import Event
from cronwise.core.model.run import Run
from cronwise.engine.workspace import Workspace
from cronwise.operations.access.redaction import Redaction
from cronwise.operations.insight.reports import JobReport, report_job
from cronwise.store.history import DEAD
from cronwise.store.listing import Counts

Item = TypeVar("Item")


class Page(NamedTuple, Generic[Item]):
    items: list[Item]
    next_key: str | int | None  # The `after` or `before` of the next page, if there is one.


def _page(found: list[Item], limit: int | None, key: Callable[[Item], str | int]) -> Page[Item]:
    """Callers fetch one item more than `limit`, which shows whether there is a next page."""
    return Page(found[:limit], key(found[limit - 1]) if limit and len(found) > limit else None)


def counts(space: Workspace) -> Counts:
    return space.store.listing.counts(space.group)


def jobs(
    space: Workspace, search: str, after: str, limit: int | None, ended_too: bool = False
) -> Page[Job]:
    """Sorted by name. They are not redacted, so pass them to `job_reports` to show them."""
    most = limit + 1 if limit else -1
    found = space.store.listing.jobs(space.group, ended_too, search, after, most)
    return _page(found, limit, lambda job: job.name)


def jobs_during(
    space: Workspace, start: int, end: int, search: str, after: str, limit: int
) -> Page[Job]:
    """The live jobs, and the done or cancelled ones that have a run in this period."""
    listing, now = space.store.listing, space.clock()
    found = listing.live_or_run(space.group, start, end, now, search, after, limit + 1)
    return _page(found, limit, lambda job: job.name)


def has_jobs(space: Workspace) -> bool:
    """Whether there is any, even one that is cancelled or done."""
    return bool(jobs(space, "", "", 1, ended_too=True).items)


def failing_jobs(space: Workspace, search: str, after: str, limit: int) -> Page[Job]:
    found = space.store.listing.failing(space.group, after, limit + 1, search)
    return _page(found, limit, lambda job: job.name)


def paused_jobs(space: Workspace, limit: int) -> list[Job]:
    return space.store.listing.paused(space.group, limit)


def job_reports(space: Workspace, found: list[Job]) -> list[JobReport]:
    return [report_job(space, job) for job in map(Redaction(space).job, found)]


def runs(
    space: Workspace, job: Job | None, status: str | None, before: int | None, limit: int
) -> Page[Run]:
    """Newest first."""
    job_id = job.id if job else None
    found = space.store.listing.runs(space.group, job_id, status, before, limit + 1)
    return _page(list(map(Redaction(space).run, found)), limit, lambda run: run.id)


def dead_letters(space: Workspace, before: int | None, limit: int) -> Page[Run]:
    return runs(space, None, DEAD, before, limit)


def events(
    space: Workspace, job: Job | None, before: int | None, limit: int, by_users: bool = False
) -> Page[tuple[int, Event]]:
    """Newest first, each with its id. `by_users` keeps only the changes that someone requested."""
    job_id, redaction = job.id if job else None, Redaction(space)
    found = space.store.listing.events(space.group, job_id, before, limit + 1, by_users)
    redacted = [(event_id, redaction.event(event)) for event_id, event in found]
    return _page(redacted, limit, lambda pair: pair[0])


def backfills(space: Workspace, job: Job | None) -> list[Backfill]:
    """Newest first."""
    found = space.store.backfills.newest(job.id if job else None)
    return [each for each in found if space.sees(each.job_id)]
