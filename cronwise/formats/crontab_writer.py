"""Writing jobs as a crontab, and saying what cron cannot express."""

import re
import shlex
from collections.abc import Iterator

from cronwise.core.jobs.job import Job, State
from cronwise.core.jobs.spec import OPTIONS, JobSpec
from cronwise.core.jobs.timetables import bare_schedule
from cronwise.core.schedule.cron.parser import parse_cron
from cronwise.core.text import listed, printable
from cronwise.core.time.durations import DAY, HOUR, MINUTE, format_duration
from cronwise.core.time.instants import in_zone
from cronwise.core.time.names import MONTHS, WEEKDAYS
from cronwise.core.time.zones import LOCAL, load_zone
from cronwise.formats.cron_lines import (
    BLANKS,
    OUR_COMMENT,
    join_percent,
    split_assignment,
    split_percent,
)
from cronwise.formats.cron_settings import home_of
from cronwise.formats.dialects import DIALECT_DEFAULTS
from cronwise.formats.parsed import Written
from cronwise.host.accounts import CRON_PATH, own_name

# Any other option, including one added later, is reported if it differs from cron's behaviour.
_EXPRESSED = frozenset(
    ["command", "cron", "every", "tz", "cwd", "env", "shell", "stdin", "description"]
) | frozenset(["user", "base_env", "mail_to", "mail_on", "jitter"])
_LONGEST_LINE = 998  # Debian's cron refuses a longer command.
_LONG_NAME = re.compile("|".join((*MONTHS, *WEEKDAYS)), re.IGNORECASE)


class Inexpressible(Exception):
    pass


def write_crontab(jobs: list[Job], system_zone: str) -> Written:
    with_users = any(job.spec.user for job in jobs)
    lines = [f"{OUR_COMMENT} it has a user column, for /etc/cron.d"] if with_users else []
    notes = []
    in_force: dict[str, str] = {}
    # Cron cannot unset a variable, so the jobs with the fewest variables go first.
    for job in sorted(jobs, key=lambda job: (len(_variables(job.spec, system_zone)), job.id)):
        remarks: list[str] = []
        try:
            block = _block(job, in_force, with_users, system_zone, remarks)
        except Inexpressible as why:
            block, remarks = [], [f"left out, as {why}"]
        notes += [f"{job.name}: {remark}" for remark in remarks]
        lines += [f"{OUR_COMMENT} {job.name}: {remark}" for remark in remarks] + block + [""]
    return Written("\n".join(lines), notes)


def _block(
    job: Job, in_force: dict[str, str], with_users: bool, zone: str, remarks: list[str]
) -> list[str]:
    spec = job.spec
    schedule = _schedule(job, remarks)
    wanted = _variables(spec, zone)
    stale = [name for name in in_force if name not in wanted]
    undone = {name: value for name in stale if (value := _cron_default(name, spec)) is not None}
    to_unset = [name for name in stale if name not in undone and name.isidentifier()]
    changed = {
        name: value for name, value in (wanted | undone).items() if in_force.get(name) != value
    }
    block = [_assignment(name, value) for name, value in changed.items()]
    command = _command(spec, to_unset, remarks)

    in_force |= changed
    remarks += _differences(spec, wanted)
    block += [f"# {printable(line)}" for line in (spec.description or "").splitlines()]
    line = f"{schedule} {f'{spec.user or own_name()} ' if with_users else ''}{command}"
    if job.state == State.PAUSED:
        remarks.append("commented out, as it is paused")
        return [*block, f"#{line}"]
    return [*block, line]


def _schedule(job: Job, remarks: list[str]) -> str:
    spec = job.spec
    if spec.after or spec.flow:
        raise Inexpressible("cron has no flows")
    if spec.rrule:
        raise Inexpressible("cron has no recurrence rules")
    if spec.on_calendar:
        raise Inexpressible("cron has no systemd calendar expressions")
    if spec.every:
        return _interval(job, spec.every, remarks)
    if not spec.cron:
        raise Inexpressible(f"cron has no {'manual' if spec.manual else 'one-time'} jobs")
    if spec.cron.startswith("@"):
        return spec.cron
    pattern = parse_cron(spec.cron, job.seed)
    if pattern.seconds != (0,) or pattern.years:
        raise Inexpressible("cron has no seconds or years")
    if pattern.days.special_days or pattern.days.special_weekdays:
        raise Inexpressible("cron has no L, W or #")
    fields = spec.cron.split()
    values = (
        pattern.minutes,
        pattern.hours,
        pattern.days.days,
        pattern.months,
        pattern.days.weekdays,
    )
    return " ".join(map(_portable, fields[1:6] if len(fields) == 7 else fields, values))


def _portable(field: str, values: tuple[int, ...]) -> str:
    """Write the field so that every cron reads it alike.

    A leading `*` has a meaning, so it stays.
    """
    field = _LONG_NAME.sub(lambda name: name[0][:3], field.replace("?", "*"))
    unusual = r"~|(^|,)\w+/|[a-z]{4}|\w-(sun|0+)\b"
    if not re.search(unusual, field, re.IGNORECASE):
        return field
    lead = [field.partition(",")[0]] if field.startswith("*") else []
    return ",".join([*lead, *map(str, values)])


