"""Merging what a user changed in a job's form with what others changed after it was opened."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from cronwise.core.jobs.spec import OPTIONS
from cronwise.web.pages.job_form import SCHEDULES

Fields = Mapping[str, str]


class Conflict(NamedTuple):
    """Something that both changed, to different values."""

    label: str
    theirs: str
    yours: str


class Merge(NamedTuple):
    fields: dict[str, str]  # Where there is a conflict, they have the user's value.
    conflicts: list[Conflict]


def encode_original(fields: Fields) -> str:
    """The form carries what it began with, since that revision may be pruned meanwhile."""
    return json.dumps({key: text for key, text in fields.items() if text})


def decode_original(text: str) -> dict[str, str]:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text), dict):
            return {key: str(value) for key, value in found.items()}
    return {}


def merge(original: Fields, yours: Fields, theirs: Fields) -> Merge:
    merged = Merge({}, [])
    for key in (key for key in theirs if key not in ("kind", "schedule")):
        option = OPTIONS.get(key)
        old, your, their = (each.get(key, "") for each in (original, yours, theirs))
        label = option.flag[2:] if option else key
        if option and option.repeatable and len({old, your, their}) == 3:
            items = (_items(text, isinstance(option.default, dict)) for text in (old, your, their))
            merged.fields[key] = _merge_items(label, merged.conflicts, *items)
        else:
            merged.fields[key] = _choose(label, merged.conflicts, old, your, their)
    # A schedule's text means nothing without its kind, so the two are taken together.
    old, your, their = map(_schedule, (original, yours, theirs))
    winner = yours if _choose("schedule", merged.conflicts, old, your, their) == your else theirs
    merged.fields.update({key: winner.get(key, "") for key in ("kind", "schedule")})
    return merged


def _choose(label: str, conflicts: list[Conflict], old: str, yours: str, theirs: str) -> str:
    if yours == old:
        return theirs
    if theirs != old and theirs.strip() != yours.strip():
        conflicts.append(Conflict(label, theirs, yours))
    return yours


def _items(text: str, has_names: bool) -> dict[str, str]:
    """The lines of a field, by what identifies each."""
    lines = (line for line in text.split("\n") if line.strip())
    return {(line.partition("=")[0] if has_names else line).strip(): line for line in lines}


def _merge_items(
    label: str, conflicts: list[Conflict], old: Fields, yours: Fields, theirs: Fields
) -> str:
    lines = [
        _choose(label, conflicts, old.get(key, ""), yours.get(key, ""), theirs.get(key, ""))
        for key in {**theirs, **yours}
    ]
    return "\n".join(filter(None, lines))


def _schedule(fields: Fields) -> str:
    if (kind := fields.get("kind", "")) not in SCHEDULES:
        return ""
    text = "" if kind == "manual" else fields.get("schedule", "").strip()
    return f"{SCHEDULES[kind][0]} {text}".strip()
