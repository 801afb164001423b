"""A job's definition: its command and options. Each revision stores one definition."""

import json
from functools import lru_cache
from typing import Any

from cronwise.core.model.graph import LinkKind, split_edge
from cronwise.core.model.nodes import DEFAULT_QUEUE
from cronwise.core.options import calendar_kinds, failure_kinds, flow_kinds, kinds
from cronwise.core.options.option import Option, OptionValues, option
from cronwise.core.schedule.cron.parser import REBOOT
from cronwise.core.text import quoted
from cronwise.core.time.durations import DAY, HOUR, MINUTE, SECOND
from cronwise.core.time.zones import LOCAL

PRIORITIES = ("lowest", "low", "medium", "high", "critical")
INHERIT = "inherit"
MOST_WORKERS = 1000

SCHEDULE, POLICY, PROCESS, LABELS = "Schedule", "Policies", "Process", "Labels"
CALENDAR, LIMITS, HISTORY = "Calendar", "Limits", "History"
FAILURE, ALERTS, FLOWS = "When it fails", "Alerts", "Flows and resources"


class JobSpec(OptionValues):
    """Defaults are not stored, so a released default must never change."""

    command: str = option(kinds.COMMAND, "", "The command line that the shell runs.")

    cron: str | None = option(
        kinds.CRON, None, "Five cron fields, or seven, or a word like @daily or @reboot.", SCHEDULE
    )
    rrule: str | None = option(
        calendar_kinds.RULE, None, "An RFC 5545 rule, with {--start} as its DTSTART.", SCHEDULE
    )
    on_calendar: str | None = option(
        calendar_kinds.ON_CALENDAR,
        None,
        "A systemd calendar expression such as 'Mon *-*-1..7 09:00', or several joined by `;`.",
        SCHEDULE,
    )
    every: int | None = option(
        kinds.EVERY,
        None,
        "Words such as 'weekday at 9' or 'month on the 1st at 6am', or a fixed interval such as "
        "15m, which begins at {--start} or one interval from now.",
        SCHEDULE,
    )
    at: int | None = option(
        kinds.TIME, None, "Once, at this time. With {--every}, the time of day.", SCHEDULE
    )
    manual: bool = option(kinds.FLAG, False, "Only when asked, with `cronwise run`.", SCHEDULE)
    after: list[str] = option(
        flow_kinds.UPSTREAMS,
        [],
        "Run after all of these jobs have ended for a slot. ENDING is success, failure or always. "
        "It implies {--priority} inherit and {--overlap} queue.",
        SCHEDULE,
    )
    tz: str = option(
        kinds.ZONE,
        LOCAL,
        "An IANA zone, or `local` to follow the system's. Default: the system's current zone.",
        SCHEDULE,
    )
    start: int | None = option(kinds.TIME, None, "Do not run before this time.", SCHEDULE)
    until: int | None = option(kinds.TIME, None, "Do not run after this time.", SCHEDULE)
    jitter: int | None = option(
        kinds.duration(), None, "Delay each run by up to this long.", SCHEDULE
    )

    workdays: str | None = option(
        calendar_kinds.WORKDAYS,
        None,
        "Run only on the working days of a region, such as DE-BE.",
        CALENDAR,
    )
    roll: str = option(
        kinds.choice("skip", "previous", "next"),
        "skip",
        "With {--workdays}, skip a slot on a day off, or move it to a working day.",
        CALENDAR,
    )
    skip: list[str] = option(calendar_kinds.SKIPS, [], "Leave out this day or slot.", CALENDAR)
    move: list[str] = option(
        calendar_kinds.MOVES, [], "Move the slot at the first time to the second.", CALENDAR
    )
    also: list[str] = option(calendar_kinds.TIMES, [], "Run at this time as well.", CALENDAR)
    avoid: str | None = option(
        calendar_kinds.SOURCE, None, "Skip the slots during this ICS calendar's events.", CALENDAR
    )
    duration: int | None = option(
        kinds.duration(least=1),
        None,
        "The expected duration of a run. Default: from its history.",
        CALENDAR,
    )
    remind: int | None = option(
        kinds.duration(least=1), None, "Send a reminder this long before each slot.", CALENDAR
    )

    priority: str = option(
        kinds.choice(*PRIORITIES, INHERIT),
        "medium",
        "Which run starts first when all workers are busy. `inherit` uses that of the flow's root.",
        POLICY,
    )
    catch_up: str = option(
        kinds.choice("skip", "latest", "all"),
        "latest",
        "Which late slots still run, after downtime or sleep.",
        POLICY,
    )
    catch_up_window: int | None = option(
        kinds.duration(), None, "Do not catch up slots that are older than this.", POLICY
    )
    catch_up_limit: int = option(
        kinds.number(1, 10_000), 100, "With `all`, catch up only the newest N slots.", POLICY
    )
    catch_up_hours: str | None = option(
        kinds.HOURS, None, "Catch up only in these hours of the day, such as 9-19.", POLICY
    )
    overlap: str = option(
        kinds.choice("skip", "queue", "replace", "allow"),
        "skip",
        "What a new run does while the job is still running or queued.",
        POLICY,
    )
    max_queued: int = option(
        kinds.number(1, 10_000), 10, "With `queue`, how many runs may wait.", POLICY
    )
    max_running: int | None = option(
        kinds.number(1, MOST_WORKERS),
        None,
        "With `allow`, how many runs may overlap. Default: half the workers.",
        POLICY,
    )
    timeout: int | None = option(
        kinds.duration(least=1), None, "Stop a run that takes longer than this.", POLICY
    )
    kill_after: int = option(
        kinds.duration(), 10 * SECOND, "When stopping a run, the time from TERM to KILL.", POLICY
    )
    when: str | None = option(
        kinds.text("LINE"),
        None,
        "Wait until this command succeeds, without using a worker.",
        POLICY,
    )
    when_timeout: int = option(
        kinds.duration(), HOUR, "With {--when}, give up after waiting this long.", POLICY
    )
    when_timeout_action: str = option(
        kinds.choice("skip", "fail"),
        "skip",
        "With {--when}, whether a run that gives up is skipped, or fails with retries and alerts.",
        POLICY,
    )

    needs: list[str] = option(
        flow_kinds.JOBS, [], "Wait for a recent success of this job, without using a worker.", FLOWS
    )
    needs_within: int = option(
        kinds.duration(least=1), DAY, "With {--needs}, how old that success may be.", FLOWS
    )
    flow: str | None = option(
        flow_kinds.JOB, None, "Instead of a command, run this job and its downstream jobs.", FLOWS
    )
    fail_fast: bool = option(
        kinds.FLAG,
        False,
        "In the flows that this job starts, a failure stops the other branches.",
        FLOWS,
    )
    resource: list[str] = option(
        flow_kinds.RESOURCES, [], "Hold one unit of this resource while running.", FLOWS
    )
    group: str | None = option(
        flow_kinds.GROUP, None, "Count against this group's quota and share of workers.", FLOWS
    )
    queue: str = option(
        flow_kinds.QUEUE, DEFAULT_QUEUE, "In a cluster, run on a worker of this queue.", FLOWS
    )

    retries: int = option(
        kinds.number(0, 1000), 0, "Try a failed, timed-out or lost run N more times.", FAILURE
    )
    retry_delay: int = option(
        kinds.duration(), 5 * SECOND, "The wait before the first retry.", FAILURE
    )
    retry_backoff: float = option(
        failure_kinds.factor(1, 100), 2.0, "Each wait is X times the one before.", FAILURE
    )
    retry_max_delay: int = option(
        kinds.duration(), HOUR, "The longest wait before a retry.", FAILURE
    )
    retry_jitter: float = option(
        failure_kinds.factor(0, 1), 0.1, "Vary each wait by up to this share of it.", FAILURE
    )
    no_retry_on: str | None = option(
        failure_kinds.EXIT_CODES,
        None,
        "Do not retry after these exit codes, such as 2,64-78.",
        FAILURE,
    )
    break_after: int | None = option(
        kinds.number(1, 10**6), None, "After N failed runs in a row, skip its slots.", FAILURE
    )
    break_for: int = option(
        kinds.duration(least=1),
        15 * MINUTE,
        "With {--break-after}, allow a trial run after this long.",
        FAILURE,
    )

    notify: list[str] = option(
        failure_kinds.TARGETS,
        [],
        "Send alerts to this Apprise URL instead of those in config.toml. `none` sends none.",
        ALERTS,
    )
    on_failure: str | None = option(
        kinds.text("LINE"), None, "Run this for each alert about a problem.", ALERTS
    )
    on_success: str | None = option(kinds.text("LINE"), None, "Run this after a success.", ALERTS)
    on_remind: str | None = option(kinds.text("LINE"), None, "Run this for a reminder.", ALERTS)
    expect_every: int | None = option(
        kinds.duration(least=100),
        None,
        "Alert when there has been no success for this long.",
        ALERTS,
    )
    ping: str | None = option(
        failure_kinds.PING, None, "Report each run to this Healthchecks or Uptime Kuma URL.", ALERTS
    )

    cwd: str | None = option(
        kinds.FOLDER,
        None,
        "The working folder. Default: the folder where the job was added.",
        PROCESS,
    )
    env: dict[str, str] = option(
        kinds.ENVIRONMENT,
        {},
        "Set a variable. On the command line, K alone copies its value from your environment.",
        PROCESS,
    )
    env_file: str | None = option(
        failure_kinds.FILE, None, "Read NAME=value lines from here when a run starts.", PROCESS
    )
    secret: dict[str, str] = option(
        failure_kinds.SECRETS,
        {},
        "Set K from file:PATH or cmd:COMMAND when a run starts, and mask it in the log.",
        PROCESS,
    )
    shell: str = option(kinds.PROGRAM, "/bin/sh", "Run as PROGRAM -c LINE.", PROCESS)
    stdin: str | None = option(kinds.text("TEXT"), None, "The command's input.", PROCESS)
    user: str | None = option(
        kinds.ACCOUNT, None, "Run as this account. It needs a daemon that runs as root.", PROCESS
    )
    base_env: str = option(
        kinds.choice("daemon", "cron"),
        "daemon",
        "The environment that the job starts from. {--user} implies cron's.",
        PROCESS,
    )
    mail_to: str | None = option(
        kinds.ADDRESS, None, "Mail the output here, through the system's sendmail.", PROCESS
    )
    mail_on: str = option(
        kinds.choice("output", "failure"),
        "output",
        "Mail whenever there is output, or only when the run fails.",
        PROCESS,
    )

    nice: int | None = option(
        kinds.number(-20, 19),
        None,
        "Run with this niceness, where 19 is the lowest priority.",
        LIMITS,
    )
    ionice: str | None = option(
        kinds.choice("idle", "best-effort"),
        None,
        "Use the disk only while it is idle, or with the lowest ordinary priority.",
        LIMITS,
    )
    memory: int | None = option(
        kinds.size(least=8 * 1000**2), None, "End a run that needs more memory than this.", LIMITS
    )
    cpu: float | None = option(
        failure_kinds.factor(0.01, 4096, "CORES"),
        None,
        "Slow a run down so that it uses at most this many cores.",
        LIMITS,
    )

    keep_runs: int | None = option(
        kinds.number(1, 10**9), None, "Keep this many runs. Default: the setting.", HISTORY
    )
    keep_days: int | None = option(
        kinds.number(1, 36_500), None, "Delete older runs. Default: the setting.", HISTORY
    )

    description: str | None = option(
        kinds.text("TEXT", 4096), None, "What the job is for, in your words.", LABELS
    )
    tag: list[str] = option(kinds.TAGS, [], "A label by which commands can select jobs.", LABELS)

    def _update(self, changes: dict[str, Any]) -> None:
        """Setting an option to its default is the same as leaving it out."""
        values = vars(self)
        for key, value in changes.items():
            if value != DEFAULTS[key]:
                values[key] = value
            elif key in values:
                del values[key]

    @property
    def has_schedule(self) -> bool:
        return not vars(self).keys().isdisjoint(SCHEDULE_KEYS)

    @property
    def at_boot(self) -> bool:
        return self.cron == REBOOT

    @property
    def timed(self) -> bool:
        return not (self.manual or self.after or self.at_boot)

    @property
    def wall_pattern(self) -> str | None:
        """The schedule's text, if it is of a kind that matches times on the zone's clock."""
        return self.cron or self.rrule or self.on_calendar

    @property
    def timing(self) -> tuple[object, ...]:
        """The options that decide the slots. Changing one of them resets the cursor."""
        zone = self.tz if self.wall_pattern or self.workdays else None
        schedule = (self.cron, self.rrule, self.on_calendar, self.every, self.at, self.manual)
        return (
            *schedule,
            zone,
            self.start,
            self.until,
            self.workdays and (self.workdays, self.roll),
        )

    @property
    def exceptions(self) -> dict[str, list[str]]:
        return {"skip": self.skip, "move": self.move, "also": self.also}

    def links(self) -> list[tuple[str, str]]:
        """The kind of link and the name of each job, resource and group that this one refers to."""
        if vars(self).keys().isdisjoint(("after", "needs", "resource", "flow", "group")):
            return []
        links = [(kind, upstream) for upstream, kind in map(split_edge, self.after)]
        links += [(LinkKind.NEEDS, name) for name in self.needs]
        links += [(LinkKind.RESOURCE, name) for name in self.resource]
        singles = ((LinkKind.FLOW, self.flow), (LinkKind.GROUP, self.group))
        return links + [(kind, name) for kind, name in singles if name]

    def stored(self) -> dict[str, Any]:
        """The options that differ from their defaults, in the order of their declaration."""
        values = vars(self)
        return {key: values[key] for key in sorted(values, key=_POSITIONS.__getitem__)}

    def all_options(self) -> dict[str, Any]:
        return DEFAULTS | vars(self)

    def encode(self) -> str:
        """As ASCII JSON, whose escapes keep even bytes that are not UTF-8."""
        return _ENCODER.encode(self.stored())

    def to_json(self) -> dict[str, Any]:
        return {
            key: None if value is None else OPTIONS[key].kind.to_json(value)
            for key, value in self.all_options().items()
        }


