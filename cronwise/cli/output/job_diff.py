"""The lines that show how a job's definition changed."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from cronwise.cli.output import terminal
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.text import printable
from cronwise.formats.job_file import table_of

as_value = json.JSONEncoder(ensure_ascii=False).encode
_SIGN_COLOURS = {"+": "green", "-": "red", "~": "yellow", "?": "yellow"}


def changed_lines(
    old: JobSpec | None, new: JobSpec, more: Mapping[str, tuple[str, str]]
) -> Iterator[str]:
    """`more` has the old and new values of what is not in the definition."""
    before = (_flat(table_of(old)) if old else {}) | {key: both[0] for key, both in more.items()}
    after = _flat(table_of(new)) | {key: both[1] for key, both in more.items()}
    for key in after | before:
        for sign, side, other in (("-", before, after), ("+", after, before)):
            if key in side and side[key] != other.get(key) and (sign == "+" or old):
                yield f"{sign} {key} = {as_value(side[key])}"


def _flat(table: dict[str, Any]) -> dict[str, Any]:
    variables = {f"env.{name}": value for name, value in table.pop("env", {}).items()}
    return table | variables


def painted(line: str) -> str:
    return terminal.paint(printable(line), _SIGN_COLOURS[line.lstrip()[0]])