def _interval(job: Job, every: int, remarks: list[str]) -> str:
    first = in_zone(
        bare_schedule(job.spec, job.zone, job.anchor, job.seed).after(job.cursor) or 0,
        load_zone(job.zone),
    )
    minutes, hours = every // MINUTE, every // HOUR
    if every % MINUTE == 0 and HOUR % every == 0 and every < HOUR:
        schedule = "* * * * *" if minutes == 1 else f"*/{minutes} * * * *"
    elif every % HOUR == 0 and DAY % every == 0 and every < DAY:
        schedule = f"{first.minute} {'*' if hours == 1 else f'*/{hours}'} * * *"
    elif every in (DAY, 7 * DAY):
        schedule = f"{first.minute} {first.hour} * * {'*' if every == DAY else first.isoweekday()}"
    else:
        raise Inexpressible(f"cron cannot repeat every {format_duration(every)}")
    remarks.append(f"every {format_duration(every)} becomes '{schedule}', which follows the clock")
    return schedule


def _variables(spec: JobSpec, system_zone: str) -> dict[str, str]:
    """The job's own variables, and those that express its other options to cron."""
    wanted = dict(spec.env)
    implied = {
        "SHELL": spec.shell,
        "CRON_TZ": ""
        if spec.tz == LOCAL or (spec.tz == system_zone and not spec.env.get("CRON_TZ"))
        else spec.tz,
        "MAILTO": spec.mail_to or "",
        "RANDOM_DELAY": str(min(1440, (spec.jitter or 0) // MINUTE)),
    }
    if spec.mail_to is None and spec.base_env != "cron":
        del implied["MAILTO"]  # Without cronwise's log, cron's mail is the only output.
    for name, value in implied.items():
        if wanted.get(name, _cron_default(name, spec)) != value:
            wanted[name] = value
    return wanted


def _cron_default(name: str, spec: JobSpec) -> str | None:
    """The value that cron acts on when a variable of its own is not assigned."""
    return {
        "SHELL": OPTIONS["shell"].default,
        "PATH": CRON_PATH,
        "HOME": home_of(spec.user) if name == "HOME" else None,
        "MAILTO": spec.user or own_name(),
        "CRON_TZ": "",
        "RANDOM_DELAY": "0",
    }.get(name)


def _assignment(name: str, value: str) -> str:
    label = name if re.fullmatch(r"\w+", name) else f'"{name}"'
    if value and value == value.strip(BLANKS) and value[0] not in "'\"":
        line = f"{label}={value}"
    else:
        quote = "'" if '"' in value else '"'
        line = "" if quote in value else f"{label}={quote}{value}{quote}"
    if re.search("[\r\n]", line) or (split_assignment(line) or [None])[0] != name:
        raise Inexpressible(f"cron cannot quote the variable {printable(name)}")
    return line


def _command(spec: JobSpec, to_unset: list[str], remarks: list[str]) -> str:
    command = spec.command.lstrip(BLANKS)
    if spec.cwd != (spec.env.get("HOME") or home_of(spec.user)):
        command = f"cd {shlex.quote(spec.cwd or '/')} || exit; {command}"
    if to_unset:
        command = f"unset {' '.join(to_unset)}; {command}"
    stdin = spec.stdin and spec.stdin.removesuffix("\n") + "\n"
    written = join_percent(command, stdin)
    if re.search("[\r\n]", written):
        raise Inexpressible("a cron command is a single line")
    if split_percent(written) != (command, stdin) or written.startswith(("*", "-")):
        raise Inexpressible("cron would misread its command or input")
    if stdin != spec.stdin:
        remarks.append("cron adds a newline to its input")
    if len(written) > _LONGEST_LINE:
        remarks.append("Debian's cron refuses a command this long")
    if spec.mail_on == "failure":
        remarks.append("-n, which mails only failures, needs cronie")
    return f"-n {written}" if spec.mail_on == "failure" else written


def _differences(spec: JobSpec, variables: dict[str, str]) -> Iterator[str]:
    lost = [
        f"{OPTIONS[name].flag} {value}" if OPTIONS[name].kind.words else OPTIONS[name].flag
        for name, value in spec.all_options().items()
        if name not in _EXPRESSED and value != getattr(DIALECT_DEFAULTS["user"], name)
    ]
    if spec.jitter and (spec.jitter % MINUTE or spec.jitter > DAY):
        lost.append(f"--jitter {format_duration(spec.jitter)}")
    if lost:
        yield f"cron cannot express {listed(lost)}"
    if spec.base_env != "cron":
        yield "under cron it gets only cron's few variables and those set here"
    if needed := [
        name for name in ("CRON_TZ", "RANDOM_DELAY") if variables.get(name, "0") not in ("", "0")
    ]:
        yield f"Debian's cron ignores {listed(needed)}, which cronie knows"
