"""`agenda` and `free`."""

from collections import defaultdict
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.cli.output.tables import Cell, table_lines
from cronwise.cli.parameters import Json, Zone, time_context, workspace
from cronwise.core.errors import BadInput
from cronwise.core.model.limits import Booking
from cronwise.core.options import kinds
from cronwise.core.options.flow_kinds import RESOURCES
from cronwise.core.options.option import read_flag
from cronwise.core.text import counted, listed
from cronwise.core.time.display import long_time
from cronwise.core.time.durations import DAY, MINUTE, rough_duration
from cronwise.core.time.instants import END_OF_TIME, format_instant, in_zone
from cronwise.core.time.names import short_day
from cronwise.core.time.zones import load_zone
from cronwise.operations.insight import phrases
from cronwise.operations.planning.agenda import MOST_DAYS, days_ahead
from cronwise.operations.planning.agenda import agenda as coming_items
from cronwise.operations.planning.clashes import POOL, Item
from cronwise.operations.planning.free_time import first_free
from cronwise.operations.planning.limits import unused_resources

Since = Annotated[str, typer.Option("--from", metavar="TIME", help="Default: now.")]

_WEEK = 7
_MOST_JOBS_PER_CELL = 3


def agenda(
    jobs: Annotated[
        list[str] | None, typer.Argument(metavar="JOB", help="Only these jobs.")
    ] = None,
    start: Since = "now",
    days: Annotated[str, typer.Option(metavar="N", help="How many days. Default: 7.")] = "7",
    week: Annotated[bool, typer.Option("--week", help="Show a grid of days and hours.")] = False,
    tz: Zone = None,
    as_json: Json = False,
) -> None:
    """Each run is shown with its expected duration, which is the job's --duration or else the
    median of its recent successful runs. Runs clash when they would need more of a resource, or
    more workers, than are available. The steps of one flow at one slot do not clash with each
    other. A job with more than 24 runs a day is shown as one line.

    $ cronwise agenda
    $ cronwise agenda --week --from mon
    """
    count = read_flag("days", kinds.number(1, MOST_DAYS), days)
    with workspace() as space:
        context = time_context(space, tz)
        first, zone = read_flag("from", kinds.TIME, start, context), context.zone
        end = days_ahead(first, count, zone, from_midnight=week)
        coming = coming_items(space, first, end, space.jobs(jobs) if jobs else None)
    items = [item for item in coming.items if not (jobs and isinstance(item.what, Booking))]
    if as_json:
        terminal.say_json([item.to_json() for item in items])
    elif items:
        single = [item for item in items if item.count == 1]
        lines = (
            _grids(single, _local(first, zone).date(), count, zone) if week else _list(single, zone)
        )
        lines += _frequent_jobs([item for item in items if item.count > 1], zone, context.now)
        terminal.say("\n".join(lines).strip("\n"))
    else:
        terminal.note(f"Nothing is due in {counted(count, 'day')}.")
    for problem in coming.problems:
        terminal.warn(problem)


def _local(instant: int, zone: str) -> datetime:
    return in_zone(instant, load_zone(zone))


def _name(item: Item) -> str:
    return (
        f"[{item.what.resource} booked]" if isinstance(item.what, Booking) else item.what.job.name
    )


def _duration(item: Item) -> str:
    length = item.end - item.start if isinstance(item.what, Booking) else item.what.length
    return rough_duration(length) if length else "?"


def _note(item: Item) -> Cell:
    what = item.what
    booking = f"booking {what.id}, {what.note or what.by}" if isinstance(what, Booking) else ""
    if item.clashes:
        names = ["the pool" if name == POOL else name for name in item.clashes]
        return Cell(f"! clashes on {listed(names)}{booking and f', {booking}'}", "red")
    return Cell(booking or ", ".join(item.resources), "dim")


def _list(items: list[Item], zone: str) -> list[str]:
    rows, shown = [], None
    precision = "seconds" if any(each.start % MINUTE >= 1000 for each in items) else "minutes"
    for item in items:
        local = _local(item.start, zone)
        day, shown = "" if local.date() == shown else short_day(local.date()), local.date()
        time = Cell(local.time().isoformat(precision))
        rows.append(
            [Cell(day, "bold"), time, Cell(_name(item)), Cell(_duration(item)), _note(item)]
        )
    headings = ["DAY", zone.rpartition("/")[2].upper(), "JOB", "TAKES", "NOTE"]
    return table_lines(headings, rows, shrink=["JOB", "NOTE"]) if rows else []


