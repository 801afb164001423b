"""The options that say when a timer's job runs."""

from typing import Any

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import OPTIONS
from cronwise.core.options.kinds import NO_CONTEXT
from cronwise.core.schedule.cron.parser import REBOOT
from cronwise.core.schedule.on_calendar.as_cron import as_cron
from cronwise.core.schedule.on_calendar.matching import SEPARATOR, calendar_schedule
from cronwise.core.schedule.on_calendar.parser import Event, parse_event
from cronwise.core.time.durations import format_duration
from cronwise.formats.parsed import Note
from cronwise.formats.systemd.manager import Manager
from cronwise.formats.systemd.specifiers import expand_specifiers
from cronwise.formats.systemd.unit import Setting, Unit
from cronwise.formats.systemd.values import boolean, time_span

_AFTER_BOOT = ("OnBootSec", "OnStartupSec", "OnActiveSec")
_REPEATING = ("OnUnitActiveSec", "OnUnitInactiveSec")

Options = dict[str, Any]


def read_option(key: str, value: object) -> Options:
    """Check a value as if a user had given it."""
    return {key: OPTIONS[key].read(value, NO_CONTEXT)}


def read_schedule(timer: Unit, manager: Manager, now: int) -> tuple[Options, int]:
    """The options, and how long a job that runs at boot waits before its command."""
    triggers = timer.every("OnCalendar", *_AFTER_BOOT, *_REPEATING)
    calendars = [each for each in triggers if each.key == "OnCalendar"]
    at_boot, repeating = (_spans(timer, triggers, keys) for keys in (_AFTER_BOOT, _REPEATING))
    options, wait, persistent = Options(), 0, timer.last("Persistent")
    if calendars:
        options = _on_calendar(timer, manager, calendars, now) | {"catch_up": "skip"}
        if persistent:
            with timer.reading(persistent):
                options["catch_up"] = "latest" if boolean(persistent.value) else "skip"
        for _, setting in repeating:
            problem = "cannot be combined with OnCalendar=, since a job has one kind of schedule."
            timer.refuse(setting, f"{problem} In a copy of the timer, keep one of them.")
    elif repeating:
        options = _interval(timer, repeating)
    elif at_boot:
        options, (wait, setting) = {"cron": REBOOT}, at_boot.pop(0)
        then = f", and first sleeps for {format_duration(wait)}" if wait else ""
        timer.warn(setting, f"becomes @reboot: it starts with the daemon at each later boot{then}.")
    elif not triggers:
        message = "it has no OnCalendar=, OnBootSec= or the like in [Timer], so it never runs."
        timer.parsed.errors.append(Note(None, message, timer.path))
    for _, setting in at_boot:
        timer.warn(setting, "is left out: the job has no run of its own that long after a boot.")
    if delay := timer.last("RandomizedDelaySec"):
        with timer.reading(delay):
            if (jitter := time_span(delay.value)) and options.get("cron") == REBOOT:
                timer.warn(delay, "is left out, since a job that runs at boot has no jitter.")
            elif jitter:
                options |= read_option("jitter", f"{jitter}ms")
    return options, wait


def _spans(
    timer: Unit, triggers: list[Setting], keys: tuple[str, ...]
) -> list[tuple[int, Setting]]:
    """Shortest first."""
    spans = []
    for setting in (each for each in triggers if each.key in keys):
        with timer.reading(setting):
            spans.append((time_span(setting.value), setting))
    return sorted(spans)


def _interval(timer: Unit, repeating: list[tuple[int, Setting]]) -> Options:
    (length, setting), *longer = repeating
    for _, other in longer:
        timer.warn(other, f"is left out in favour of the shorter interval on line {setting.line}.")
    edge = "start" if setting.key == "OnUnitActiveSec" else "end"
    with timer.reading(setting):
        options = read_option("every", f"{length}ms")
        timer.warn(
            setting,
            f"becomes a fixed interval of {format_duration(length)}, counted from the import "
            f"and not from the {edge} of the last run.",
        )
        return options
    return {}


def _on_calendar(timer: Unit, manager: Manager, settings: list[Setting], now: int) -> Options:
    """Cron is preferred, since it can be described in words and exported to a crontab."""
    events: dict[Event, str] = {}
    for setting in settings:
        with timer.reading(setting):
            text = expand_specifiers(setting.value, timer, manager)
            events.setdefault(parse_event(text), text)
    if not events:
        return {}
    with timer.reading(settings[-1]):
        options = read_option("on_calendar", SEPARATOR.join(events.values()))
        if calendar_schedule(options["on_calendar"], "UTC").after(now) is None:
            raise BadInput("no coming date matches it, so the timer never runs again.")
        first, *others = events
        if len(events) == 1 and (cron := as_cron(first)):
            options = {"cron": cron}
        is_one_zone = first.zone and all(other.zone == first.zone for other in others)
        return options | ({"tz": first.zone} if is_one_zone else {})
    return {}
