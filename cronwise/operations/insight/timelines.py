"""What ran in a day or a week, what is still expected, and what clashes, for a page of jobs."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from cronwise.core.jobs.job import Job
from cronwise.core.model.limits import Booking
from cronwise.engine.workspace import Workspace
from cronwise.operations.planning.agenda import Agenda, Budget, agenda
from cronwise.operations.planning.clashes import Item
from cronwise.store.activity import Stretch

_QUICKLY = Budget(jobs=300, runs=8_000)  # Little enough to keep a page under half a second.
_TIMES_NAMED, _RIVALS_NAMED = 7, 3


class Rivals(NamedTuple):
    """What a run clashes with, as far as the caller may know."""

    jobs: tuple[str, ...]
    has_booking: bool
    has_hidden: bool  # Another group's job, or a booking that a group token must not see.
    has_more: bool


class Clash(NamedTuple):
    job: Job
    on: tuple[str, ...]  # Resources, or `POOL`.
    rivals: Rivals
    times: list[int]
    later_times: int  # How many more runs of the job clash, with whatever.


class Happenings(NamedTuple):
    past: list[Stretch]
    expected: list[Item]
    bookings: list[Booking]
    clashes: list[Clash]
    has_every_clash: bool


def happenings(
    space: Workspace, jobs: list[Job], start: int, end: int, step: int, in_full: bool = False
) -> Happenings:
    """Unless `in_full`, a large installation is searched for clashes only in part."""
    store, now = space.store, space.clock()
    past = store.activity.during([job.id for job in jobs], start, end, now, step)
    coming = Agenda([], [], [], is_complete=True)
    if jobs and now < end:
        coming = agenda(space, max(start, now), end, jobs, Budget() if in_full else _QUICKLY)
    reaching_in = [item for item in coming.under_way if item.start > now]
    expected = reaching_in + [item for item in coming.items if item.job]
    bookings = [] if space.group else store.bookings.during(start, end)
    clashes = list(_clashes(expected, cache(space.sees), sees_bookings=not space.group))
    return Happenings(past, expected, bookings, clashes, coming.is_complete)


def _clashes(
    items: list[Item], sees: Callable[[int], bool], sees_bookings: bool
) -> Iterator[Clash]:
    """A job's runs that clash in the same way are one entry."""
    jobs, by_job = {}, defaultdict(list)
    for item in items:
        if item.clashes and item.job:
            jobs[item.job.id] = item.job
            by_job[item.job.id].append(item)
    for job_id, runs in by_job.items():
        times = defaultdict(list)
        for run in runs[:_TIMES_NAMED]:
            times[tuple(run.clashes), _rivals(run, sees, sees_bookings)].append(run.start)
        *earlier, last = (Clash(jobs[job_id], *way, starts, 0) for way, starts in times.items())
        yield from [*earlier, last._replace(later_times=len(runs[_TIMES_NAMED:]))]


def _rivals(run: Item, sees: Callable[[int], bool], sees_bookings: bool) -> Rivals:
    most = 3 * _RIVALS_NAMED  # One rival may come up for each resource, and for the pool.
    found = list(islice(run.rivals(), most + 1))
    visible = [each for each in found if (sees(each.job.id) if each.job else sees_bookings)]
    names = sorted({each.job.name for each in visible if each.job})
    has_hidden = len(visible) < len(found)
    return Rivals(
        tuple(names[:_RIVALS_NAMED]),
        any(each.job is None for each in visible),
        has_hidden,
        len(names) > _RIVALS_NAMED or (len(found) > most and not has_hidden),
    )
