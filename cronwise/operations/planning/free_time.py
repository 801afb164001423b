"""Finding the first period in which resources, or the whole machine, have no run or booking."""

from collections import Counter
from itertools import cycle

from cronwise.core.errors import CronwiseError
from cronwise.core.jobs.job import Job
from cronwise.core.model.run import Status
from cronwise.core.time.durations import DAY
from cronwise.core.time.instants import format_instant
from cronwise.core.time.windows import Window, merged, touching
from cronwise.engine.workspace import Workspace
from cronwise.operations.planning.forecast import (
    UNKNOWN_LENGTH,
    Expected,
    expectations,
    usual_length,
)

SEARCHED = 366 * DAY
_MOST_STEPS = 10_000  # Each step moves past one run or booking.


def first_free(
    space: Workspace, length: int, resources: list[str], start: int
) -> tuple[Window, list[str]]:
    """The first free period, and the problems of any jobs that had to be left out."""

    def counts(job: Job) -> bool:
        return not resources or not set(resources).isdisjoint(job.spec.resource)

    store, now = space.store, space.clock()
    expected, problems = expectations(store, now)
    # Jobs with the same times and duration block the same periods, so one of them is enough.
    series = list(
        {(e.timetable, e.after, *e.step[1:]): e for e in expected if counts(e.step.job)}.values()
    )
    bookings = store.bookings.during(start, start + SEARCHED + length)
    taken = [
        Window(each.start, each.end, "bookings")
        for each in bookings
        if not resources or each.resource in resources
    ]
    for run in store.history.newest(None, Status.RUNNING):
        if (job := store.jobs.get(run.job_id)) and not job.problem() and counts(job):
            end = (run.started_at or now) + (usual_length(store, job) or 0)
            # A server that `@reboot` started is not expected to end.
            taken += (
                [] if job.spec.at_boot else [Window(now, max(end, now + UNKNOWN_LENGTH), job.name)]
            )
    return _search(series, merged(taken), Window(start, start + length)), problems


def _search(series: list[Expected], taken: tuple[Window, ...], wanted: Window) -> Window:
    """Move the period past each run or booking that overlaps it, until none does."""
    horizon, blockers, clear = wanted.start + SEARCHED, Counter[str](), 0
    for each in cycle([None, *series]):
        obstacle = _last_run_in(each, wanted) if each else _last_of(taken, wanted)
        clear = 0 if obstacle else clear + 1
        if clear > len(series):
            break
        if obstacle:
            wanted = Window(obstacle.end, obstacle.end + wanted.end - wanted.start)
            blockers[obstacle.label] += 1
            if wanted.start > horizon or blockers.total() > _MOST_STEPS:
                raise CronwiseError(
                    f"there is no such free time up to {format_instant(wanted.start)[:10]}, "
                    f"mostly because of {blockers.most_common(1)[0][0]}.",
                    "Ask for less time, or name a --resource.",
                )
    return wanted


def _last_of(taken: tuple[Window, ...], wanted: Window) -> Window | None:
    return next(reversed(touching(taken, wanted.start, wanted.end - 1)), None)


def _last_run_in(each: Expected, wanted: Window) -> Window | None:
    span = each.step.span
    for slot in each.timetable.newest(1, *each.slot_range(wanted.start - span + 1, wanted.end)):
        return Window(each.start_of(slot), each.start_of(slot) + span, each.step.job.name)
    return None
