"""Expected runs and bookings, and where they need more than there is."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from cronwise.core.jobs.job import Job
from cronwise.core.model.limits import Booking
from cronwise.core.time.durations import to_seconds
from cronwise.core.time.instants import format_instant, format_optional
from cronwise.core.time.windows import Window, touching
from cronwise.engine.workspace import Workspace
from cronwise.operations.planning.forecast import Step
from cronwise.operations.planning.limits import capacity_now

POOL = "(pool)"  # This is not a valid resource name, so it cannot collide with one.


@dataclass(slots=True)
class Item:
    """A run, all the runs of a frequent job, or a booking."""

    start: int
    end: int
    what: Step | Booking
    slot: int | None = None
    count: int = 1
    flow: str = ""  # See `Expected.flow`.
    clashes: list[str] = field(default_factory=list)
    # For each period in which it clashes, all that take part.
    crowds: list[list["Item"]] = field(default_factory=list, repr=False, compare=False)

    @property
    def job(self) -> Job | None:
        return None if isinstance(self.what, Booking) else self.what.job

    @property
    def instance(self) -> tuple[str, int | None]:
        """The instance of a flow that it is part of. A booking is one on its own."""
        return self.flow, self.what.id if isinstance(self.what, Booking) else self.slot

    def rivals(self) -> Iterator["Item"]:
        """What it clashes with. That includes other groups' jobs, and bookings."""
        return (
            other
            for other in chain.from_iterable(self.crowds)
            if other.start < self.end and self.start < other.end and other.instance != self.instance
        )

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


def mark_clashes(space: Workspace, items: list[Item]) -> None:
    capacity, users = capacity_now(space), defaultdict(list)
    workers = (space.daemon() or {}).get("workers", capacity.workers)
    for item in items:
        takes_worker = isinstance(item.what, Step) and not item.what.job.spec.flow
        for name in item.resources + [POOL] * takes_worker:
            users[name].append(item)
    for name, using in users.items():
        windows = _contested(using, workers if name == POOL else capacity.resource(name).capacity)
        crowds = defaultdict[Window, list[Item]](list)
        for item in using if windows else []:
            if during := touching(windows, item.start, item.end - 1):
                item.clashes.append(name)
                for window in during:
                    crowds[window].append(item)
                    item.crowds.append(crowds[window])


def _contested(items: list[Item], capacity: int) -> list[Window]:
    """The periods in which use exceeds `capacity`, and comes from more than one instance.

    The steps of one instance share a resource so that they take turns, which is no clash.
    """
    changes = []
    for item in items:
        units, instance = getattr(item.what, "units", 1), item.instance
        changes += [(item.start, units, instance), (item.end, -units, instance)]
    found, held, in_use, since = [], Counter[object](), 0, None
    # Ends sort first, so adjacent uses do not overlap.
    for instant, change, instance in sorted(changes):
        in_use += change
        held[instance] += change
        if not held[instance]:
            held.pop(instance)
        is_contested = in_use > capacity and (len(held) > 1 or not capacity)
        if is_contested and since is None:
            since = instant
        elif not is_contested and since is not None:
            found.append(Window(since, instant))
            since = None
    return found
