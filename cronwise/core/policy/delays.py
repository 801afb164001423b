"""Telling afterwards whether a run that started late had really waited for a worker."""

from cronwise.core.time.durations import SECOND

# What a run's start event says that it waited for, if that was not a worker or a shortage.
START_RATE, DAEMON_LATE = "max_starts_per_second", "daemon"


class Delays:
    """What the earlier rounds of dispatch saw."""

    def __init__(self) -> None:
        self._looked_at: int | None = None
        self._full_at = -1
        self._was_rate_limited = False

    def note_round(self, now: int, is_full: bool, is_rate_limited: bool) -> None:
        self._looked_at, self._was_rate_limited = now, is_rate_limited
        self._full_at = now if is_full else self._full_at

    def other_than_workers(self, queued_at: int, now: int) -> str | None:
        if self._looked_at is None or self._full_at >= queued_at or now - queued_at <= SECOND:
            return None
        if self._looked_at < queued_at:  # It starts in the first round that saw it.
            return DAEMON_LATE
        # The slowest rate is one start a second.
        is_next_in_turn = self._was_rate_limited and now - self._looked_at <= 2 * SECOND
        return START_RATE if is_next_in_turn else None
