"""Times, schedules and results as a person likes to read them."""

from cronwise.core.audience import page_zone
from cronwise.core.jobs.job import Job
from cronwise.core.jobs.timetables import rule_walls
from cronwise.core.model.events import ending
from cronwise.core.model.graph import split_edge
from cronwise.core.model.run import Run
from cronwise.core.schedule.cron.describe import describe_cron
from cronwise.core.schedule.cron.parser import parse_cron
from cronwise.core.schedule.workdays import WEEKDAYS_ONLY
from cronwise.core.text import listed
from cronwise.core.time.display import long_time, short_time
from cronwise.core.time.durations import format_duration, rough_duration
from cronwise.core.time.zones import LOCAL, short_zone_name

_ENDINGS = {"success": "succeeds", "failure": "fails", "always": "ends"}
_TRIGGERS = {"catch_up": "catch-up", "manual": "manual"}
_UPSTREAMS_SHOWN = 10


def schedule_in_brief(job: Job, zone: str, now: int) -> str:
    spec = job.spec
    elsewhere = spec.timed and job.zone != zone and (spec.tz != LOCAL or page_zone())
    place = f" ({short_zone_name(job.zone)})" if elsewhere else ""
    if spec.after:
        return f"after {', '.join(spec.after)}"
    place += " workdays" if spec.workdays else ""
    if expression := spec.cron or spec.on_calendar:
        return expression + place
    if spec.rrule:
        return _rule_in_words(job) + place
    if spec.at is not None:
        if page_zone():
            return f"at {short_time(spec.at, zone, now)}"
        return f"at {short_time(spec.at, job.zone, now)}{place}"
    return f"every {format_duration(spec.every)}" if spec.every else "manual"


def schedule_in_words(job: Job) -> str:
    spec, zone = job.spec, job.zone
    if spec.at_boot:
        words = "at each later boot"
    elif spec.wall_pattern:
        where = f"local time, now {zone}" if spec.tz == LOCAL and zone != LOCAL else zone
        if spec.cron:
            words = f"{describe_cron(parse_cron(spec.cron, job.seed))} ({where})"
        elif spec.on_calendar:
            words = f"on the calendar {spec.on_calendar} ({where})"
        else:
            words = f"{_rule_in_words(job)} ({where})"
    elif spec.after:
        edges = map(split_edge, spec.after[:_UPSTREAMS_SHOWN])
        shown = [f"{name} {_ENDINGS[edge]}" for name, edge in edges]
        more = len(spec.after) - len(shown)
        words = f"after {listed(shown + [f'{more:,} more have ended'] * bool(more))}"
    elif spec.at is not None:
        words = "once"
    else:
        words = f"every {format_duration(spec.every)}" if spec.every else "only when asked"
    if spec.workdays:
        days = "weekdays" if spec.workdays == WEEKDAYS_ONLY else f"working days in {spec.workdays}"
        words += f", on {days}" + ("" if spec.roll == "skip" else f" or else the {spec.roll} one")
    if spec.start is not None:
        words += f", from {long_time(spec.start, page_zone() or zone)}"
    if spec.until is not None:
        words += f", until {long_time(spec.until, page_zone() or zone)}"
    if spec.jitter:
        words += f", delayed by up to {format_duration(spec.jitter)}"
    return words


def _rule_in_words(job: Job) -> str:
    from cronwise.core.schedule.rrule.describe import describe_rule

    return describe_rule(rule_walls(job.spec, job.zone, job.anchor), job.zone)


def took(run: Run, now: int) -> str:
    if run.started_at is None:
        return ""
    return rough_duration(run.duration or max(0, (run.finished_at or now) - run.started_at))


def remarks(run: Run, with_trigger: bool = True) -> str:
    trigger = "backfill" if run.origin.backfill_id else _TRIGGERS.get(run.trigger, "")
    parts = [
        f"{run.slots:,} slots" if run.slots > 1 else "",
        f"attempt {run.attempt}" if run.attempt > 1 else "",
        run.wait.phrase if run.wait else "",
        ending(run.exit_code or None, run.signal),
        trigger if with_trigger else "",
        run.reason or "",
    ]
    return ", ".join(part for part in parts if part)
