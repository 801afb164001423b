"""Work that can wait for a quiet moment, so that it delays no job."""

import time
from collections.abc import Iterator

from cronwise.background.retention import prune
from cronwise.core.time.durations import rough_duration
from cronwise.core.time.instants import format_instant
from cronwise.core.time.zones import forget_zone_rules
from cronwise.engine.workspace import Workspace
from cronwise.host.spare_room import hold_spare_room

# Seconds.
_BETWEEN_SWEEPS = 1.0
_BETWEEN_AGE_SWEEPS = 3600.0
_LONGEST_DELAY = 5.0
_NOTICEABLE_GAP = 2.0


class Maintenance:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._age_sweep_at = 0.0
        self._sweep: Iterator[None] | None = None
        self._grew = False  # Since the sweep began.
        self._readings = _read_clocks()
        self._gaps: list[tuple[int, str, str, int]] = []  # Each with when it began.
        self.due_at = time.monotonic()

    def history_grew(self) -> None:
        self._grew = True
        self.due_at = min(self.due_at, time.monotonic() + _BETWEEN_SWEEPS)

    def note_recovery(self, trouble: str | None, since: int) -> None:
        """Trouble cannot be stored while it lasts, but it may explain late runs afterwards."""
        now = self._space.clock()
        if trouble and now - since > _NOTICEABLE_GAP * 1000:
            self._gaps.append((now, "daemon.was_held_up", trouble, since))

    def are_due(self, quiet: bool) -> bool:
        """On a daemon that is never quiet, they are done anyway, in the end."""
        return time.monotonic() >= self.due_at + (0 if quiet else _LONGEST_DELAY)

    def put_off(self) -> None:
        self.due_at = time.monotonic() + _BETWEEN_SWEEPS

    def run(self, quiet: bool) -> None:
        """Take one small step."""
        self._record_gaps()
        started = time.monotonic()
        if not self.are_due(quiet):
            return
        if quiet:
            self.due_at = started  # As long as quiet moments come, it needs no others.
        # Not kept while it works, so that after an error the next call starts afresh.
        sweep, self._sweep = self._sweep or self._start_sweep(started), None
        for _ in sweep:
            self._sweep = sweep
            break

    def _start_sweep(self, started: float) -> Iterator[None]:
        by_age, self._grew = started >= self._age_sweep_at, False
        yield from prune(self._space, by_age)
        if by_age:
            self._age_sweep_at = started + _BETWEEN_AGE_SWEEPS
            forget_zone_rules()  # A daemon outlasts updates of tzdata.
        hold_spare_room(self._space.home)
        self.due_at = self._age_sweep_at
        if self._grew:
            self.history_grew()

    def _record_gaps(self) -> None:
        """Scheduling needs no warning of these. They are kept to explain late and missed runs."""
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
                    began = format_instant(max(0, since))
                    self._space.store.events.add(at, kind, reason=reason, since=began)
            self._gaps.clear()


def _read_clocks() -> tuple[float, float, float]:
    return time.time(), time.clock_gettime(time.CLOCK_BOOTTIME), time.monotonic()


def _rough(seconds: float) -> str:
    return rough_duration(round(seconds * 1000))
