"""Reading an anacrontab: a period, a delay, a name and a command on each line."""

import re
from collections.abc import Iterator
from datetime import datetime

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import OPTIONS, JobSpec
from cronwise.core.options import kinds
from cronwise.core.text import quoted
from cronwise.core.time.durations import DAY, MINUTE
from cronwise.core.time.instants import to_wall
from cronwise.core.time.zones import LOCAL, load_zone, offset_at
from cronwise.formats.cron_lines import BLANK, BLANKS, Line, meaningful_lines, split_fields
from cronwise.formats.cron_settings import Assignments
from cronwise.formats.parsed import Entry, Parsed, Progress

_ASSIGNMENT = re.compile(f"([^{BLANKS}=]+){BLANK}*=(.*)", re.DOTALL)
_DAY_FIELDS = {
    **dict.fromkeys(["0", "1", "@daily"], "* * *"),
    **dict.fromkeys(["7", "@weekly"], "* * 1"),
    "@monthly": "1 * *",
    **dict.fromkeys(["@yearly", "@annually"], "1 1 *"),
}
# Periods start on an arbitrary fixed day, so that importing twice gives the same job.
_GRID_START, _HALF_A_YEAR = to_wall(datetime(2024, 1, 1)), 182 * DAY


def read_anacrontab(text: str, base: JobSpec, zone: str, progress: Progress) -> Parsed:
    parsed = Parsed()
    assignments = Assignments(parsed, base)
    for line in progress(list(meaningful_lines(_joined_lines(text))), "Reading"):
        try:
            if match := _ASSIGNMENT.fullmatch(line.text):
                name, value = match.groups()  # anacron keeps quotes and blanks.
                if name == "START_HOURS_RANGE" and value.strip():
                    kinds.HOURS.read(value, kinds.NO_CONTEXT)
                assignments.assign(line.number, name, value)
            else:
                parsed.add(_read_job(line, assignments, zone))
        except BadInput as error:
            parsed.refuse(line.number, error)
    return parsed


def _joined_lines(text: str) -> Iterator[tuple[int, str]]:
    parts: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], start=1):
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            yield number - len(parts) + 1, " ".join(parts)
            parts.clear()


def _read_job(line: Line, assignments: Assignments, zone: str) -> Entry:
    fields = split_fields(line.text, 3)
    if len(fields) < 4 or "/" in fields[2]:
        raise BadInput(
            f"{quoted(line.text)} is neither NAME=VALUE, nor a period, delay, name and command."
        )
    period, delay, name, command = fields
    if not re.fullmatch(r"[0-9]{1,6}", delay):
        raise BadInput(f"the delay {quoted(delay)} is not a number of minutes.")
    written_hours = (assignments.get("START_HOURS_RANGE") or "").strip()
    hours = kinds.HOURS.read(written_hours, kinds.NO_CONTEXT) if written_hours else None
    # anacron starts a job as soon as its day's hours begin, after the delay.
    minutes = (int((hours or "0").partition("-")[0]) * 60 + int(delay)) % (24 * 60)
    spec = assignments.template(None).but(
        command=OPTIONS["command"].read(command, kinds.NO_CONTEXT),
        catch_up_hours=hours,
        description=line.comment,
    )
    if day_fields := _DAY_FIELDS.get(period.lower()):
        spec = spec.but(cron=f"{minutes % 60} {minutes // 60} {day_fields}")
    elif re.fullmatch(r"[0-9]{1,4}", period) and int(period):
        start = _first_slot(minutes, zone if spec.tz == LOCAL else spec.tz)
        spec = spec.but(every=int(period) * DAY, start=start)
    else:
        raise BadInput(f"the period {quoted(period)} is neither days nor a word like @monthly.")
    return Entry(line.number, spec, name)


def _first_slot(minutes: int, zone: str) -> int:
    """Use standard time, so that summer time makes the run later and keeps it within its hours."""
    winter = min(offset_at(_GRID_START + half, load_zone(zone)) for half in (0, _HALF_A_YEAR))
    return _GRID_START + minutes * MINUTE - winter
