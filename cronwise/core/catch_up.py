"""The one decision: given a cursor and the time, which slots run and which were missed.

Firing on time, a restart, waking from sleep and a step of the clock are all the same question.
"""

from typing import NamedTuple

from cronwise.core.cron import Cron
from cronwise.core.cron_syntax import parse_cron
from cronwise.core.durations import format_duration
from cronwise.core.instants import in_zone
from cronwise.core.run import Stretch, Trigger
from cronwise.core.spec import JobSpec
from cronwise.core.timetable import Timetable
from cronwise.core.zones import load_zone


class Decision(NamedTuple):
    to_run: list[tuple[int, Trigger]]  # Oldest first.
    missed: Stretch | None
    reason: str  # Why they were missed.
    cursor: int


def decide(timetable: Timetable, spec: JobSpec, cursor: int, now: int, grace: int) -> Decision:
    due = due_slots(timetable, cursor, now)
    if due is None:
        return Decision([], None, "", cursor)

    on_time = now - timetable.due(due.last) <= grace
    to_run = [(due.last, Trigger.SCHEDULE)] if on_time else []
    if on_time and due.slots == 1:
        return Decision(to_run, None, "", due.last)

    limit = {"skip": 0, "latest": 1 - len(to_run), "all": spec.catch_up_limit}[spec.catch_up]
    late = timetable.newest(limit, cursor, due.last - len(to_run)) if limit else []
    window = spec.catch_up_window
    wanted = [slot for slot in late if window is None or now - timetable.due(slot) <= window]
    to_run = [(slot, Trigger.CATCH_UP) for slot in wanted] + to_run

    missed = stretch(timetable, cursor, to_run[0][0] - 1 if to_run else due.last)
    return Decision(to_run, missed, _reason(spec, len(wanted) < len(late)), due.last)


def due_slots(timetable: Timetable, cursor: int, now: int) -> Stretch | None:
    """The slots after the cursor whose time, with jitter, has come."""
    reached = stretch(timetable, cursor, now)
    if reached is None or timetable.due(reached.last) <= now:
        return reached
    return stretch(timetable, cursor, reached.last - 1)


def stretch(timetable: Timetable, after: int, up_to: int) -> Stretch | None:
    first = timetable.after(after)
    if first is None or first > up_to:
        return None
    second = timetable.after(first)
    if second is None or second > up_to:
        return Stretch(first, first, 1)
    (last,) = timetable.newest(1, first, up_to)
    return Stretch(first, last, timetable.count(after, up_to))


def wait_for_hours(decision: Decision, hours: str | None, zone: str, now: int) -> int | None:
    """When the job's catch-up hours next begin, if this decision has to wait for them."""
    if hours is None or all(trigger != Trigger.CATCH_UP for _, trigger in decision.to_run):
        return None
    first, end = map(int, hours.split("-"))
    if (in_zone(now, load_zone(zone)).hour - first) % 24 < ((end - first) % 24 or 24):
        return None
    return Cron(parse_cron(f"0 {first} * * *"), zone).after(now)


def _reason(spec: JobSpec, outside_window: bool) -> str:
    if outside_window:
        return (
            f"late by more than the catch-up window of {format_duration(spec.catch_up_window or 0)}"
        )
    if spec.catch_up == "all":
        return f"late, and past the catch-up limit of {spec.catch_up_limit}"
    if spec.catch_up == "latest":
        return "late, and only the latest slot is caught up"
    return "late, and the catch-up policy is skip"
