"""Booking a resource, which keeps jobs from using it for a period."""

from typing import Any, NamedTuple

from cronwise.core.errors import BadInput, CronwiseError
from cronwise.core.model.limits import Booking, Resource, overbooked
from cronwise.core.model.run import Run, Status
from cronwise.core.names import check_name
from cronwise.core.text import listed, quoted
from cronwise.core.time.display import long_time
from cronwise.core.time.instants import END_OF_TIME, format_instant
from cronwise.core.time.windows import crowded
from cronwise.engine.workspace import Workspace
from cronwise.operations.planning.agenda import expected_runs
from cronwise.operations.planning.clashes import Item
from cronwise.operations.planning.forecast import expectations

_NAMED = 3


class Booked(NamedTuple):
    booking: Booking
    held_up: list[Item]
    running: list[Run]  # They hold the resource now, and are not stopped.
    left: int  # The capacity that remains for jobs.


def book(
    space: Workspace, name: str, start: int, length: int, whole: bool, note: str | None
) -> Booked:
    store, name = space.store, check_name(name, "resource")
    with space.change() as now:
        end = start + length
        if not now < end < END_OF_TIME:
            raise BadInput("the booking would be over already, or end past the year 9998.")
        capacity = (store.limits.resources([name]).get(name) or Resource(name)).capacity
        booking = Booking(0, name, start, end, capacity if whole else 1, space.actor, note)
        others = store.bookings.during(start, end, name)
        if clashing := overbooked([booking, *others], capacity):
            named = [_describe(space, each) for each in clashing if each.id][:_NAMED]
            raise CronwiseError(f"the resource {quoted(name)} is taken then, by {listed(named)}.")
        booking = store.bookings.add(booking)
        store.events.add(
            now, "resource.booked", name=name, by=space.actor, reason=_describe(space, booking)
        )
    return _effects(space, booking, [booking, *others], capacity)


def _effects(space: Workspace, booking: Booking, during: list[Booking], capacity: int) -> Booked:
    name, now = booking.resource, space.clock()
    expected = [e for e in expectations(space.store, now)[0] if name in e.step.job.spec.resource]
    held_up = []
    for start, end, _ in crowded(((b.start, b.end, b.units) for b in during), capacity - 1):
        start, end = max(start, booking.start, now), min(end, booking.end)
        held_up += expected_runs(expected, start, end) if start < end else []
    running = space.store.history.newest(None, Status.RUNNING) if booking.start <= now else []
    holders = [run for run in running if name in run.lane.resources]
    held_up.sort(key=lambda item: item.start)
    return Booked(booking, held_up, holders, capacity - booking.units)


def list_bookings(space: Workspace, resource: str | None) -> list[Booking]:
    """The bookings that have not ended, earliest first."""
    name = resource and check_name(resource, "resource")
    return space.store.bookings.during(space.clock(), END_OF_TIME, name)


def unbook(space: Workspace, reference: str) -> Booking:
    with space.change() as now:
        is_id = reference.isdecimal() and len(reference) < 18
        if not is_id or (booking := space.store.bookings.get(int(reference))) is None:
            raise BadInput(
                f"no booking {quoted(reference)}.", "`cronwise resource bookings` has the ids."
            )
        space.store.bookings.delete(booking.id)
        reason = _describe(space, booking)
        space.store.events.add(
            now, "resource.unbooked", name=booking.resource, by=space.actor, reason=reason
        )
    return booking


def _describe(space: Workspace, booking: Booking) -> str:
    start, end = (
        long_time(at - at % 1000, space.system_zone()) for at in (booking.start, booking.end)
    )
    note = f", {quoted(booking.note)}" if booking.note else ""
    return f"booking {booking.id} ({booking.by}, {start} to {end}{note})"


def booking_to_json(booking: Booking) -> dict[str, Any]:
    times = {"start": format_instant(booking.start), "end": format_instant(booking.end)}
    return booking._asdict() | times