def _grids(items: list[Item], first: date, count: int, zone: str) -> list[str]:
    """One grid for each week, with a row for each hour in which something starts."""
    cells: dict[tuple[date, int], list[Item]] = defaultdict(list)
    for item in items:
        local = _local(item.start, zone)
        cells[max(first, local.date()), local.hour * (local.date() >= first)].append(item)
    lines = []
    for offset in range(0, count, _WEEK):
        days = [first + timedelta(each) for each in range(offset, min(count, offset + _WEEK))]
        rows = []
        for hour in range(24):
            columns = [_cell(cells.get((day, hour), [])) for day in days]
            for line in range(max(map(len, columns))):
                texts = (column[line] if line < len(column) else Cell("") for column in columns)
                rows.append([Cell("" if line else f"{hour:02}:00", "dim"), *texts])
        headings = [short_day(day).rpartition(" ")[0] for day in days]
        lines += ["", terminal.paint(f"From {short_day(days[0])} ({zone})", "bold")]
        lines += table_lines(["", *headings], rows, shrink=headings)
    if any(item.clashes for item in items):
        lines += [
            "",
            terminal.paint(
                "! marks a clash on a resource or the pool. Omit --week for details.", "dim"
            ),
        ]
    return lines


def _cell(items: list[Item]) -> list[Cell]:
    def cell(text: str, some: list[Item]) -> Cell:
        return Cell(f"!{text}", "red") if any(each.clashes for each in some) else Cell(text)

    by_name = [(name, list(each)) for name, each in groupby(sorted(items, key=_name), _name)]
    if len(by_name) > _MOST_JOBS_PER_CELL:
        return [cell(counted(len(items), "run"), items)]
    by_name.sort(key=lambda pair: pair[1][0].start)
    return [cell(f"{len(each)}x {name}" if each[1:] else name, each) for name, each in by_name]


def _frequent_jobs(items: list[Item], zone: str, now: int) -> list[str]:
    rows = [
        [
            Cell(_name(item)),
            Cell(f"{item.count:,}"),
            Cell(_duration(item)),
            Cell(phrases.schedule_in_brief(item.what.job, zone, now), "dim"),
        ]
        for item in items
        if not isinstance(item.what, Booking)
    ]
    headings = ["FREQUENT", "RUNS", "TAKES", "SCHEDULE"]
    return ["", *table_lines(headings, rows, shrink=["FREQUENT", "SCHEDULE"])] if rows else []


def free(
    length: Annotated[
        str, typer.Option("--for", metavar="DURATION", help="The length of time that you need.")
    ],
    resource: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RESOURCE", help="A resource that must be free. Repeatable. Default: all."
        ),
    ] = None,
    start: Since = "now",
    tz: Zone = None,
    as_json: Json = False,
) -> None:
    """It finds the first period within a year that has no expected run and no booking on any of the
    given resources, or on the whole machine if you give none. A run of unknown duration counts as
    one minute. It exits with 1 if there is no such period.

    $ cronwise free --for 2h --resource db
    $ cronwise free --for 30m --from 'sat 00:00'
    """
    span = read_flag("for", kinds.duration(least=1), length)
    names = read_flag("resource", RESOURCES, resource) if resource else []
    with workspace() as space:
        context = time_context(space, tz)
        first = read_flag("from", kinds.TIME, start, context)
        if first + span > END_OF_TIME - 800 * DAY:
            raise BadInput("that is too near the year 9998, which is the last one supported.")
        for warning in unused_resources(space, names):
            terminal.warn(warning)
        found, problems = first_free(space, span, names, first)
    if as_json:
        terminal.say_json({"start": format_instant(found.start), "end": format_instant(found.end)})
    else:
        since, until = (long_time(at + -at % 1000, context.zone) for at in found[:2])
        terminal.say(f"Free from {since} to {until}.")
    for problem in problems:
        terminal.warn(problem)
