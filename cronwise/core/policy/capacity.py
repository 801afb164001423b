"""What is free at one moment: workers, quotas, resources and tokens."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from cronwise.core.model.lanes import Lane
from cronwise.core.model.limits import Booking, Group, Resource
from cronwise.core.model.nodes import Seats


class ShortageKind(StrEnum):
    RESOURCE = "resource"
    RATE = "rate"
    QUOTA = "quota"
    BOOKING = "booking"
    QUEUE = "queue"


class Shortage(NamedTuple):
    lack: ShortageKind
    name: str  # The name of the resource, group or queue.


class Capacity:
    """Usage is counted from the running runs, so a crash cannot leak capacity."""

    def __init__(self, now: int, workers: int, groups: dict[str, Group]) -> None:
        self.now, self.workers, self.groups = now, workers, groups
        self.resources: dict[str, Resource] = {}
        self.busy: Counter[str] = Counter()  # Busy workers, by group.
        self.held: Counter[str] = Counter()  # Units in use, by resource.
        self.bookings: list[Booking] = []  # Those in effect now.
        self.seats: Seats | None = None  # Free workers by queue, in a cluster only.

    def limit_to(self, seats: Seats | None) -> None:
        """In a cluster, size the pool as the busy workers plus the free ones on live nodes."""
        if seats:
            self.seats, self.workers = seats, self.busy.total() + seats.free

    def is_served(self, lane: Lane) -> bool:
        return not (self.seats and lane.takes_worker) or self.seats.is_served(lane.queue)

    def lacks_queue_worker(self, lane: Lane) -> bool:
        return bool(self.seats and lane.takes_worker and not self.seats.free_in(lane.queue))

    def is_denied_workers(self, lane: Lane) -> bool:
        """Whether the lane's quota or queue denies it a worker, even if the pool has one free."""
        return self.is_at_quota(lane) or (self.free_workers > 0 and self.lacks_queue_worker(lane))

    def count(self, running: Iterable[tuple[Lane, int]]) -> None:
        for lane, runs in running:
            if lane.takes_worker:
                self.busy[lane.group] += runs
            for name in lane.resources:
                self.held[name] += runs

    @property
    def free_workers(self) -> int:
        return self.workers - self.busy.total()

    def has_only_reserve_free(self, lane: Lane) -> bool:
        """Whether the workers that are free for this lane are all in the pool's last quarter."""
        if self.seats:
            free, size = self.seats.free_in(lane.queue), self.seats.size_of(lane.queue)
        else:
            free, size = self.free_workers, self.workers
        return lane.takes_worker and 0 < free <= size // 4

    def group(self, name: str) -> Group:
        return self.groups.get(name) or Group(name)

    def resource(self, name: str) -> Resource:
        return self.resources.get(name) or Resource(name)

    def is_at_quota(self, lane: Lane) -> bool:
        quota = self.group(lane.group).workers
        return lane.takes_worker and quota is not None and self.busy[lane.group] >= quota

    def booked(self, name: str) -> int:
        return sum(booking.units for booking in self.bookings if booking.resource == name)

    def units(self, name: str) -> int:
        """How many more runs could take this resource now."""
        resource = self.resource(name)
        free, bucket = resource.capacity - self.held[name] - self.booked(name), resource.bucket
        return min(free, bucket.tokens(self.now)) if bucket else free

    def shortage(self, lane: Lane) -> Shortage | None:
        for name in lane.resources:
            if self.units(name) <= 0:
                if self.held[name] + self.booked(name) < self.resource(name).capacity:
                    return Shortage(ShortageKind.RATE, name)
                return Shortage(
                    ShortageKind.BOOKING if self.booked(name) else ShortageKind.RESOURCE, name
                )
        if self.is_at_quota(lane):
            return Shortage(ShortageKind.QUOTA, lane.group)
        return Shortage(ShortageKind.QUEUE, lane.queue) if self.lacks_queue_worker(lane) else None

    def take(self, lane: Lane) -> None:
        self.count([(lane, 1)])
        if self.seats and lane.takes_worker:
            self.seats.take(lane.queue)
        for resource in map(self.resource, lane.resources):
            if bucket := resource.bucket:
                full_at = bucket.take(self.now).full_at
                self.resources[resource.name] = resource._replace(full_at=full_at)

    def next_change(self) -> int | None:
        """When an empty bucket next gets a token, or a booking ends."""
        buckets = filter(None, (resource.bucket for resource in self.resources.values()))
        tokens = (each.next_token_at(self.now) for each in buckets if not each.tokens(self.now))
        return min((*tokens, *(booking.end for booking in self.bookings)), default=None)
