"""Pruning history and recording gaps in the daemon's service, without delaying any job."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext

from cronwise.background.retention import is_falling_behind, prune
from cronwise.core.time.durations import rough_duration
from cronwise.core.time.instants import format_instant, parse_instant
from cronwise.daemon.loop import LONGEST_WAIT
from cronwise.engine.workspace import Workspace
from cronwise.host.spare_room import hold_spare_room

_HELD_UP = "daemon.was_held_up"

# Seconds.
_PRUNE_INTERVAL = 1.0
_PRUNE_BY_AGE_INTERVAL = 3600.0
_LONGEST_DELAY = 5.0
_NOTICEABLE_GAP = 2.0
_LONGEST_BETWEEN_PASSES = LONGEST_WAIT + _NOTICEABLE_GAP

# Keeps the daemons of a cluster from pruning at once. It yields whether it was acquired.
TryLock = Callable[[], AbstractContextManager[bool]]


class Maintenance:
    def __init__(self, space: Workspace, try_lock: TryLock = lambda: nullcontext(True)) -> None:
        self._space, self._try_lock = space, try_lock
        self._pruned_by_age_at = float("-inf")
        self._pruning: Iterator[None] | None = None
        self._grew = False  # Whether history has grown since this round of pruning began.
        self._readings = _read_clocks()
        self._gaps: list[tuple[int, str, str, int]] = []  # End, event kind, reason and start.
        self._passed_at: float | None = None
        self.due_at = time.monotonic()

    def history_grew(self) -> None:
        self._grew = True
        self.due_at = min(self.due_at, time.monotonic() + _PRUNE_INTERVAL)

    def note_pass(self, in_outage: bool) -> None:
        """A frozen daemon can only tell afterwards, from the time since its last pass."""
        clock = time.monotonic()
        gap, self._passed_at = clock - (self._passed_at or clock), clock
        if gap > _LONGEST_BETWEEN_PASSES and not in_outage:
            now, reason = self._space.clock(), "it was frozen or overloaded"
            self._gaps.append((now, _HELD_UP, reason, now - round(gap * 1000)))

    def note_recovery(self, outage: str | None, since: int) -> None:
        """An outage cannot be stored while it lasts, but it may explain late runs afterwards."""
        now = self._space.clock()
        if outage and now - since > _NOTICEABLE_GAP * 1000:
            self._gaps.append((now, _HELD_UP, outage, since))

    @property
    def is_overdue(self) -> bool:
        """Whether pruning has stopped waiting for the daemon to be quiet."""
        return time.monotonic() >= self.due_at + _LONGEST_DELAY

    def run(self, quiet: bool) -> None:
        """Take one small step. A daemon that is never quiet takes it after a delay."""
        self._record_gaps()
        if not (self.is_overdue or (quiet and time.monotonic() >= self.due_at)):
            return
        with self._try_lock() as acquired:
            if acquired:
                self._prune_one_batch(quiet)
            else:
                self.due_at = time.monotonic() + _PRUNE_INTERVAL

    def _prune_one_batch(self, quiet: bool) -> None:
        started = time.monotonic()
        if quiet and not is_falling_behind(self._space):
            self.due_at = started  # Restarts the delay, so the next step also waits for quiet.
        # The iterator is put back only after a success, so an error starts a new round.
        pruning, self._pruning = self._pruning or self._start_pruning(started), None
        for _ in pruning:
            self._pruning = pruning
            break

    def _start_pruning(self, started: float) -> Iterator[None]:
        space = self._space
        by_age, self._grew = started >= self._prune_by_age_at(), False
        yield from prune(space, by_age)
        if by_age:
            self._pruned_by_age_at = started
            space.store.free_space.convert_if_idle(space.clock())
        hold_spare_room(space.home)
        self.due_at = self._prune_by_age_at()
        if self._grew:
            self.history_grew()

    def _prune_by_age_at(self) -> float:
        interval = min(_PRUNE_BY_AGE_INTERVAL, self._space.config.keep_done / 1000)
        return self._pruned_by_age_at + interval

    def _record_gaps(self) -> None:
        """Store suspends, clock steps and outages. They only explain late and missed runs."""
        before, self._readings = self._readings, _read_clocks()
        wall, with_sleep, awake = (
            new - old for old, new in zip(before, self._readings, strict=True)
        )
        asleep, step = with_sleep - awake, wall - with_sleep
        now = self._space.clock()
        if asleep > _NOTICEABLE_GAP:
            reason = f"it was asleep for {_rough(asleep)}"
            self._gaps.append((now, "machine.woke", reason, now - round(asleep * 1000)))
        if abs(step) > _NOTICEABLE_GAP:
            reason = f"{'forward' if step > 0 else 'back'} by {_rough(abs(step))}"
            self._gaps.append((now, "clock.stepped", reason, now - round(step * 1000)))
        if self._gaps:
            with self._space.store.transaction():
                for at, kind, reason, since in self._gaps:
                    if not (kind == _HELD_UP and self._is_on_record(since, at)):
                        began = format_instant(max(0, since))
                        self._space.store.events.add(at, kind, reason=reason, since=began)
            self._gaps.clear()

    def _is_on_record(self, since: int, until: int) -> bool:
        """Every daemon of a cluster sees the same outage, and they see its end at much one time."""
        if self._space.deployment.is_local:
            return False
        middle = (since + until) // 2
        recorded = self._space.store.events.of_kinds([_HELD_UP], middle, 1)
        return any(parse_instant(event.detail["since"]) <= middle for event in recorded)


def _read_clocks() -> tuple[float, float, float]:
    return time.time(), time.clock_gettime(time.CLOCK_BOOTTIME), time.monotonic()


def _rough(seconds: float) -> str:
    return rough_duration(round(seconds * 1000))
