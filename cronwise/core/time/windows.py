"""Periods of time, each from its start up to, but not including, its end."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple


class Window(NamedTuple):
    start: int
    end: int
    label: str = ""


def merged(windows: Iterable[Window]) -> tuple[Window, ...]:
    """Sort the windows and join those that overlap. A joined window keeps the first label."""
    disjoint: list[Window] = []
    for window in sorted(windows):
        if disjoint and window.start < disjoint[-1].end:
            disjoint[-1] = disjoint[-1]._replace(end=max(disjoint[-1].end, window.end))
        else:
            disjoint.append(window)
    return tuple(disjoint)


def touching(windows: Sequence[Window], first: int, last: int) -> Sequence[Window]:
    """The windows that overlap the range from `first` to `last`. They must be merged already."""
    begin = bisect_right(windows, first, key=itemgetter(1))
    return windows[begin : bisect_right(windows, last, key=itemgetter(0))]


def window_at(windows: Sequence[Window], instant: int) -> Window | None:
    return next(iter(touching(windows, instant, instant)), None) if windows else None


def crowded(uses: Iterable[tuple[int, int, int]], capacity: int) -> tuple[Window, ...]:
    """The periods in which use exceeds `capacity`. Each use is a start, an end and its units."""
    changes = sorted(edge for start, end, units in uses for edge in ((start, units), (end, -units)))
    found, in_use, since = [], 0, None
    for instant, change in changes:  # Ends sort first, so adjacent uses do not overlap.
        in_use += change
        if in_use > capacity and since is None:
            since = instant
        elif in_use <= capacity and since is not None:
            found.append(Window(since, instant))
            since = None
    return tuple(found)
