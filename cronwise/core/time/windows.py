"""Stretches of time, each from its start up to, but not including, its end."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple


class Window(NamedTuple):
    start: int
    end: int
    label: str = ""


def merged(windows: Iterable[Window]) -> tuple[Window, ...]:
    """In order, and apart. Those that are joined keep the first one's label."""
    apart: list[Window] = []
    for window in sorted(windows):
        if apart and window.start < apart[-1].end:
            apart[-1] = apart[-1]._replace(end=max(apart[-1].end, window.end))
        else:
            apart.append(window)
    return tuple(apart)


def touching(windows: Sequence[Window], first: int, last: int) -> Sequence[Window]:
    """Of merged windows."""
    begin = bisect_right(windows, first, key=itemgetter(1))
    return windows[begin : bisect_right(windows, last, key=itemgetter(0))]


def window_at(windows: Sequence[Window], instant: int) -> Window | None:
    return next(iter(touching(windows, instant, instant)), None) if windows else None


def crowded(uses: Iterable[tuple[int, int, int]], capacity: int) -> tuple[Window, ...]:
    """Where more than `capacity` are in use. Each use is a start, an end and how many it takes."""
    changes = sorted(edge for start, end, units in uses for edge in ((start, units), (end, -units)))
    found, in_use, since = [], 0, None
    for instant, change in changes:  # An end sorts before a start, so touching is no clash.
        in_use += change
        if in_use > capacity and since is None:
            since = instant
        elif in_use <= capacity and since is not None:
            found.append(Window(since, instant))
            since = None
    return tuple(found)
