"""The runs that a daemon has claimed ahead, which wait here for a worker to become free.

None has an intent in the journal until it starts, so all can be queued again after a crash.
"""

from collections import deque

from cronwise.runner.orders import Start


class AheadQueue:
    def __init__(self) -> None:
        self._orders: deque[Start] = deque()
        self._low_water = 0
        self._handed_back: set[tuple[int, int]] = set()

    def add(self, order: Start) -> None:
        self._orders.append(order)
        self._low_water = len(self._orders) // 3

    @property
    def has_plenty(self) -> bool:
        """Whether the daemon can be left to sleep, which it then does for a moment at most."""
        return len(self._orders) > self._low_water

    @property
    def expires_at(self) -> float | None:
        return self._orders[0].ahead.start_by if self._orders and self._orders[0].ahead else None

    def take(self, busy: int, clock: float) -> tuple[list[Start], list[tuple[int, int]]]:
        """The orders to start, and the runs to hand back, each with the time of its claim.

        If one is too late, so are those behind it, or they would overtake it.
        """
        starts: list[Start] = []
        while self._orders and (terms := self._orders[0].ahead):
            # A claim that the journal calls handed back must never start, even after a clock step.
            is_known = (self._orders[0].run, terms.claimed_at) in self._handed_back
            if is_known or clock > terms.start_by:
                return starts, self._hand_back()
            if busy + len(starts) >= terms.workers:
                break
            starts.append(self._orders.popleft())
        return starts, []

    def _hand_back(self) -> list[tuple[int, int]]:
        claims = [(each.run, each.ahead.claimed_at) for each in self._orders if each.ahead]
        self._handed_back.update(claims)
        self.clear()
        return claims

    def clear(self) -> None:
        self._orders.clear()
