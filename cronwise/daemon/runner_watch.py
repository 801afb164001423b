"""Noticing that a runner has stopped reading its orders, even while there is nothing to run."""

import time

from cronwise.runner.link import RunnerLink

# Seconds. An idle daemon's passes are five apart, so a stuck runner shows within 13.
_PING_INTERVAL = 1.0
_PATIENCE = 7.0


class RunnerWatch:
    def __init__(self) -> None:
        self._runner, self._read = "", 0
        self._pinged_at = float("-inf")
        self._waiting_since: float | None = None
        self.silent_runners = 0  # How many in a row have yet to read anything, or never did.

    def is_stuck(self, link: RunnerLink) -> bool:
        """Call it in every pass."""
        clock, read = time.monotonic(), link.bytes_read()
        if link.name != self._runner:
            self._runner, self._read, self._waiting_since = link.name, 0, None
            self.silent_runners += 1
        if read > self._read:
            self._read, self._waiting_since, self.silent_runners = read, None, 0
        if read == link.bytes_sent and (not read or clock >= self._pinged_at + _PING_INTERVAL):
            link.ping()
            self._pinged_at = clock
        if read < link.bytes_sent and self._waiting_since is None:
            self._waiting_since = clock
        return self._waiting_since is not None and clock - self._waiting_since >= _PATIENCE

    def time_to_wait(self) -> float:
        """At first this is longer than the loop ever waits, so a prompt answer costs no pass."""
        if self._waiting_since is None:
            return float("inf")
        return max(_PING_INTERVAL, self._waiting_since + _PATIENCE - time.monotonic())
