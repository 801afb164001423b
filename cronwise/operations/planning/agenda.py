"""The coming runs and bookings, and where they clash."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from typing import Any

from cronwise.core.jobs.job import LIVE, Job
from cronwise.core.model.graph import LinkKind, reachable
from cronwise.core.model.limits import Booking
from cronwise.core.policy.catch_up import slot_range
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.time.durations import DAY, to_seconds
from cronwise.core.time.instants import END_OF_TIME, format_instant, format_optional
from cronwise.core.time.windows import crowded, touching
from cronwise.core.time.zones import instant_to_wall, wall_to_instant
from cronwise.engine.flows.graph import Graph
from cronwise.engine.workspace import Workspace
from cronwise.operations.planning.forecast import Expected, Step, expectations
from cronwise.operations.planning.limits import capacity_now

POOL = "(pool)"  # This is not a valid resource name, so it cannot collide with one.
MOST_A_DAY, MOST_LISTED, MOST_DAYS = 24, 10_000, 3660


@dataclass(slots=True)
class Item:
    """A run, all the runs of a frequent job, or a booking."""

    start: int
    end: int
    what: Step | Booking
    slot: int | None = None
    count: int = 1
    clashes: list[str] = field(default_factory=list)

    @property
    def resources(self) -> list[str]:
        return (
            [self.what.resource] if isinstance(self.what, Booking) else self.what.job.spec.resource
        )

    def to_json(self) -> dict[str, Any]:
        what = self.what
        length = self.end - self.start if isinstance(what, Booking) else what.length
        return {
            "job": None if isinstance(what, Booking) else what.job.name,
            "booking": what.id if isinstance(what, Booking) else None,
            "scheduled_at": format_optional(self.slot),
            "start": format_instant(self.start),
            "end": format_instant(self.end),
            "duration": length and to_seconds(length),
            "count": self.count,
            "resources": self.resources,
            "clashes": ["pool" if name == POOL else f"resource {name}" for name in self.clashes],
        }


def agenda(
    space: Workspace, start: int, end: int, among: list[Job] | None = None
) -> tuple[list[Item], list[str]]:
    """The expected runs and bookings, and the problems of any jobs that had to be left out.

    With `among`, or for a group token, only clashes between the included jobs are found.
    """
    store = space.store
    if among is None and space.group:
        among = store.listing.jobs(space.group, False, "", "", -1)
    expected, problems = expectations(
        store, start, among and _with_upstream_jobs(Graph(store), among)
    )
    if among is not None:
        wanted = {job.id for job in among}
        expected = [each for each in expected if each.step.job.id in wanted]
    bookings = [] if space.group else store.bookings.during(start, end)
    items = [Item(each.start, each.end, each) for each in bookings]
    items += expected_runs(expected, start, end)
    _mark_clashes(space, [item for item in items if item.count == 1])
    return sorted(items, key=lambda item: item.start), problems


def _with_upstream_jobs(graph: Graph, jobs: list[Job]) -> list[Job]:
    """These jobs, and every job that can cause one of them to run."""

    def before(name: str) -> list[str]:
        containers = graph.store.links.to(name, [LinkKind.FLOW])
        return graph.upstream(name) + [link.job for link in containers]

    found = map(graph.job, reachable((job.name for job in jobs), before))
    return [job for job in found if job and job.state in LIVE]


def days_ahead(start: int, days: int, zone: str, from_midnight: bool = False) -> int:
    """Add days by the wall clock, since days differ in length when the clocks change."""
    wall = instant_to_wall(start, zone)
    wall += days * DAY - wall % DAY * from_midnight
    return wall_to_instant(min(wall, END_OF_TIME - DAY), zone)


def expected_runs(expected: list[Expected], start: int, end: int) -> list[Item]:
    """A frequent job becomes one item.

    If there are too many items, so do the next most frequent.
    """
    slots_of, listed = cache(slot_range), cache(_listed)  # Many jobs share a timetable.
    stretches = [
        (slots_of(each.timetable, *each.slot_range(start, end)), each) for each in expected
    ]
    items, items_left = [], MOST_LISTED
    most = MOST_A_DAY * -(-(end - start) // DAY) + 1  # One for a day on which the clocks go back.
    for slots, each in sorted(stretches, key=lambda pair: pair[0].slots if pair[0] else 0):
        if slots is None:
            continue
        if slots.slots <= min(most, items_left):
            items_left -= slots.slots
            for slot in listed(each.timetable, slots.first, slots.last):
                begin = each.start_of(slot)
                items.append(Item(begin, begin + each.step.span, each.step, slot))
        else:
            begin, last = each.start_of(slots.first), each.start_of(slots.last)
            items.append(Item(begin, last + each.step.span, each.step, slots.first, slots.slots))
    return items


def _listed(timetable: Timetable, first: int, last: int) -> list[int]:
    return list(takewhile(last.__ge__, timetable.slots_after(first - 1)))


def _mark_clashes(space: Workspace, items: list[Item]) -> None:
    capacity, users = capacity_now(space), defaultdict(list)
    workers = (space.daemon() or {}).get("workers", capacity.workers)
    for item in items:
        takes_worker = isinstance(item.what, Step) and not item.what.job.spec.flow
        for name in item.resources + [POOL] * takes_worker:
            users[name].append(item)
    for name, using in users.items():
        uses = ((each.start, each.end, getattr(each.what, "units", 1)) for each in using)
        windows = crowded(uses, workers if name == POOL else capacity.resource(name).capacity)
        for item in using if windows else []:
            if touching(windows, item.start, item.end - 1):
                item.clashes.append(name)
