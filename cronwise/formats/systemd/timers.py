"""A timer and its service as one job, or the reasons why they cannot be one."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.schedule.cron.parser import REBOOT
from cronwise.core.text import printable
from cronwise.formats.parsed import Entry, Note, Parsed
from cronwise.formats.systemd.leftovers import review_leftovers
from cronwise.formats.systemd.loading import (
    find_unit,
    load_unit,
    note_drop_ins_of_original,
    note_override,
)
from cronwise.formats.systemd.manager import Manager
from cronwise.formats.systemd.schedule import Options, read_option, read_schedule
from cronwise.formats.systemd.service import read_service
from cronwise.formats.systemd.specifiers import expand_specifiers
from cronwise.formats.systemd.unit import Unit, UnitName


def read_timer_file(path: str, manager: Manager, overrides: Mapping[str, str], now: int) -> Parsed:
    parsed = Parsed()
    try:
        timer = _load_timer(os.path.abspath(path), manager, parsed)
        service = _load_service(timer, manager)
        options, wait = read_schedule(timer, manager, now)
        at_boot = options.get("cron") == REBOOT
        options |= read_service(service, manager, overrides.get("user"), at_boot, wait)
        options |= _description(service, manager) | _description(timer, manager)
        for unit in (timer, service):
            review_leftovers(unit, (timer, service))
            note_drop_ins_of_original(unit, manager.installed)
        if not parsed.errors:
            options |= read_option("command", options["command"])
            options |= {key: value for key, value in overrides.items() if key != "user"}
            parsed.add(Entry(None, JobSpec(**options), timer.name.stem))
    except BadInput as error:
        parsed.errors.append(Note(None, str(error), printable(path)))
    # Nothing of a refused timer changes meaning, and its warnings would bury the errors.
    parsed.warnings = [] if parsed.errors else list(dict.fromkeys(parsed.warnings))
    return parsed


def _load_timer(path: str, manager: Manager, parsed: Parsed) -> Unit:
    name = UnitName.parse(os.path.basename(path))
    if name.kind != "timer":
        raise BadInput("a timer's name ends in .timer.", "Give the timer, and not its service.")
    if name.instance == "":
        raise BadInput(
            "it is a template.",
            f"Name an instance in its folder, such as {name.prefix}@NAME.timer.",
        )
    found = find_unit(name, manager.folders) or path
    note_override(path, found, parsed)
    return load_unit(name, found, _folders(found, manager), parsed)


def _load_service(timer: Unit, manager: Manager) -> Unit:
    name = timer.name._replace(kind="service")
    # systemd keeps the first `Unit=`, and ignores any later one.
    for index, setting in enumerate(each for each in timer.as_written("Unit") if each.value):
        if index:
            timer.warn(setting, "is ignored, as systemd keeps the first one.")
        else:
            name = UnitName.parse(expand_specifiers(setting.value, timer, manager))
    if name.kind != "service":
        raise BadInput(f"its Unit= starts {name}, but only a service can become a job.")
    if name.instance == "":
        name = name._replace(instance=timer.name.instance or timer.name.prefix)
    folders = _folders(timer.path, manager)
    if (path := find_unit(name, folders)) is None:
        raise BadInput(f"its service, {name}, was not found.", "Put it beside the timer.")
    return load_unit(name, path, folders, timer.parsed)


def _folders(timer_path: str, manager: Manager) -> Sequence[str]:
    """A timer that is a link may have its service beside the file that it points to."""
    return [*manager.folders, os.path.dirname(os.path.realpath(timer_path))]


def _description(unit: Unit, manager: Manager) -> Options:
    if setting := unit.last("Description", section="Unit"):
        with suppress(BadInput):  # A label is no reason to refuse a timer.
            return read_option("description", expand_specifiers(setting.value, unit, manager))
    return {}
