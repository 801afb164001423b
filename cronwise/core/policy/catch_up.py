"""Deciding, from a cursor and the time, which slots run and which were missed.

Firing on time, a restart, waking from sleep and a step of the clock are all the same question.
"""

from itertools import pairwise
from typing import NamedTuple

from cronwise.core.jobs.spec import JobSpec
from cronwise.core.model.cause import Cause, CauseKind
from cronwise.core.model.run import SlotRange, Trigger
from cronwise.core.schedule.cron.matching import CronWalls
from cronwise.core.schedule.cron.parser import parse_cron
from cronwise.core.schedule.dst import WallSchedule
from cronwise.core.schedule.timetable import Timetable
from cronwise.core.time.durations import MINUTE
from cronwise.core.time.instants import in_zone
from cronwise.core.time.windows import window_at
from cronwise.core.time.zones import load_zone


class Decision(NamedTuple):
    to_run: list[tuple[int, Trigger]]  # Oldest first.
    missed: SlotRange | None
    cause: Cause | None  # Why they were missed.
    cursor: int
    avoided: tuple[SlotRange, ...] = ()  # Skipped for an event of the --avoid calendar.


def decide(timetable: Timetable, spec: JobSpec, cursor: int, now: int, grace: int) -> Decision:
    due = due_slots(timetable, cursor, now)
    if due is None:
        return Decision([], None, None, cursor)

    on_time = now - timetable.due(due.last) <= grace and not window_at(timetable.avoided, due.last)
    to_run = [(due.last, Trigger.SCHEDULE)] if on_time else []
    if on_time and due.slots == 1:
        return Decision(to_run, None, None, due.last)

    wanted_slots = timetable.unavoided()
    limit = {"skip": 0, "latest": 1 - len(to_run), "all": spec.catch_up_limit}[spec.catch_up]
    late = wanted_slots.newest(limit, cursor, due.last - len(to_run)) if limit else []
    window = spec.catch_up_window
    wanted = [slot for slot in late if window is None or now - timetable.due(slot) <= window]
    to_run = [(slot, Trigger.CATCH_UP) for slot in wanted] + to_run

    missed_up_to, avoided = to_run[0][0] - 1 if to_run else due.last, []
    if timetable.avoided:  # After the last missed slot, every slot runs or is avoided.
        missed_up_to = max([cursor, *wanted_slots.newest(1, cursor, missed_up_to)])
        edges = [missed_up_to, *(slot for slot, _ in to_run), due.last + 1]
        avoided = [slot_range(timetable, after, before - 1) for after, before in pairwise(edges)]
    missed = slot_range(timetable, cursor, missed_up_to)
    cause = _why_missed(spec, outside_window=len(wanted) < len(late))
    return Decision(to_run, missed, cause, due.last, tuple(filter(None, avoided)))


def why_avoided(timetable: Timetable, slot: int) -> Cause:
    window = window_at(timetable.avoided, slot)
    return Cause(CauseKind.AVOIDED, (window and window.label) or None)


def due_slots(timetable: Timetable, cursor: int, now: int) -> SlotRange | None:
    """The slots after the cursor whose time, with jitter, has come."""
    reached = slot_range(timetable, cursor, now)
    if reached is None or timetable.due(reached.last) <= now:
        return reached
    return slot_range(timetable, cursor, reached.last - 1)


def slot_range(timetable: Timetable, after: int, up_to: int) -> SlotRange | None:
    """The slots later than `after` and no later than `up_to`, or None if there are none."""
    first = timetable.after(after)
    if first is None or first > up_to:
        return None
    second = timetable.after(first)
    if second is None or second > up_to:
        return SlotRange(first, first, 1)
    (last,) = timetable.newest(1, first, up_to)
    return SlotRange(first, last, timetable.count(after, up_to))


def postponed_until(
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


def _why_missed(spec: JobSpec, outside_window: bool) -> Cause:
    if outside_window:
        return Cause(CauseKind.CATCH_UP_WINDOW, number=spec.catch_up_window)
    if spec.catch_up == "all":
        return Cause(CauseKind.CATCH_UP_LIMIT, number=spec.catch_up_limit)
    if spec.catch_up == "latest":
        return Cause(CauseKind.CATCH_UP_LATEST_ONLY)
    return Cause(CauseKind.CATCH_UP_SKIPS)
