"""The coming runs and bookings, and where they clash."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice, takewhile
from typing import NamedTuple

from cronwise.core.jobs.job import Job
from cronwise.core.model.graph import LinkKind
from cronwise.core.model.run import SlotRange
from cronwise.core.policy.catch_up import slot_range
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.time.durations import DAY
from cronwise.core.time.instants import END_OF_TIME
from cronwise.core.time.zones import instant_to_wall, wall_to_instant
from cronwise.engine.flows.graph import Graph
from cronwise.engine.workspace import Workspace
from cronwise.operations.planning.clashes import Item, mark_clashes
from cronwise.operations.planning.forecast import Expected, expectations, with_upstream_jobs
from cronwise.store.store import Store

MOST_A_DAY, MOST_LISTED, MOST_DAYS = 24, 10_000, 3660


class Budget(NamedTuple):
    """How many jobs, and runs of theirs, the listed runs are checked against."""

    jobs: int | None = None
    runs: int = 100_000


class Agenda(NamedTuple):
    items: list[Item]
    problems: list[str]  # Of the jobs that had to be left out.
    under_way: list[Item]  # The runs that begin before the period, and reach into it.
    is_complete: bool  # Whether the budget was enough to find every clash.


_IN_FULL = Budget()


def agenda(
    space: Workspace,
    start: int,
    end: int,
    among: list[Job] | None = None,
    budget: Budget = _IN_FULL,
) -> Agenda:
    """The expected runs of these jobs, or of all that the caller may see, and the bookings.

    What is not listed still causes clashes: other jobs, other groups, and runs just outside the
    period.
    """
    store = space.store
    if among is None and space.group:
        among = store.listing.jobs(space.group, False, "", "", -1)
    resources = {each.resource for each in store.bookings.during(start, end)}
    resources.update(name for job in among or [] for name in job.option_if_set("resource") or [])
    roots = None
    if among is not None and budget.jobs is not None and store.jobs.count_live() > budget.jobs:
        roots = with_upstream_jobs(Graph(store), among + _users(store, resources, budget.jobs))
    expected, problems = expectations(store, start, roots)

    wanted = {job.id for job in among or []}
    own = [each for each in expected if among is None or each.step.job.id in wanted]
    others = [each for each in expected if among is not None and each.step.job.id not in wanted]
    listed = _Runs(start, end, MOST_LISTED).add(own)
    # If the budget runs out, the jobs that share a resource matter more than the pool.
    unlisted = _Runs(start, end, budget.runs)
    unlisted.add(each for each in others if resources.intersection(each.step.job.spec.resource))
    unlisted.add(each for each in others if resources.isdisjoint(each.step.job.spec.resource))

    reach = max([end, *(item.end for item in listed.single)])
    booked = [Item(each.start, each.end, each) for each in store.bookings.during(start, reach)]
    runs, under_way = _still_to_end(space, listed.single), _under_way(space, listed)
    hidden = _still_to_end(space, unlisted.single) + _under_way(space, unlisted)
    hidden += listed.following(reach) + unlisted.following(reach)
    mark_clashes(space, booked + runs + under_way + hidden)
    shown = [] if space.group else [item for item in booked if item.start < end]
    items = sorted(shown + runs + listed.summarised, key=lambda item: item.start)
    is_complete = roots is None and listed.is_complete and unlisted.is_complete
    return Agenda(items, problems, under_way, is_complete)


def _still_to_end(space: Workspace, runs: list[Item]) -> list[Item]:
    """Leave out the steps that ended before they were expected, as after an upstream's failure."""
    now, history = space.clock(), space.store.history
    origin = space.store.schedule_origin(now)

    def has_ended(run: Item) -> bool:
        if not (run.job and run.slot and run.slot < now < run.start):
            return False
        rows = history.last_attempts(run.job.id, origin, run.slot)
        return bool(rows and rows[0].finished_at)

    return [run for run in runs if not has_ended(run)]


