"""How many runs to claim ahead, so that one commit serves many starts in a burst."""

from collections import deque

# Milliseconds.
START_WITHIN = 50  # A run that is claimed ahead is handed back if it has not started by then.
_WORK_AHEAD = 36  # Less than that, so that few are.
_WINDOW = 100
_MOST_AHEAD = 64


class Pace:
    """The rate at which runs have lately been ending."""

    def __init__(self) -> None:
        self._ends: deque[int] = deque()

    def note_ends(self, count: int, now: int) -> None:
        self._ends.extend([now] * count)
        while self._ends and not now - _WINDOW < self._ends[0] <= now:
            self._ends.popleft()

    def runs_ahead(self, workers: int) -> int:
        """None until runs have proved short, by turning the whole pool over."""
        ended = len(self._ends)
        return min(_MOST_AHEAD, ended * _WORK_AHEAD // _WINDOW) if ended > workers else 0
