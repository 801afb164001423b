"""`resource book`, `resource unbook` and `resource bookings`."""

from typing import Annotated

import typer

from cronwise.cli.commands.agenda import Since
from cronwise.cli.commands.limits import ResourceName
from cronwise.cli.output import terminal
from cronwise.cli.output.tables import Cell, print_table
from cronwise.cli.parameters import Json, Zone, time_context, workspace
from cronwise.core.model.limits import Booking
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.core.text import counted
from cronwise.core.time.display import long_time, short_time
from cronwise.core.time.durations import rough_duration
from cronwise.operations.planning import bookings
from cronwise.operations.planning.bookings import Booked, booking_to_json
from cronwise.operations.planning.limits import unused_resources

_LISTED = 20


def book(
    name: ResourceName,
    length: Annotated[str, typer.Option("--for", metavar="DURATION", help="How long to book it.")],
    start: Since = "now",
    whole: Annotated[
        bool, typer.Option("--all", help="Book its whole capacity, not just one unit.")
    ] = False,
    note: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the booking is for.")
    ] = None,
    tz: Zone = None,
    as_json: Json = False,
) -> None:
    """Runs that need the resource wait until the booking ends, and the command lists them. A run
    that has already started is not stopped. If other bookings leave no capacity, the command names
    them and exits with 1.

    $ cronwise resource book db --from 'sat 22:00' --for 2h --all --note upgrade
    """
    span = read_flag("for", kinds.duration(least=1), length)
    text = None if note is None else read_flag("note", kinds.text("TEXT", 1000), note)
    with workspace() as space:
        context = time_context(space, tz)
        booked = bookings.book(
            space, name, read_flag("from", kinds.TIME, start, context), span, whole, text
        )
        for warning in unused_resources(space, [booked.booking.resource]):
            terminal.warn(warning)
    if as_json:
        held_up = [item.to_json() for item in booked.held_up]
        terminal.say_json(booking_to_json(booked.booking) | {"holds_up": held_up})
    else:
        _report(booked, context.zone, context.now)
    for run in booked.running:
        terminal.warn(f"run {run.id} of {run.job} holds it now, and keeps running.")


def _report(booked: Booked, zone: str, now: int) -> None:
    booking = booked.booking
    since = long_time(booking.start - booking.start % 1000, zone)
    length = rough_duration(booking.end - booking.start)
    terminal.say(f"Booking {booking.id}: {booking.resource} from {since} for {length}.")
    if runs := sum(item.count for item in booked.held_up):
        terminal.say(f"It holds up {counted(runs, 'run')}:")
    elif booked.left:
        terminal.say(
            f"It leaves {booked.left:,} of its capacity to the jobs. --all takes that too."
        )
    else:
        terminal.say("It holds up no run.")
    for item in booked.held_up[:_LISTED]:
        more = f", and {item.count - 1:,} more" if item.count > 1 else ""
        terminal.say(f"  {short_time(item.start, zone, now)}  {item.to_json()['job']}{more}")
    if booked.held_up[_LISTED:]:
        terminal.say("  `cronwise agenda` has the others.")


def unbook(
    booking: Annotated[str, typer.Argument(metavar="ID", help="The id of the booking.")],
    as_json: Json = False,
) -> None:
    """If the booking has begun, the runs that are waiting for the resource can start at once.

    $ cronwise resource unbook 3
    """
    with workspace() as space:
        gone = bookings.unbook(space, booking)
    if as_json:
        terminal.say_json(booking_to_json(gone))
    else:
        terminal.say(f"Removed booking {gone.id} of {gone.resource}.")


def list_bookings(
    name: Annotated[
        str | None, typer.Argument(metavar="RESOURCE", help="Only this resource.")
    ] = None,
    as_json: Json = False,
) -> None:
    """It lists the bookings that have not ended, earliest first.

    $ cronwise resource bookings db
    """
    with workspace() as space:
        now, zone = space.clock(), space.system_zone()
        found = bookings.list_bookings(space, name)
    if as_json:
        terminal.say_json([booking_to_json(each) for each in found])
    elif found:
        headings = [
            "ID",
            "RESOURCE",
            f"FROM ({zone.rpartition('/')[2]})",
            "FOR",
            "TAKES",
            "BY",
            "NOTE",
        ]
        print_table(headings, [_row(each, zone, now) for each in found], ["RESOURCE", "BY", "NOTE"])
    else:
        terminal.note("No bookings.")


def _row(booking: Booking, zone: str, now: int) -> list[Cell]:
    since, length = short_time(booking.start, zone, now), booking.end - booking.start
    texts = (since, rough_duration(length), str(booking.units), booking.by, booking.note or "")
    return [Cell(str(booking.id), "dim"), Cell(booking.resource, "bold"), *map(Cell, texts)]
