"""Applying the options that a user gave to a job's definition, and checking the result."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from cronwise.core.audience import flag
from cronwise.core.errors import BadInput
from cronwise.core.jobs.in_words import pointing_to_every, with_words_translated
from cronwise.core.jobs.spec import (
    DEFAULTS,
    IMPLIED_BY_AFTER,
    INPUTS,
    NO_SCHEDULE,
    OPTIONS,
    SCHEDULE_KEYS,
    JobSpec,
)
from cronwise.core.options.kinds import Context
from cronwise.core.options.option import BadOption
from cronwise.core.text import listed
from cronwise.core.time.zones import LOCAL, instant_to_wall


def apply_options(
    base: JobSpec, given: Mapping[str, object], context: Context, complete: bool = True
) -> JobSpec:
    """Apply `given` to `base`.

    A schedule replaces the old one, while variables and tags are added.
    """
    schedules = [key for key in SCHEDULE_KEYS if key in given and given[key] is not False]
    if "every" in schedules and "at" in schedules:
        schedules.remove("at")  # It is the time of day.
    if len(schedules) > 1:
        flags = listed([flag(key) for key in schedules])
        raise BadInput(f"{flags} are different schedules.", "Give just one.")
    given = with_words_translated(given)
    changes: dict[str, Any] = dict(NO_SCHEDULE) if schedules and base.has_schedule else {}
    if schedules and bool(base.after) != ("after" in given):
        for key, implied in IMPLIED_BY_AFTER.items():
            old, new = (implied, DEFAULTS[key]) if base.after else (DEFAULTS[key], implied)
            changes |= {key: new} if getattr(base, key) == old else {}
    if "command" in given or "flow" in given:
        changes |= {"command": "", "flow": None}
    if "user" in given and base.user is None:
        changes["base_env"] = "cron"  # Another account must not see root's variables.
    zone = OPTIONS["tz"].read(given["tz"], context) if "tz" in given else base.tz
    if zone != LOCAL:
        context = Context(context.now, zone, context.folder)

    for key, value in given.items():
        option = INPUTS[key]
        try:
            read = option.read(value, context)
        except BadOption as error:
            raise pointing_to_every(error, key, value) from None
        if key == "in":
            changes["at"] = context.now + read
        elif option.repeatable and option.kind.adds_up and (old := getattr(base, key)):
            merged = old | read if isinstance(old, dict) else old + read
            changes[key] = option.read(merged, context)
        else:
            changes[key] = read
    spec = base.but(**changes)
    if spec.rrule and "start" in given:
        spec = _with_start_as_typed(spec, spec.rrule, given["start"], context)
    if complete:
        _check(spec)
    return spec


def _with_start_as_typed(spec: JobSpec, rule: str, typed: object, context: Context) -> JobSpec:
    """Keep a --start that is in a daylight-saving gap by reading it in UTC, which has no gaps."""
    from cronwise.core.schedule.rrule.dtstart import starting_at

    in_utc = context._replace(now=instant_to_wall(context.now, context.zone), zone="UTC")
    with suppress(BadInput):
        rule, start = starting_at(rule, OPTIONS["start"].read(typed, in_utc), context.zone)
        return spec.but(rrule=rule) if start == spec.start else spec
    return spec


def _check(spec: JobSpec) -> None:
    if not spec.has_schedule:
        flags = listed([flag(key) for key in SCHEDULE_KEYS], "or")
        raise BadInput(f"a schedule is needed: give {flags}.")
    if bool(spec.command) == bool(spec.flow):
        raise BadInput(f"a job runs either a command or a {flag('flow')}.", "Give one of them.")
    if spec.flow and spec.resource:
        raise BadInput(
            f"a {flag('flow')} cannot hold a {flag('resource')}, "
            "since the jobs in it might wait for that for ever.",
            "Give it to those jobs.",
        )
    if spec.start is not None and spec.until is not None and spec.until < spec.start:
        raise BadInput(f"{flag('until')} comes before {flag('start')}, so the job would never run.")