OPTIONS = JobSpec.OPTIONS
DEFAULTS = {name: each.default for name, each in OPTIONS.items()}
PLAIN = JobSpec()
_POSITIONS = {name: position for position, name in enumerate(OPTIONS)}
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)

# `--in` is another way to give `--at`, so it is read but never stored.
DELAY = Option("in", kinds.duration(least=1), None, "Once, after this long.", SCHEDULE)
INPUTS = {
    each.name: each
    for stored in OPTIONS.values()
    for each in ((stored, DELAY) if stored.name == "at" else (stored,))
}
SCHEDULE_KEYS = ("cron", "rrule", "on_calendar", "every", "at", "in", "manual", "after")
NO_SCHEDULE = {key: DEFAULTS[key] for key in SCHEDULE_KEYS if key in OPTIONS}
# With `skip`, a slow job would drop slots whose upstream jobs have already run.
IMPLIED_BY_AFTER = {"priority": INHERIT, "overlap": "queue"}
CAN_BE_IMPLIED = (*IMPLIED_BY_AFTER, "base_env")


@lru_cache(maxsize=256)
def decode_spec(stored: str) -> JobSpec:
    """Raises ValueError on anything that `encode` cannot have written."""
    values = json.loads(stored)
    if not isinstance(values, dict) or values.keys().isdisjoint(("command", "flow")):
        raise ValueError("it has no command")
    for key, value in values.items():
        if key not in OPTIONS or not OPTIONS[key].kind.could_store(value):
            raise ValueError(f"unexpected value for {quoted(key)}")
    return JobSpec(**values)
