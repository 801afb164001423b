"""Showing times and run statuses with marks and colours."""

from collections.abc import Sequence

from cronwise.cli.output import terminal
from cronwise.cli.output.tables import Cell
from cronwise.core.model.run import RunSummary, Status
from cronwise.core.time.display import long_time, relative
from cronwise.core.time.durations import SECOND

# Each status has a Unicode mark, an ASCII mark and a colour.
_STATUS_STYLES: dict[str, tuple[str, str, str]] = {
    Status.QUEUED: (".", ".", "dim"),
    Status.RUNNING: (">", ">", "cyan"),
    Status.SUCCEEDED: ("✓", "+", "green"),
    Status.FAILED: ("✗", "x", "red"),
    Status.TIMED_OUT: ("T", "T", "red"),
    Status.LOST: ("?", "?", "red"),
    Status.CANCELLED: ("c", "c", "yellow"),
    Status.SKIPPED: ("-", "-", "yellow"),
    Status.MISSED: ("!", "!", "yellow"),
    "unfinished": ("~", "~", "yellow"),  # Only a flow can be.
}


def time_list(instants: list[int], zone: str, now: int) -> list[str]:
    # Show fractions of a second only if two times would otherwise look the same.
    distinct = len({instant // SECOND for instant in instants}) == len(instants)
    times = [long_time(each - each % SECOND * distinct, zone) for each in instants]
    width = max(map(len, times), default=0)
    return [
        f"{time.ljust(width)}  {terminal.paint(relative(instant, now), 'dim')}"
        for time, instant in zip(times, instants, strict=True)
    ]


def strip(newest_first: Sequence[RunSummary]) -> Cell:
    """A mark for each run, the oldest on the left."""
    marks = [_STATUS_STYLES[run.status] for run in reversed(newest_first)]
    which = 0 if terminal.has_unicode() else 1
    return Cell("".join(each[which] for each in marks), [each[2] for each in marks])


def mark(status: str) -> Cell:
    unicode, plain, colour = _STATUS_STYLES[status]
    return Cell(unicode if terminal.has_unicode() else plain, colour)


def status_word(status: str) -> Cell:
    return Cell(status.replace("_", " "), _STATUS_STYLES[status][2])
