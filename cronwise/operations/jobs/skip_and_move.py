"""Skipping or moving one occurrence, and undoing that. The exceptions are options of the job."""

import re
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.jobs.job import Job, State
from cronwise.core.jobs.occurrences import in_words, not_an_occurrence, slot_meant, unamended
from cronwise.core.jobs.timetables import skipped_window, split_move
from cronwise.core.options.calendar_kinds import MOST_EXCEPTIONS, read_day_or_time
from cronwise.core.options.kinds import TIME, Context
from cronwise.core.schedule.timetable import Once, Timetable
from cronwise.core.text import quoted
from cronwise.core.time.durations import DAY
from cronwise.core.time.instants import format_instant, in_zone, parse_instant
from cronwise.core.time.windows import Window
from cronwise.core.time.zones import instant_to_wall, load_zone, wall_to_instant
from cronwise.engine.workspace import Workspace
from cronwise.operations.jobs.define import define_job, note_hand_edit
from cronwise.operations.jobs.editor import Editor
from cronwise.operations.jobs.lifecycle import refuse_if_cancelled

_KEPT_FOR = 400 * DAY  # For `why` and backfills.


class Amendment(NamedTuple):
    job: Job
    slots: Window  # One slot, or a day.
    target: int | None = None


def skip_occurrence(space: Workspace, reference: str, text: str | None) -> Amendment:
    """Skip the occurrence or day that `text` names, or else the next occurrence."""
    with space.change() as now:
        job = _timed_job(space, reference)
        moves, item = _moves(job), _read(job, text, now) if text else None
        if item and "T" not in item:
            window = skipped_window(item, job.zone)
            if not job.timetable().count(max(now, job.cursor, window.start - 1), window.end - 1):
                raise not_an_occurrence(job, job.timetable(), window, now)
        else:
            slot = _coming_slot(job, item, now)
            window, item = Window(slot, slot + 1), format_instant(slot)
        undone = [origin for origin, target in moves.items() if window.start <= target < window.end]
        skips = {*job.spec.skip, *map(format_instant, undone)}
        skips |= {item} if "T" not in item or unamended(job).has(window.start) else set()
        _amend(space, job, skips, {o: t for o, t in moves.items() if o not in undone}, now)
    return Amendment(job, window)


def move_occurrence(space: Workspace, reference: str, text: str, to: str) -> Amendment:
    with space.change() as now:
        job = _timed_job(space, reference)
        slot, moves = _coming_slot(job, _read(job, text, now), now), _moves(job)
        target = _read_target(job, to, slot, now)
        if target <= max(now, job.cursor):
            raise BadInput(f"--to: {in_words(job, target)} is in the past.")
        if job.timetable().has(target):
            raise BadInput(
                f"job {quoted(job.name)} has a run at {in_words(job, target)} already.",
                "Give another time, or use `cronwise skip`.",
            )
        origin = next((origin for origin, each in moves.items() if each == slot), slot)
        moves = {o: t for o, t in (moves | {origin: target}).items() if o != t}
        _amend(space, job, set(job.spec.skip), moves, now)
    return Amendment(job, Window(slot, slot + 1), target)


def undo_exception(space: Workspace, reference: str, text: str | None) -> Amendment:
    """Undo the skip or move at this time or on this day, or the next one if there is no `text`.

    A move can be named by its old or its new time.
    """
    with space.change() as now:
        job = _timed_job(space, reference)
        coming = [each for each in _changes(job) if max(at.end for at in each.times) > now + 1]
        chosen = coming[:1]
        if text:
            asked = _read(job, text, now)
            chosen = [c for c in coming if any(_is_meant(job, asked, at) for at in c.times)]
        if not chosen:
            listed = ", ".join(in_words(job, each.times[0].start) for each in coming[:3])
            raise BadInput(
                f"job {quoted(job.name)} has nothing skipped or moved "
                + ("at that time." if listed else "that is still to come."),
                listed and f"You can undo {listed}.",
            )
        if any(at.end <= now + 1 for each in chosen for at in each.times):
            raise BadInput(
                "one of its two times has passed, so it cannot be undone.", "Move it again instead."
            )
        undone = {each.item for each in chosen}
        moves = dict(split_move(item) for item in job.spec.move if item not in undone)
        _amend(space, job, set(job.spec.skip) - undone, moves, now)
    return Amendment(job, chosen[0].times[0])


