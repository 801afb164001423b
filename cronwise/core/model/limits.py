"""What jobs share: resources with a capacity and a rate, and groups with a quota and a weight."""

from math import ceil
from typing import NamedTuple

from cronwise.core.time.windows import crowded, touching

DEFAULT_GROUP = "default"


class Rate(NamedTuple):
    starts: int
    period: int


class Bucket(NamedTuple):
    """A token bucket. All that it must remember is when it will be full again."""

    size: int
    interval: float  # Between two new tokens.
    full_at: float = 0

    def tokens(self, now: int) -> int:
        return max(0, self.size - ceil(self._time_until_full(now) / self.interval - 0.01))

    def next_token_at(self, now: int) -> int:
        return now + ceil(self._time_until_full(now) - (self.size - 1) * self.interval)

    def take(self, now: int) -> "Bucket":
        return self._replace(full_at=now + self._time_until_full(now) + self.interval)

    def _time_until_full(self, now: int) -> float:
        """The time until it is full. A clock that went back further than that fills it."""
        time = self.full_at - now
        return time if 0 < time <= 2 * self.size * self.interval else 0


class Resource(NamedTuple):
    name: str
    capacity: int = 1
    rate: Rate | None = None
    full_at: float = 0

    @property
    def bucket(self) -> Bucket | None:
        rate = self.rate
        return rate and Bucket(rate.starts, rate.period / rate.starts, self.full_at)


class Booking(NamedTuple):
    id: int
    resource: str
    start: int
    end: int
    units: int
    by: str
    note: str | None


def overbooked(bookings: list[Booking], capacity: int) -> list[Booking]:
    """The bookings of one resource that together exceed its capacity."""
    windows = crowded(((each.start, each.end, each.units) for each in bookings), capacity)
    return [each for each in bookings if touching(windows, each.start, each.end - 1)]


class Group(NamedTuple):
    name: str
    workers: int | None = None
    weight: float = 1.0
