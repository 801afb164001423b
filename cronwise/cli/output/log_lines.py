"""Showing lines of output with their time, job and run."""

import json
import sys
from collections import deque
from collections.abc import Iterable, Iterator

from cronwise.core.text import to_bytes
from cronwise.core.time.instants import format_instant, in_zone
from cronwise.core.time.zones import load_zone
from cronwise.operations.runs.log_lines import Lines

_NO_TIME = "-".ljust(len("2027-01-04 09:00:00"))


def labelled(lines: Lines, zone: str | None, with_run: bool) -> bytes:
    """With a zone, each line begins with its time."""
    label = f"{lines.run.job}[{lines.run.id}]: " if with_run else ""
    if zone and lines.at is None:
        label = f"{_NO_TIME} {label}"
    elif zone and lines.at is not None:
        label = f"{in_zone(lines.at, load_zone(zone)):%Y-%m-%d %H:%M:%S} {label}"
    start = to_bytes(label)
    return start + lines.text[:-1].replace(b"\n", b"\n" + start) + b"\n"


def last_of(found: Iterable[Lines], count: int | None) -> Iterator[Lines]:
    """Only the last `count` lines, or all of them for None."""
    if count is None:
        yield from found
        return
    kept: deque[tuple[Lines, int]] = deque()
    excess = -count
    for lines in found:
        kept.append((lines, lines.text.count(b"\n")))
        excess += kept[-1][1]
        while kept and kept[0][1] <= excess:
            excess -= kept.popleft()[1]
    for lines, _ in kept:
        yield lines._replace(text=lines.text.split(b"\n", max(0, excess))[-1])
        excess = 0


def lines_to_json(found: Iterable[Lines]) -> Iterator[dict[str, object]]:
    for run, at, text in found:
        time = None if at is None else format_instant(at - at % 1000)
        for line in text[:-1].decode(errors="replace").split("\n"):
            yield {"job": run.job, "run": run.id, "time": time, "line": line}


def print_json_array(items: Iterable[object]) -> None:
    """One item at a time, since there may be more than fit in memory."""
    sys.stdout.write("[")
    for number, item in enumerate(items):
        sys.stdout.write(f"{',' if number else ''}\n{json.dumps(item)}")
    sys.stdout.write("]\n")
