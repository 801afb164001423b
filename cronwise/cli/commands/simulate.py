"""`simulate`."""

from collections import Counter
from itertools import groupby
from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.cli.output.tables import Cell, print_table
from cronwise.cli.parameters import Json, workspace
from cronwise.core.errors import BadInput
from cronwise.core.model.run import Status, Trigger
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.text import quoted
from cronwise.core.time.display import long_time, short_time
from cronwise.core.time.durations import DAY
from cronwise.operations.jobs.lookup import named_or_live_jobs
from cronwise.operations.planning.flow_simulation import simulate_jobs
from cronwise.operations.planning.simulation import WOULD_RUN, Forecast, Span

_MOST_LISTED = 100_000


def simulate(
    jobs: Annotated[
        list[str] | None, typer.Argument(metavar="JOB", help="Only these jobs.")
    ] = None,
    start: Annotated[str, typer.Option("--from", metavar="TIME", help="Default: now.")] = "now",
    end: Annotated[
        str | None,
        typer.Option("--to", metavar="TIME", help="Default: a day after --from and every --down."),
    ] = None,
    down: Annotated[
        list[str] | None,
        typer.Option(metavar="TIME..TIME", help="The machine is off or asleep. Repeatable."),
    ] = None,
    as_json: Json = False,
) -> None:
    """It uses the same catch-up rules as the daemon, and changes nothing. Every run is assumed to
    succeed instantly, so overlap, retries and the number of workers are ignored. Jobs with --after,
    and those inside a --flow job, are shown at the slots of their roots: they run, or are skipped
    because an upstream did not run.

    $ cronwise simulate --down 'fri 18:00..mon 08:00'
    $ cronwise simulate backup --from 2027-03-27 --to 2027-03-29 --json
    """
    with workspace() as space:
        now, zone = space.clock(), space.system_zone()
        chosen = named_or_live_jobs(space, jobs or [])
        context = kinds.Context(now, zone)
        first = read_flag("from", kinds.TIME, start, context)
        last = None if end is None else _read_end("to", end, first, context)
        downs = [_read_span(text, first, last, context) for text in down or []]
        last = last or max([first, *(back for _, back in downs)]) + DAY
        forecasts, problems = simulate_jobs(space, chosen, first, last, downs)
    for problem in problems:
        terminal.warn(problem)
    if as_json:
        if sum(each.slots.slots for each in forecasts if each.status == WOULD_RUN) <= _MOST_LISTED:
            forecasts = [one for each in forecasts for one in each.one_by_one()]
        forecasts.sort(key=lambda each: each.slots.first)
        terminal.say_json([each.to_json() for each in forecasts])
        return
    for label, span in (("From", (first, last)), *(("Down", each) for each in downs)):
        since, until = (long_time(each // 1000 * 1000, zone) for each in span)
        terminal.say(terminal.paint(f"{label} {since} to {until}", "dim"))
    if forecasts:
        _print(forecasts, zone, now)
    else:
        terminal.note("Nothing is due in that time.")


def _read_span(text: str, first: int, last: int | None, context: kinds.Context) -> Span:
    """`fri..mon` could mean any weekend, so take the first one within the simulated period."""
    start, dots, end = text.partition("..")
    if not dots:
        raise BadInput(f"--down: {quoted(text)} is not two times, like 'fri 18:00..mon 08:00'.")
    for base in (context, context._replace(now=first)):
        for kind in (kinds.PAST_TIME, kinds.TIME):
            began = read_flag("down", kind, start, base)
            back = _read_end("down", end, began, base)
            if back > first and (last is None or began <= last):
                return began, back
    raise BadInput(f"--down: {quoted(text)} is outside the time from --from to --to.")


def _read_end(flag: str, text: str, start: int, context: kinds.Context) -> int:
    """`mon` after `fri` is the Monday after that Friday."""
    end: int = read_flag(flag, kinds.TIME, text, context)
    if end != read_flag(flag, kinds.PAST_TIME, text, context):  # It is a time that recurs.
        end = read_flag(flag, kinds.TIME, text, context._replace(now=start))
    if end < start:
        raise BadInput(f"--{flag}: {quoted(text)} comes before the start.")
    return end


def _print(forecasts: list[Forecast], zone: str, now: int) -> None:
    def time(instant: int) -> str:
        return short_time(instant, zone, now, seconds=instant % 60_000 != 0)

    def outcome(each: Forecast) -> tuple[str, str, Cell]:
        if each.status != WOULD_RUN:
            reason = f": {each.reason}" if each.trigger == Trigger.UPSTREAM else ""
            return each.job.name, each.status, Cell(each.status + reason, "yellow")
        if each.is_caught_up:
            caught_up = Cell(f"caught up {time(each.starts_at or 0)}", "cyan")
            return each.job.name, Trigger.CATCH_UP, caught_up
        return each.job.name, each.status, Cell("runs", "green")

    rows, totals = [], Counter[str]()
    for (name, kind, what), group in groupby(forecasts, outcome):
        stretches = [each.slots for each in group]
        count = sum(each.slots for each in stretches)
        due = time(stretches[0].first) + (f" to {time(stretches[-1].last)}" if count > 1 else "")
        rows.append([Cell(name, "bold"), Cell(f"{count:,}"), Cell(due), what])
        totals[kind] += count
    print_table(["JOB", "SLOTS", f"DUE ({zone.rpartition('/')[2]})", ""], rows, shrink=["JOB"])
    words = {
        WOULD_RUN: "on time",
        Trigger.CATCH_UP: "caught up",
        Status.MISSED: "missed",
        Status.SKIPPED: "skipped",
    }
    terminal.say(", ".join(f"{totals[key]:,} {words[key]}" for key in words if totals[key]) + ".")
