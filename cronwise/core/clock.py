"""Telling a wrong clock from the passing of time, so that a wrong one does no lasting harm.

A jump forward looks like downtime, and is treated as such, but it is remembered. A step back
of up to three hours is waited out. A larger one is a correction, as it is to cron.
"""

from enum import Enum, auto
from typing import NamedTuple

from cronwise.core.durations import DAY, HOUR

BIG_JUMP = 3 * HOUR
_JUMPS_KEPT = 100


class Shift(Enum):
    CAME_BACK = auto()  # It had jumped ahead: what was written off since has yet to happen.
    FELL_BACK = auto()  # It went back to a time that it never jumped from.
    RECOVERED = auto()  # It had fallen back, and has now returned.


class Correction(NamedTuple):
    shift: Shift
    anchor: int  # No cursor may stay ahead of this.


class ClockHistory(NamedTuple):
    seen: int  # The latest reading since the last correction.
    jumps: tuple[tuple[int, int], ...] = ()  # From and to, oldest first.
    corrections: int = 0

    @property
    def origin(self) -> str:
        """The origin of scheduled runs. After a correction, slots may rightly come again."""
        return f"schedule.{self.corrections}" if self.corrections else "schedule"

    def observe(self, now: int) -> tuple["ClockHistory", Correction | None]:
        if abs(now - self.seen) <= BIG_JUMP:
            return self._replace(seen=max(now, self.seen)), None
        jumps = (*self.jumps, (self.seen, now))[-_JUMPS_KEPT:]
        if now > self.seen:
            for index, (left, landed) in enumerate(self.jumps):
                if landed < left and self.seen < left < now + BIG_JUMP:
                    # Time has passed since `left` too, and `now` may itself be wrong.
                    jumps = (*self.jumps[:index], (left, max(left, now)))
                    history = ClockHistory(max(left, now), jumps, self.corrections)
                    return history, Correction(Shift.RECOVERED, now + BIG_JUMP)
            return ClockHistory(now, jumps, self.corrections), None
        # Newest first, because an older jump may also have ended just after `now`.
        for index, (left, landed) in reversed(list(enumerate(self.jumps))):
            if left - BIG_JUMP < now < landed - BIG_JUMP:
                history = ClockHistory(max(left, now), self.jumps[:index], self.corrections + 1)
                return history, Correction(Shift.CAME_BACK, max(left, now))
        return ClockHistory(now, jumps, self.corrections + 1), Correction(Shift.FELL_BACK, now)

    def trusted_time(self, now: int) -> int:
        """The time to prune by: a jump forward counts only once it has held for a day."""
        return min([now, *(left for left, landed in self.jumps if left < landed > now - DAY)])
