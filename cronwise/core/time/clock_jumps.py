"""Telling a wrong clock from time that has really passed, so that it does no lasting harm.

A jump forward looks like downtime and is treated as such, but it is remembered. After a step back
of up to three hours, the scheduler waits for the clock to catch up. A larger step back is a
correction, as it is for cron.
"""

from enum import Enum, auto
from typing import NamedTuple

from cronwise.core.time.durations import DAY, HOUR

BIG_JUMP = 3 * HOUR
_JUMPS_KEPT = 100


class Shift(Enum):
    CAME_BACK = auto()  # 2027, 2098, 2027: the slots recorded as missed are in the future again.
    FELL_BACK = auto()  # 2027, 1970: it went back to a time that it never jumped from.
    RECOVERED = auto()  # 2027, 1970, 2027: cursors return to where they stood.


class Correction(NamedTuple):
    shift: Shift
    anchor: int  # No cursor may stay ahead of this.


class Jump(NamedTuple):
    left: int
    landed: int

    @property
    def forward(self) -> bool:
        return self.landed > self.left

    def leapt_over(self, instant: int) -> bool:
        """Whether the jump passed this instant, allowing for a step back of up to BIG_JUMP."""
        return self.left < instant + BIG_JUMP < self.landed


class ClockHistory(NamedTuple):
    seen: int  # The latest reading since the last correction.
    jumps: tuple[Jump, ...] = ()  # Oldest first.
    corrections: int = 0

    def observe(self, now: int) -> tuple["ClockHistory", Correction | None]:
        if abs(now - self.seen) <= BIG_JUMP:
            return self._replace(seen=max(now, self.seen)), None
        return self._jump_forward(now) if now > self.seen else self._jump_back(now)

    def _jump_forward(self, now: int) -> tuple["ClockHistory", Correction | None]:
        for index, earlier in enumerate(self.jumps):
            if not earlier.forward and self.seen < earlier.left < now + BIG_JUMP:
                # Treat it as one jump forward from the time before the step back.
                seen = max(earlier.left, now)
                jumps = (*self.jumps[:index], Jump(earlier.left, seen))
                correction = Correction(Shift.RECOVERED, now + BIG_JUMP)
                return ClockHistory(seen, jumps, self.corrections), correction
        return ClockHistory(now, self._with_jump_to(now), self.corrections), None

    def _jump_back(self, now: int) -> tuple["ClockHistory", Correction]:
        for index, earlier in reversed(list(enumerate(self.jumps))):
            if earlier.leapt_over(now):
                anchor = max(earlier.left, now)
                history = ClockHistory(anchor, self.jumps[:index], self.corrections + 1)
                return history, Correction(Shift.CAME_BACK, anchor)
        history = ClockHistory(now, self._with_jump_to(now), self.corrections + 1)
        return history, Correction(Shift.FELL_BACK, now)

    def _with_jump_to(self, now: int) -> tuple[Jump, ...]:
        return (*self.jumps, Jump(self.seen, now))[-_JUMPS_KEPT:]

    def trusted_time(self, now: int) -> int:
        """The time to prune by. A jump forward counts only after it has lasted for a day."""
        trusted, leapt = now, 0
        for jump in reversed(self.jumps):
            if jump.forward and now - jump.landed - leapt < DAY:
                trusted = min(trusted, jump.left)
            if jump.landed - jump.left >= DAY:  # Such a jump does not confirm an earlier one.
                leapt += jump.landed - jump.left
        return trusted


def cursor_from_now(cursor: int, now: int) -> int:
    """Keep a cursor that is slightly ahead, so that no slot repeats after the clock steps back."""
    return cursor if now < cursor <= now + BIG_JUMP else now