class _Change(NamedTuple):
    times: list[Window]  # What is skipped, or what is moved and where to.
    item: str  # The item as it is stored in the job's option.


def _changes(job: Job) -> list[_Change]:
    skips = [_Change([skipped_window(item, job.zone)], item) for item in job.spec.skip]
    moves = [_Change([Window(t, t + 1) for t in split_move(item)], item) for item in job.spec.move]
    return sorted(skips + moves)


def _is_meant(job: Job, asked: str, window: Window) -> bool:
    if "T" in asked and slot_meant(Timetable(Once(window.start)), parse_instant(asked)):
        return True
    other = skipped_window(asked, job.zone)
    return other.start < window.end and window.start < other.end


def _timed_job(space: Workspace, reference: str) -> Job:
    job = space.job(reference)
    refuse_if_cancelled(job)
    job.timetable()
    if not job.spec.timed:
        raise BadInput(f"job {quoted(job.name)} has no times of its own to skip or move.")
    return job


def _read(job: Job, text: str, now: int) -> str:
    return read_day_or_time(text, Context(now, job.zone))


def _read_target(job: Job, text: str, slot: int, now: int) -> int:
    """A day alone keeps the time, and a time alone keeps the day."""
    if re.fullmatch(r"(?i)\s*(\d\d?([:.]\d\d){0,2}\s*([ap]\.?m\.?)?|noon)\s*", text):
        text = f"{in_zone(slot, load_zone(job.zone)).date()} {text}"
    if "T" in (item := _read(job, text, now)):
        return parse_instant(item)
    midnight: int = TIME.read(item, Context(now, "UTC"))
    return wall_to_instant(midnight + instant_to_wall(slot, job.zone) % DAY, job.zone)


def _coming_slot(job: Job, item: str | None, now: int) -> int:
    timetable, moves = job.timetable(), _moves(job)
    processed_up_to = max(job.cursor, now - timetable.jitter)
    if item is None:
        slot = timetable.unavoided().after(max(processed_up_to, job.paused_until or 0))
        if slot is None:
            raise BadInput(f"job {quoted(job.name)} has no run to come.")
        return slot
    window = skipped_window(item, job.zone)
    if "T" in item:
        slot = slot_meant(timetable, window.start) or moves.get(
            slot_meant(unamended(job), window.start) or 0
        )
    else:
        slots = timetable.newest(2, max(processed_up_to, window.start - 1), window.end - 1)
        if len(slots) > 1:
            raise BadInput(
                f"job {quoted(job.name)} has several runs on that day.", "Give the time too."
            )
        slot = next(iter(slots), None)
    if slot is None:
        raise not_an_occurrence(job, timetable, window, now)
    if slot <= processed_up_to:
        raise BadInput(f"{in_words(job, slot)} has passed.", "Only a coming run can be changed.")
    return slot


def _moves(job: Job) -> dict[int, int]:
    return dict(map(split_move, job.spec.move))


def _amend(space: Workspace, job: Job, skips: set[str], moves: dict[int, int], now: int) -> None:
    oldest = min(now - _KEPT_FOR, job.cursor)
    skip = sorted(each for each in skips if skipped_window(each, job.zone).end > oldest)
    move = sorted(
        "=".join(map(format_instant, pair)) for pair in moves.items() if max(pair) > oldest
    )
    if max(len(skip), len(move)) > MOST_EXCEPTIONS:
        raise BadInput(f"a job takes at most {MOST_EXCEPTIONS:,} skips, and as many moves.")
    note_hand_edit(job)
    spec = job.spec.but(skip=skip, move=move)
    define_job(Editor(space), job, spec, now, revive=job.state == State.DONE)
