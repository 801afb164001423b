"""A job's slots: its schedule within its start and end, and the time at which each slot is due."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import groupby, islice
from typing import Protocol

from cronwise.core.time.instants import END_OF_TIME
from cronwise.core.time.windows import Window, touching, window_at
from cronwise.core.value import Value

_WALKED = 16  # Stepping over this many slots is quicker than counting them.


class Schedule(Protocol):
    def after(self, instant: int) -> int | None:
        """The first slot strictly after `instant`."""

    def count(self, after: int, up_to: int) -> int:
        """How many slots lie after `after`, up to and including `up_to`, without listing them."""

    def between(self, after: int, up_to: int) -> Iterator[int]:
        """Those slots in order. For many slots, this is much quicker than asking for each."""


class Every(Value):
    """Fixed intervals counted from `anchor`, so that run times and restarts cause no drift."""

    def __init__(self, interval: int, anchor: int) -> None:
        self.interval, self.anchor = interval, anchor

    def after(self, instant: int) -> int:
        return instant + self.interval - (instant - self.anchor) % self.interval

    def count(self, after: int, up_to: int) -> int:
        return (up_to - self.anchor) // self.interval - (after - self.anchor) // self.interval

    def between(self, after: int, up_to: int) -> Iterator[int]:
        return iter(range(self.after(after), up_to + 1, self.interval))


class Once(Value):
    def __init__(self, at: int) -> None:
        self.at = at

    def after(self, instant: int) -> int | None:
        return self.at if self.at > instant else None

    def count(self, after: int, up_to: int) -> int:
        return int(after < self.at <= up_to)

    def between(self, after: int, up_to: int) -> Iterator[int]:
        return iter([self.at] * self.count(after, up_to))


class Untimed:
    """The schedule of manual and `@reboot` jobs, which has no slots."""

    def after(self, instant: int) -> int | None:
        return None

    def count(self, after: int, up_to: int) -> int:
        return 0

    def between(self, after: int, up_to: int) -> Iterator[int]:
        return iter(())


class Timetable(Value):
    def __init__(
        self,
        schedule: Schedule,
        start: int = 0,
        until: int = END_OF_TIME - 1,
        jitter: int = 0,
        seed: int = 0,
        avoided: tuple[Window, ...] = (),
    ) -> None:
        self.schedule = schedule
        self.start = start
        self.until = until
        self.jitter = jitter
        self.seed = seed
        self.avoided = avoided  # Their slots are recorded as skipped.

    def unavoided(self) -> "Timetable":
        """This timetable without the slots that an `--avoid` calendar skips."""
        if not self.avoided:
            return self
        return Timetable(Amended(self, self.avoided), jitter=self.jitter, seed=self.seed)

    def has(self, slot: int) -> bool:
        return self.after(slot - 1) == slot

    def after(self, instant: int) -> int | None:
        slot = self.schedule.after(max(instant, self.start - 1))
        return slot if slot is not None and slot <= self.until else None

    def count(self, after: int, up_to: int) -> int:
        after, up_to = max(after, self.start - 1), min(up_to, self.until)
        return self.schedule.count(after, up_to) if after < up_to else 0

    def between(self, after: int, up_to: int) -> Iterator[int]:
        after, up_to = max(after, self.start - 1), min(up_to, self.until)
        return self.schedule.between(after, up_to) if after < up_to else iter(())

    def slots_after(self, instant: int) -> Iterator[int]:
        slot = self.after(instant)
        while slot is not None:
            yield slot
            slot = self.after(slot)

    def newest(self, limit: int, after: int, up_to: int) -> list[int]:
        """The last `limit` slots of a range, oldest first. A longer range takes no more time."""
        reach = 1024
        while up_to - reach > after and self.count(up_to - reach, up_to) < limit:
            reach *= 8
        after = max(after, up_to - reach)
        while (surplus := self.count(after, up_to) - limit) > 0:
            if surplus <= _WALKED:
                after = next(islice(self.slots_after(after), surplus - 1, None))
            else:
                most = limit + _WALKED
                after += bisect_left(
                    range(after, up_to), True, key=lambda start: self.count(start, up_to) <= most
                )
        return list(islice(self.slots_after(after), limit + surplus))

    def oldest(self, limit: int, after: int, up_to: int) -> list[int]:
        """The first `limit` slots of a range. Counting first avoids searching past its end."""
        return list(islice(self.slots_after(after), min(limit, self.count(after, up_to))))

    def due(self, slot: int) -> int:
        """The slot plus its jitter, which ends before the next slot so that runs stay in order."""
        if not self.jitter:
            return slot
        following = self.after(slot)
        most_jitter = self.jitter if following is None else min(self.jitter, following - slot)
        return slot + scramble(self.seed, slot) % most_jitter

    def due_after(self, cursor: int) -> int | None:
        slot = self.after(cursor)
        return None if slot is None else self.due(slot)


class Amended(Value):
    """A series with windows taken out, and single slots put in."""

    def __init__(
        self,
        series: Timetable,
        gone: tuple[Window, ...],
        moves: tuple[tuple[int, int], ...] = (),
        also: tuple[int, ...] = (),
    ) -> None:
        self.series = series
        self.gone = gone
        self.moves = moves  # Sorted (to, from) pairs. Each `from` is in `gone`.
        self.also = also

    def after(self, instant: int) -> int | None:
        slot = self.series.after(instant)
        while slot is not None and (window := window_at(self.gone, slot)):
            slot = self.series.after(window.end - 1)
        added = self._added(instant, END_OF_TIME if slot is None else slot)
        return min((each for source in added for each in islice(source, 1)), default=slot)

    def count(self, after: int, up_to: int) -> int:
        total = self.series.count(after, up_to)
        for start, end, _ in touching(self.gone, after + 1, up_to):
            total -= self.series.count(max(after, start - 1), min(up_to, end - 1))
        added = {slot for source in self._added(after, up_to) for slot in source}
        return total + sum(bool(window_at(self.gone, s)) or not self.series.has(s) for s in added)

    def between(self, after: int, up_to: int) -> Iterator[int]:
        return union(self._kept(after, up_to), *self._added(after, up_to))

    def _kept(self, after: int, up_to: int) -> Iterator[int]:
        for start, end, _ in touching(self.gone, after + 1, up_to):
            yield from self.series.between(after, start - 1)
            after = end - 1
        yield from self.series.between(after, up_to)

    def _added(self, after: int, up_to: int) -> tuple[Iterator[int], Iterator[int]]:
        """The moved slots and the added slots.

        A move counts only if its origin is an occurrence.
        """
        moves, also = self.moves, self.also
        moves = moves[bisect_left(moves, (after + 1,)) : bisect_left(moves, (up_to + 1,))]
        also = also[bisect_right(also, after) : bisect_right(also, up_to)]
        return (
            (to for to, origin in moves if origin in self.also or self.series.has(origin)),
            (slot for slot in also if not window_at(self.gone, slot)),
        )


def union(*sources: Iterable[int]) -> Iterator[int]:
    """The slots of sorted sources, in order and once each."""
    return (slot for slot, _ in groupby(merge(*sources)))


def scramble(seed: int, slot: int) -> int:
    """An evenly spread number that is the same in every process, unlike `hash`."""
    value = (seed << 32) + slot
    for _ in range(3):
        value = value * 0x9E3779B97F4A7C15 % 2**64
        value ^= value >> 32
    return value
