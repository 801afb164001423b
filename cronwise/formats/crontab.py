"""Reading user and system crontabs as cronie does, and supercronic's as supercronic does."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from cronwise.core.errors import BadInput, NeverFires
from cronwise.core.jobs.spec import OPTIONS, JobSpec
from cronwise.core.options import kinds
from cronwise.core.schedule.cron.matching import CronWalls
from cronwise.core.schedule.cron.parser import REBOOT, parse_cron
from cronwise.core.schedule.cron.quartz import quartz_warning
from cronwise.core.schedule.dst import WallSchedule
from cronwise.core.text import quoted
from cronwise.formats.cron_lines import (
    BLANKS,
    ODD_SPACE,
    Line,
    meaningful_lines,
    split_assignment,
    split_fields,
    split_percent,
    unquote,
)
from cronwise.formats.cron_settings import Assignments
from cronwise.formats.cron_supercronic import as_cron, weekday_warning
from cronwise.formats.cron_warnings import holds_a_job, line_warnings
from cronwise.formats.parsed import Entry, Parsed, Progress

_NAME = re.compile("[A-Za-z]{3,}")
_ON_FAILURE = re.compile(rf"-n([{BLANKS}]+|$)")


def read_crontab(
    text: str, base: JobSpec, with_users: bool, now: int, progress: Progress
) -> Parsed:
    parsed = Parsed()
    assignments = Assignments(parsed, base)
    for line in progress(_lines(text), "Reading"):
        try:
            if assignment := split_assignment(line.text):
                _assign(parsed, line, assignments, assignment, unquote)
            else:
                _read_job(parsed, line, assignments, with_users, now)
        except BadInput as error:
            _report_bad_line(parsed, line, error)
    return parsed


def _assign(
    parsed: Parsed,
    line: Line,
    assignments: Assignments,
    assignment: tuple[str, str],
    read_value: Callable[[str, str], str],
) -> None:
    name, written = assignment
    if not holds_a_job(name, written):
        assignments.assign(line.number, name, read_value(name, written))
        return
    needed = "CRON_TZ" if name == "TZ" else "the variable"
    mistake = BadInput(
        f"the whole line is the value of {quoted(name)}, so its command never runs.",
        f"Set {needed} on a line of its own, above the job.",
    )
    try:
        assignments.assign(line.number, name, read_value(name, written), warns=False)
    except BadInput:
        raise mistake from None
    parsed.warn(line.number, str(mistake))


def _report_bad_line(parsed: Parsed, line: Line, error: BadInput) -> None:
    """Cron accepts a line that never fires, so that is a warning. Any other problem is an error."""
    if isinstance(error, NeverFires):
        parsed.warn(line.number, f"left out: {error}")
    else:
        parsed.refuse(line.number, error)


def _lines(text: str) -> list[Line]:
    return list(meaningful_lines(enumerate(text.split("\n"), start=1)))


def _read_job(
    parsed: Parsed, line: Line, assignments: Assignments, with_users: bool, now: int
) -> None:
    text = line.text.removeprefix("-").lstrip(BLANKS)  # It only asks cronie not to log the run.
    count = 1 if text.startswith("@") else 5
    fields = split_fields(text, count + with_users)
    if len(fields) <= count + with_users or (fields[0].isalpha() and fields[0] != "H"):
        raise _not_a_job(text, fields, count, with_users)
    user = OPTIONS["user"].read(fields[count], kinds.NO_CONTEXT) if with_users else None
    written = _fix_pasted_spaces(text, fields[-1])
    if written.startswith("*"):
        parsed.has_extra_fields = True
        raise BadInput(
            "cron has only five time fields.", "For seconds or a year, pass --format supercronic."
        )
    on_failure = _ON_FAILURE.match(written)
    command, stdin = split_percent(written[on_failure.end() :] if on_failure else written)
    if command.startswith("-"):
        raise BadInput(f"unknown cron option {quoted(command.split()[0])}.", "Only -n is known.")

    spec = assignments.template(user).but(
        command=OPTIONS["command"].read(command, kinds.NO_CONTEXT),
        stdin=stdin and OPTIONS["stdin"].read(stdin, kinds.NO_CONTEXT),
        cron=_schedule(parsed, line.number, fields[:count], now),
        mail_on="failure" if on_failure else "output",
        description=line.comment,
    )
    for warning in line_warnings(spec, written, expects_no_user=not with_users):
        parsed.warn(line.number, warning)
    parsed.add(Entry(line.number, spec, heading=line.heading))


def _not_a_job(text: str, fields: list[str], count: int, with_users: bool) -> BadInput:
    if re.match(r"export\s+\w+=", text):
        return BadInput("cron has no `export`.", "Write just NAME=VALUE.")
    if len(fields) < count or not re.match(r"[\d*@~?]", text):
        return BadInput(
            f"{quoted(text)} is neither NAME=VALUE, nor five time fields and a command."
        )
    return BadInput(
        f"the schedule needs {'an account and ' if with_users else ''}a command after it."
    )


def _fix_pasted_spaces(text: str, command: str) -> str:
    """If a web page made every space of the line a no-break space, undo that in the command."""
    every_space = ODD_SPACE.search(text.removesuffix(command)) and " " not in text
    return ODD_SPACE.sub(" ", command) if every_space else command


def _schedule(parsed: Parsed, line: int, fields: list[str], now: int) -> str:
    fields = _NAME.sub(lambda name: name[0].lower(), " ".join(fields)).split()
    try:
        expression: str = kinds.CRON.read(" ".join(fields), kinds.NO_CONTEXT)
    except NeverFires as error:
        expression = _without_backwards_ranges(fields, error)
        parsed.warn(line, f"{error} The rest of the line still applies.")
    # With five fields only the date can be impossible, so checking just that caches well.
    date_only = f"0 0 {expression.split(maxsplit=2)[2]}" if len(fields) == 5 else expression
    if expression != REBOOT and not _fires(date_only, now):
        raise NeverFires(f"{quoted(expression)} never fires: no coming date matches it.")
    if "?" in expression and (warning := quartz_warning(expression)):
        parsed.warn(line, warning)
    return expression


@lru_cache(maxsize=1024)
def _fires(expression: str, now: int) -> bool:
    return WallSchedule(CronWalls(parse_cron(expression)), "UTC").after(now) is not None


def _without_backwards_ranges(fields: list[str], error: NeverFires) -> str:
    """Cron treats such a range as empty, so the other terms of the line can still match."""
    kept = []
    for position, field in enumerate(fields):
        terms = []
        for term in field.split(","):
            alone = ["*"] * position + [term] + ["*"] * (len(fields) - position - 1)
            with suppress(NeverFires):
                parse_cron(" ".join(alone))
                terms.append(term)
        kept.append(",".join(terms))
    day, weekday = (2, 4) if len(fields) == 5 else (3, 5)
    for empty, other in ((day, weekday), (weekday, day)):
        if not kept[empty] and kept[other] and not kept[other].startswith("*"):
            kept[empty] = "*"  # Either day field is enough, and the other one still matches.
            break
    if not all(kept):
        raise error
    return " ".join(kept)


def read_supercronic(text: str, base: JobSpec, now: int, progress: Progress) -> Parsed:
    """Assignments hold for the whole file, `%` is not special, and nothing is mailed."""
    parsed, jobs = Parsed(), []
    assignments = Assignments(parsed, base, mails=False)
    for line in _lines(text):
        try:
            if assignment := split_assignment(line.text):
                _assign(parsed, line, assignments, assignment, _supercronic_value)
            else:
                jobs.append(line)
        except BadInput as error:
            parsed.refuse(line.number, error)

    for line in progress(jobs, "Reading"):
        try:
            *fields, written = _supercronic_fields(line.text)
            spec = assignments.template(None).but(
                command=OPTIONS["command"].read(
                    _fix_pasted_spaces(line.text, written), kinds.NO_CONTEXT
                ),
                cron=_schedule(parsed, line.number, as_cron(fields), now),
                description=line.comment,
            )
            if warning := weekday_warning(fields):
                parsed.warn(line.number, warning)
            parsed.add(Entry(line.number, spec, heading=line.heading))
        except BadInput as error:
            _report_bad_line(parsed, line, error)
    return parsed


def _supercronic_value(name: str, written: str) -> str:
    is_quoted = len(written) > 1 and written[0] == written[-1] and written[0] in "'\""
    return written[1:-1] if is_quoted else written


def _supercronic_fields(text: str) -> list[str]:
    """The fields of the longest valid schedule, followed by the command."""
    for count in (7, 6):
        fields = ["0"] * (7 - count) + split_fields(text, count)  # A sixth field is a year.
        if len(fields) == 8 and re.match(r"[\d*?]", fields[6]):
            with suppress(BadInput):
                with suppress(NeverFires):
                    parse_cron(" ".join(as_cron(fields[:7])))
                return fields
    count = 1 if text.startswith("@") else 5
    fields = split_fields(text, count)
    if len(fields) <= count:
        raise _not_a_job(text, fields, count, with_users=False)
    if fields[-1].startswith("*"):
        # This raises an error that names the field.
        parse_cron(" ".join(split_fields(text, 7)[:7]))
        raise BadInput("the schedule needs a command after it.")
    return fields
