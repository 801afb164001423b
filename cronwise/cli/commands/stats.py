"""`stats`."""

from typing import Any

from cronwise.cli.output import terminal
from cronwise.cli.output.tables import Cell, print_fields, print_table
from cronwise.cli.parameters import Json, OptionalJob, workspace
from cronwise.cli.periods import Since, Until, given_period
from cronwise.core.time.durations import rough_duration
from cronwise.operations.insight.statistics import statistics


def stats(
    job: OptionalJob = None, since: Since = None, until: Until = None, as_json: Json = False
) -> None:
    """The figures come from the newest 100,000 rows of the history, and every attempt counts.
    Lateness leaves out runs that were caught up. Memory is that of a run's largest process, and is
    never shown as less than the runner's own, which is about 12 MB.

    $ cronwise stats
    $ cronwise stats backup --since 7d --json
    """
    with workspace() as space:
        found = statistics(space, job, given_period(space, since, until))
    if as_json:
        terminal.say_json(found)
        return
    if not found["statuses"]:
        terminal.note("No runs in that period." if since or until else "No runs yet.")
        return
    counts = [
        f"{count:,} {status.replace('_', ' ')}" for status, count in found["statuses"].items()
    ]
    memory = found["peak_memory"]
    fields = {
        "runs": ", ".join(counts),
        "success": _rate(found),
        "retries": found["retries"] and f"{found['retries']:,}",
        "duration": _percentiles(found["duration"]),
        "recent": terminal.paint(_sparkline(found["recent_durations"]), "cyan"),
        "lateness": _percentiles(found["lateness"]),
        "cpu time": _percentiles(found["cpu_time"]),
        "memory": memory and f"{memory / 1000**2:,.0f} MB at its peak",
    }
    print_fields([(label, text) for label, text in fields.items() if text])
    for key in ("slowest", "most_failing"):
        if ranked := found.get(key):
            terminal.say()
            title = key.upper().replace("_", " ")
            headings = [title, "MEDIAN", "LONGEST", "FAILED", "SUCCESS", "RECENT"]
            print_table(headings, [_row(each) for each in ranked], shrink=[title])


def _row(job: dict[str, Any]) -> list[Cell]:
    lengths = [_length(job["duration"][key]) if job["duration"] else "" for key in ("p50", "max")]
    return [
        Cell(job["job"], "bold"),
        *map(Cell, lengths),
        Cell(f"{job['failures']:,}", "red" if job["failures"] else "dim"),
        Cell(_rate(job)),
        Cell(_sparkline(job["recent_durations"][-15:]), "cyan"),
    ]


def _rate(found: dict[str, Any]) -> str:
    """Rounded down, so that only a clean record shows as 100%."""
    rate = found["success_rate"]
    return "" if rate is None else f"{int(rate * 1000 + 1e-9) / 10:g}%"


def _length(seconds: float) -> str:
    return rough_duration(round(seconds * 1000))


def _percentiles(percentiles: dict[str, float] | None) -> str:
    return ", ".join(f"{name} {_length(seconds)}" for name, seconds in (percentiles or {}).items())


def _sparkline(values: list[float]) -> str:
    bars, top = "▁▂▃▄▅▆▇█" if terminal.has_unicode() else "_.-~=+*#", max(values, default=0) or 1
    return "".join(bars[round(value / top * (len(bars) - 1))] for value in values)
