"""Keeping the calendars of `--avoid` fresh. The loop only hands the work to a runner."""

import json
import os
from contextlib import suppress
from functools import partial

from cronwise.core.audience import flag
from cronwise.core.errors import BadInput
from cronwise.core.model.task import TaskKind
from cronwise.core.options.calendar_kinds import shown_source
from cronwise.core.text import printable
from cronwise.core.time.durations import MINUTE
from cronwise.core.time.instants import format_instant
from cronwise.engine.orders import module_task_order
from cronwise.engine.workspace import Workspace
from cronwise.host.mounts import shared_mounts
from cronwise.runner.orders import Start
from cronwise.store.calendars import Calendar

_MAX_CONCURRENT_POLLS = 2
_FETCHER = "cronwise.calendars.fetch"
_TIMEOUT = MINUTE
_RETRY_DELAY = MINUTE
_FILE_ANSWERS_WITHIN = 5.0  # Seconds.


def next_poll(space: Workspace) -> int | None:
    calendars = space.store.calendars.in_use()
    if sum(each.due_at is None for each in calendars) >= _MAX_CONCURRENT_POLLS:
        return None
    return min(
        (at for at in (_due_at(space, each) for each in calendars) if at is not None), default=None
    )


def _due_at(space: Workspace, calendar: Calendar) -> int | None:
    """A changed file is due at once, except in a cluster, where each daemon sees its own file."""
    has_changed = (
        calendar.due_at
        and space.deployment.is_local
        and _stamp(space, calendar.source) != calendar.file_stamp
    )
    return 0 if has_changed else calendar.due_at


def _stamp(space: Workspace, source: str) -> str | None:
    """None for a file that is missing, or that only a task may look at because it could block."""
    with suppress(OSError):
        status = os.stat(source) if _is_watched(space, source) else None
        return status and f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
    return None


def _is_watched(space: Workspace, source: str) -> bool:
    return "://" not in source and shared_mounts(space.home.data).is_safe(os.fsencode(source))


def poll_due(space: Workspace, runner: str, now: int) -> list[Start]:
    """Call in a transaction."""
    store, calendars, orders = space.store, space.store.calendars.in_use(), []
    due = [each for each in calendars if (at := _due_at(space, each)) is not None and at <= now]
    for calendar in due[
        : max(0, _MAX_CONCURRENT_POLLS - sum(each.due_at is None for each in calendars))
    ]:
        store.calendars.save(
            calendar._replace(due_at=None, file_stamp=_stamp(space, calendar.source))
        )
        task_id = store.tasks.add(runner, TaskKind.POLL, calendar.id)
        message = [calendar.source, calendar.zone, *_paths(space, calendar.id)]
        key = f"calendar-{calendar.id}"
        orders.append(module_task_order(space, task_id, _FETCHER, message, key, _TIMEOUT))
    return orders


def _paths(space: Workspace, calendar_id: int) -> tuple[str, str]:
    """The paths of the calendar's last good copy and of its poll result."""
    base = os.path.join(space.home.calendars, str(calendar_id))
    return f"{base}.copy", f"{base}.result"


def poll_ended(space: Workspace, calendar_id: int, error: str | None, now: int) -> None:
    windows = None
    try:
        if error is None:
            with open(_paths(space, calendar_id)[1]) as result:
                windows, error = json.load(result)
    except (OSError, ValueError):
        error = "the result of reading it is gone"
    if calendar := space.store.calendars.get(calendar_id):
        _record(space, calendar, windows, error, now)


def _record(
    space: Workspace, calendar: Calendar, windows: str | None, error: str | None, now: int
) -> None:
    store, pause = space.store, space.config.poll_calendars
    if error != calendar.error:
        kind = "calendar.failed" if error else "calendar.recovered"
        store.events.add(now, kind, name=shown_source(calendar.source), reason=error)
    # A file whose changes we cannot watch is read as often as one that has failed.
    is_settled = windows and ("://" in calendar.source or _is_watched(space, calendar.source))
    due_at = now + (pause if is_settled else min(pause, _RETRY_DELAY))
    read_at = now if windows else calendar.read_at
    store.calendars.save(calendar._replace(due_at=due_at, read_at=read_at, error=error))
    store.calendars.save_windows(calendar.id, windows)
    store.reminders.wake_for_calendar(calendar.id)


def read_now(space: Workspace, calendar_ids: set[int | None]) -> list[str]:
    """Read these calendars now, so that a command's output is current. Returns warnings."""
    warnings = []
    for calendar in filter(None, map(space.store.calendars.get, calendar_ids - {None})):
        stamp, copy = _stamp(space, calendar.source), _paths(space, calendar.id)[0]
        windows, error = _read_here(space, calendar.source, calendar.zone, copy)
        with space.change() as now:
            if current := space.store.calendars.get(calendar.id):
                _record(space, current._replace(file_stamp=stamp), windows, error, now)
        if error:
            read_at = space.clock() if windows else calendar.read_at
            warnings.append(describe_trouble(calendar._replace(error=error, read_at=read_at)))
    return warnings


def _read_here(
    space: Workspace, source: str, zone: str, copy: str
) -> tuple[str | None, str | None]:
    """In a command rather than a task, but still with a time limit."""
    from cronwise.calendars.fetch import read_calendar
    from cronwise.host.probe import NoAnswer, probe

    read = partial(read_calendar, source, zone, copy, space.clock())
    if "://" in source or _is_watched(space, source):
        return read()
    try:
        # Only a first look is limited, since parsing a large calendar rightly takes long.
        probe(partial(os.path.isfile, source), _FILE_ANSWERS_WITHIN)
    except NoAnswer:
        return None, "the mount that it is on does not answer"
    return read()


def describe_trouble(calendar: Calendar) -> str:
    words = f"the calendar {printable(shown_source(calendar.source))}: {calendar.error}."
    if calendar.read_at is None:
        return f"{words} Nothing is avoided until it can be read."
    return f"{words} The copy of {format_instant(calendar.read_at)[:16]}Z is used."


def refuse_bad_file(space: Workspace, source: str, zone: str) -> None:
    """Reject a calendar file that cannot be read.

    URLs are not checked, as they may just be down.
    """
    if "://" not in source:
        windows, error = _read_here(space, source, zone, "")
        if not windows:
            raise BadInput(f"{flag('avoid')}: {printable(source)}: {error}.")


def forget_unused(space: Workspace) -> None:
    """Call in a transaction."""
    for calendar in space.store.calendars.unused():
        space.store.calendars.delete(calendar.id)
        for path in _paths(space, calendar.id):
            with suppress(OSError):
                os.unlink(path)
