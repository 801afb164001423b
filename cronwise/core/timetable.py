"""A job's slots: its schedule, cut to its bounds, and when each slot falls due."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from cronwise.core.instants import END_OF_TIME


class Schedule(Protocol):
    def after(self, instant: int) -> int | None:
        """The first slot strictly after `instant`."""

    def count(self, after: int, up_to: int) -> int:
        """How many slots lie after `after`, up to and including `up_to`, without listing them."""


@dataclass(frozen=True, slots=True)
class Every:
    """A fixed grid through `anchor`, so that neither run times nor restarts make it drift."""

    interval: int
    anchor: int

    def after(self, instant: int) -> int | None:
        return instant + self.interval - (instant - self.anchor) % self.interval

    def count(self, after: int, up_to: int) -> int:
        return (up_to - self.anchor) // self.interval - (after - self.anchor) // self.interval


@dataclass(frozen=True, slots=True)
class Once:
    at: int

    def after(self, instant: int) -> int | None:
        return self.at if self.at > instant else None

    def count(self, after: int, up_to: int) -> int:
        return int(after < self.at <= up_to)


class Untimed:
    """Manual and `@reboot` jobs: no reading of the clock starts them."""

    def after(self, instant: int) -> int | None:
        return None

    def count(self, after: int, up_to: int) -> int:
        return 0


@dataclass(frozen=True, slots=True)
class Timetable:
    schedule: Schedule
    start: int = 0
    until: int = END_OF_TIME - 1
    jitter: int = 0
    seed: int = 0

    def after(self, instant: int) -> int | None:
        slot = self.schedule.after(max(instant, self.start - 1))
        return slot if slot is not None and slot <= self.until else None

    def count(self, after: int, up_to: int) -> int:
        after, up_to = max(after, self.start - 1), min(up_to, self.until)
        return self.schedule.count(after, up_to) if after < up_to else 0

    def slots_after(self, instant: int) -> Iterator[int]:
        slot = self.after(instant)
        while slot is not None:
            yield slot
            slot = self.after(slot)

    def newest(self, limit: int, after: int, up_to: int) -> list[int]:
        """The last `limit` slots of a stretch, oldest first, at a cost that ignores its length."""
        if self.count(after, up_to) > limit:
            after += bisect_left(
                range(after, up_to), True, key=lambda start: self.count(start, up_to) <= limit
            )
        slots = []
        for slot in self.slots_after(after):
            if slot > up_to:
                break
            slots.append(slot)
        return slots

    def due(self, slot: int) -> int:
        """The slot plus its jitter, which stops short of the next slot so that order holds."""
        if not self.jitter:
            return slot
        following = self.after(slot)
        room = self.jitter if following is None else min(self.jitter, following - slot)
        return slot + scramble(self.seed, slot) % room

    def due_after(self, cursor: int) -> int | None:
        slot = self.after(cursor)
        return None if slot is None else self.due(slot)


def scramble(seed: int, slot: int) -> int:
    """An evenly spread number that is the same in every process, unlike `hash`."""
    value = (seed << 32) + slot
    for _ in range(3):
        value = value * 0x9E3779B97F4A7C15 % 2**64
        value ^= value >> 32
    return value
