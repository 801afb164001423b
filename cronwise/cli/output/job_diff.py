"""The lines that show how a job's definition changed."""

import json
from collections.abc import Mapping
from typing import Any

from cronwise.cli.output import terminal
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.text import printable
from cronwise.formats.job_file import table_of

as_value = json.JSONEncoder(ensure_ascii=False).encode
_SIGN_COLOURS = {"+": "green", "-": "red", "~": "yellow", "?": "yellow"}


def changed_lines(
    old: JobSpec | None, new: JobSpec, more: Mapping[str, tuple[str, str]]
) -> list[str]:
    """`more` has the old and new values of what is not in the definition."""
    before, after = _flat(table_of(old)) if old else {}, _flat(table_of(new))
    for key, both in more.items():
        before[key], after[key] = both
    lines = []
    for key in after | before:
        if before.get(key) != after.get(key):
            if old and key in before:
                lines.append(f"- {key} = {as_value(before[key])}")
            if key in after:
                lines.append(f"+ {key} = {as_value(after[key])}")
    return lines


def _flat(table: dict[str, Any]) -> dict[str, Any]:
    for name, value in table.pop("env", {}).items():
        table[f"env.{name}"] = value
    return table


def painted(line: str) -> str:
    return terminal.paint(printable(line), _SIGN_COLOURS[line.lstrip()[0]])
