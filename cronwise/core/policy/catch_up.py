"""The one decision: given a cursor and the time, which slots run and which were missed.

Firing on time, a restart, waking from sleep and a step of the clock are all the same question.
"""

from itertools import pairwise
from typing import NamedTuple

from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.run import SlotRange, Trigger
from cronwise.core.schedule.cron.matching import CronWalls
from cronwise.core.schedule.cron.parser import parse_cron
from cronwise.core.schedule.dst import WallSchedule
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.text import quoted
from cronwise.core.time.durations import MINUTE, format_duration
from cronwise.core.time.instants import in_zone
from cronwise.core.time.windows import window_at
from cronwise.core.time.zones import load_zone

AVOIDED = "its --avoid calendar has"


class Decision(NamedTuple):
    to_run: list[tuple[int, Trigger]]  # Oldest first.
    missed: SlotRange | None
    reason: str  # Why they were missed.
    cursor: int
    avoided: tuple[SlotRange, ...] = ()  # Skipped for an event of the --avoid calendar.


def decide(timetable: Timetable, spec: JobSpec, cursor: int, now: int, grace: int) -> Decision:
    due = due_slots(timetable, cursor, now)
    if due is None:
        return Decision([], None, "", cursor)

    on_time = now - timetable.due(due.last) <= grace and not window_at(timetable.avoided, due.last)
    to_run = [(due.last, Trigger.SCHEDULE)] if on_time else []
    if on_time and due.slots == 1:
        return Decision(to_run, None, "", due.last)

    wanted_slots = timetable.unavoided()
    limit = {"skip": 0, "latest": 1 - len(to_run), "all": spec.catch_up_limit}[spec.catch_up]
    late = wanted_slots.newest(limit, cursor, due.last - len(to_run)) if limit else []
    window = spec.catch_up_window
    wanted = [slot for slot in late if window is None or now - timetable.due(slot) <= window]
    to_run = [(slot, Trigger.CATCH_UP) for slot in wanted] + to_run

    missed_up_to, avoided = to_run[0][0] - 1 if to_run else due.last, []
    if timetable.avoided:  # After the last that was missed, every slot either runs or is avoided.
        missed_up_to = max([cursor, *wanted_slots.newest(1, cursor, missed_up_to)])
        edges = [missed_up_to, *(slot for slot, _ in to_run), due.last + 1]
        avoided = [stretch(timetable, after, before - 1) for after, before in pairwise(edges)]
    missed, reason = (
        stretch(timetable, cursor, missed_up_to),
        _reason(spec, len(wanted) < len(late)),
    )
    return Decision(to_run, missed, reason, due.last, tuple(filter(None, avoided)))


def why_avoided(timetable: Timetable, slot: int) -> str:
    window = window_at(timetable.avoided, slot)
    return f"{AVOIDED} {quoted(window.label) if window and window.label else 'an event'}"


def due_slots(timetable: Timetable, cursor: int, now: int) -> SlotRange | None:
    """The slots after the cursor whose time, with jitter, has come."""
    reached = stretch(timetable, cursor, now)
    if reached is None or timetable.due(reached.last) <= now:
        return reached
    return stretch(timetable, cursor, reached.last - 1)


def stretch(timetable: Timetable, after: int, up_to: int) -> SlotRange | None:
    first = timetable.after(after)
    if first is None or first > up_to:
        return None
    second = timetable.after(first)
    if second is None or second > up_to:
        return SlotRange(first, first, 1)
    (last,) = timetable.newest(1, first, up_to)
    return SlotRange(first, last, timetable.count(after, up_to))


def put_off_until(
    decision: Decision, timetable: Timetable, hours: str | None, zone: str, now: int
) -> int | None:
    """Catching up waits for the end of an avoided event, and for the job's catch-up hours."""
    if all(trigger != Trigger.CATCH_UP for _, trigger in decision.to_run):
        return None
    if event := window_at(timetable.avoided, now):
        return min(event.end, now + MINUTE)  # The calendar may change.
    if hours is None:
        return None
    first, end = map(int, hours.split("-"))
    if (in_zone(now, load_zone(zone)).hour - first) % 24 < ((end - first) % 24 or 24):
        return None
    return WallSchedule(CronWalls(parse_cron(f"0 {first} * * *")), zone).after(now)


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