def _under_way(space: Workspace, runs: "_Runs") -> list[Item]:
    """The runs that reach into the period. Those that should have begun must really be going."""
    now, found = space.clock(), _still_to_end(space, runs.reaching_in())
    begun = {run.job.id for run in found if run.job and run.start <= now}
    going = {(run.job_id, run.slot) for run in space.store.history.unfinished_among(begun)}
    return [
        run for run in found if run.start > now or (run.job and (run.job.id, run.slot) in going)
    ]


def _users(store: Store, resources: set[str], most: int) -> list[Job]:
    """Jobs that use these resources, beginning with the resources that have the fewest."""
    links = sorted(
        (store.links.to(name, [LinkKind.RESOURCE]) for name in sorted(resources)), key=len
    )
    names = dict.fromkeys(link.job for each in links for link in each)
    return list(filter(None, map(store.jobs.named, islice(names, most))))


def days_ahead(start: int, days: int, zone: str, from_midnight: bool = False) -> int:
    """Add days by the wall clock, since days differ in length when the clocks change."""
    wall = instant_to_wall(start, zone)
    wall += days * DAY - wall % DAY * from_midnight
    return wall_to_instant(min(wall, END_OF_TIME - DAY), zone)


def expected_runs(expected: list[Expected], start: int, end: int) -> list[Item]:
    runs = _Runs(start, end, MOST_LISTED).add(expected)
    return runs.single + runs.summarised


class _Runs:
    """The runs that start in a period.

    A frequent job becomes one item. If there are too many items, so do the next most frequent.
    """

    def __init__(self, start: int, end: int, most: int) -> None:
        self._start, self._end, self._left = start, end, most
        self._infrequent: list[Expected] = []
        self.single: list[Item] = []
        self.summarised: list[Item] = []
        self.is_complete = True

    def add(self, expected: Iterable[Expected]) -> "_Runs":
        slots_of, listed = cache(slot_range), cache(_slots)  # Many jobs share a timetable.
        start, end = self._start, self._end
        stretches = [(slots_of(e.timetable, *e.slot_range(start, end)), e) for e in expected]
        most = MOST_A_DAY * -(-(end - start) // DAY) + 1  # One for a day when the clocks go back.
        for slots, each in sorted(stretches, key=lambda pair: pair[0].slots if pair[0] else 0):
            if slots is None:
                self._infrequent.append(each)
            elif slots.slots <= min(most, self._left):
                self._infrequent.append(each)
                self._left -= slots.slots
                every = listed(each.timetable, slots.first - 1, slots.last, slots.slots)
                self.single += [_run(each, slot) for slot in every]
            else:
                self.is_complete &= slots.slots > most
                self.summarised.append(_summary(each, slots))
        return self

    def reaching_in(self) -> list[Item]:
        """The earlier runs that have not ended when the period starts."""
        return [
            run
            for each in self._infrequent
            for run in _runs_between(each, self._start - each.step.span + 1, self._start)
        ]

    def following(self, until: int) -> list[Item]:
        later = self._infrequent if until > self._end else []
        return [run for each in later for run in _runs_between(each, self._end, until)]


def _runs_between(each: Expected, start: int, end: int) -> Iterator[Item]:
    slots = _slots(each.timetable, *each.slot_range(max(0, start), end), MOST_A_DAY)
    return (_run(each, slot) for slot in slots)


def _slots(timetable: Timetable, after: int, up_to: int, most: int) -> list[int]:
    return list(islice(takewhile(up_to.__ge__, timetable.slots_after(after)), most))


def _run(each: Expected, slot: int) -> Item:
    begin = each.start_of(slot)
    return Item(begin, begin + each.step.span, each.step, slot, flow=each.flow)


def _summary(each: Expected, slots: SlotRange) -> Item:
    begin, last = each.start_of(slots.first), each.start_of(slots.last)
    return Item(begin, last + each.step.span, each.step, slots.first, slots.slots, each.flow)
