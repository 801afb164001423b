"""A job's options as the text of a form's fields, and back."""

from collections.abc import Callable, Mapping
from typing import Any

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import OPTIONS, SCHEDULE_KEYS, JobSpec
from cronwise.core.model.events import TIME_OPTIONS
from cronwise.core.options.option import BadOption, Option
from cronwise.core.text import printable
from cronwise.core.time.date_format import with_offsets
from cronwise.web.common.rendering import visible

# Each kind of schedule, with its label and an example.
SCHEDULES = {
    "every": ("Every", "weekday at 9"),
    "cron": ("Cron", "0 2 * * *"),
    "at": ("Once, at", "tomorrow 9am"),
    "in": ("Once, in", "2h"),
    "rrule": ("Recurrence rule", "FREQ=WEEKLY;BYDAY=TU"),
    "on_calendar": ("systemd calendar", "Mon..Fri 09:00; Sat 11:00"),
    "after": ("After other jobs", "extract, check:failure"),
    "manual": ("Only when asked", ""),
}
_ON_TOP = (*SCHEDULE_KEYS, "command", "tz", "description")


def sections() -> dict[str, list[Option]]:
    found: dict[str, list[Option]] = {}
    for option in OPTIONS.values():
        if option.name not in _ON_TOP:
            found.setdefault(option.section, []).append(option)
    return found


def _items(option: Option, value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}={text}" for key, text in value.items()]
    return [_in_viewers_zone(option, item) for item in option.kind.to_text(value)]


def _in_viewers_zone(option: Option, text: str) -> str:
    return with_offsets(text) if option.name in TIME_OPTIONS else text


def as_typed(option: Option, value: Any) -> str:
    if option.repeatable:
        return "\n".join(map(printable, _items(option, value)))
    if option.kind.stored_as is bool:
        return "on" if value else ""
    if value is None:
        return ""
    return visible(_in_viewers_zone(option, str(option.kind.to_text(value))))


def fields_of(spec: JobSpec) -> dict[str, str]:
    """An option that is at its default has an empty field."""
    stored = spec.stored() | {"tz": spec.tz}
    fields = {key: as_typed(OPTIONS[key], stored[key]) if key in stored else "" for key in OPTIONS}
    kind = next((key for key in SCHEDULE_KEYS if fields.get(key)), "every")
    value = "" if kind == "manual" else fields[kind].replace("\n", ", ")
    return {k: v for k, v in fields.items() if k not in SCHEDULE_KEYS} | {
        "kind": kind,
        "schedule": value,
    }


def changes_to(spec: JobSpec, fields: Mapping[str, str]) -> dict[str, object]:
    """Only edited fields are read, so a value that a field cannot show exactly is preserved."""
    before, values = fields_of(spec), dict[str, object]()
    for key in before.keys() & OPTIONS.keys():
        if (text := fields.get(key, "")) != before[key]:
            values[key] = _value(OPTIONS[key], text, getattr(spec, key))
    kind, schedule = fields.get("kind", ""), fields.get("schedule", "").strip()
    if kind in SCHEDULES and (kind, schedule) != (before["kind"], before["schedule"]):
        values[kind] = kind == "manual" or schedule
        if not values[kind]:
            raise BadInput(f"a job needs a schedule, such as `{SCHEDULES[kind][1]}`.")
    return dict(sorted(values.items()))


def _value(option: Option, text: str, old: Any) -> object:
    if option.repeatable:
        originals = {printable(item): item for item in _items(option, old)}
        lines = [line for line in text.split("\n") if line.strip()]
        edited = "".join(line for line in lines if line not in originals)
        _refuse_escapes(option, "".join(originals.values()), edited, printable)
        return [originals.get(line, line.strip()) for line in lines]
    if option.kind.stored_as is bool:
        return bool(text)
    _refuse_escapes(option, str(old), text, visible)
    return text if option.name == "stdin" else text.strip()


def _refuse_escapes(option: Option, old: str, new: str, show: Callable[[str], str]) -> None:
    """Refuse an edit that would store an escaped character as a literal backslash and letters."""
    for character in set(old):
        if character != (shown := show(character)) and shown in new:
            problem = f"a form can show `{shown}`, but cannot save it."
            raise BadOption(option.name, problem, "Use `cronwise edit` for this change.")
