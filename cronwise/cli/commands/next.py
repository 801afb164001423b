"""`next`."""

import re
from typing import Annotated, Any

import typer

from cronwise.cli.job_input import take_schedule_words
from cronwise.cli.option_flags import given_options, takes
from cronwise.cli.output import styles, terminal
from cronwise.cli.parameters import Json, workspace
from cronwise.core.errors import BadInput
from cronwise.core.jobs.in_words import is_schedule
from cronwise.core.jobs.spec import INPUTS, SCHEDULE_KEYS
from cronwise.core.options import kinds
from cronwise.core.options.kinds import Context
from cronwise.core.options.option import read_flag
from cronwise.core.schedule.cron.quartz import quartz_warning
from cronwise.core.time.instants import format_instant
from cronwise.core.time.zones import LOCAL
from cronwise.host.system_clock import system_zone, wall_clock
from cronwise.operations.insight import phrases
from cronwise.operations.insight.reports import coming_runs, coming_times
from cronwise.operations.jobs.define import preview

_NAMES = (
    *("cron", "rrule", "on_calendar", "every", "at", "in"),
    *("tz", "start", "until", "workdays", "roll", "skip"),
)
_FLAGS = [INPUTS[name] for name in _NAMES]
_MOST_TIMES = 100_000


@takes(_FLAGS)
def next_times(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="JOB", help="A job, unless you give a schedule.")
    ] = None,
    *,
    after: Annotated[
        str | None,
        typer.Option("--from", metavar="TIME", help="Only times after this. Default: now."),
    ] = None,
    limit: Annotated[
        str, typer.Option("-n", "--limit", metavar="N", help="How many. Default: 5.")
    ] = "5",
    as_json: Json = False,
    **options: Any,
) -> None:
    """It changes nothing, so you can use it to try out a schedule. The times of a job include its
    jitter.

    $ cronwise next backup
    $ cronwise next --every 'weekday at 9'
    $ cronwise next --cron '30 2 * * *' --tz Europe/Berlin --from 2027-03-27 -n 3
    """
    given, now = given_options(options), wall_clock()
    count = read_flag("limit", kinds.number(1, _MOST_TIMES), limit)
    zone = INPUTS["tz"].read(given["tz"], Context()) if "tz" in given else None
    zone = system_zone() if zone == LOCAL else zone
    words = take_schedule_words(given, words or [])
    job = " ".join(words)
    if len(words) > 1 and not is_schedule(job):
        raise BadInput("give one job, or one schedule in quotes.")
    if not given.keys() & SCHEDULE_KEYS and (key := _schedule_key(job)):
        given, job = given | {key: job}, ""

    def start_in(zone: str) -> int | None:
        return None if after is None else read_flag("from", kinds.TIME, after, Context(now, zone))

    if not job:
        if not given.keys() - {"tz"}:
            raise BadInput("name a job, or give a schedule such as --every 'day at 2am'.")
        zone = zone or system_zone()
        start = now if after is None else start_in(zone) or 0
        times = coming_times(preview(given, Context(start, zone)), start, count)
        if warning := quartz_warning(str(given.get("cron", ""))):
            terminal.warn(warning)
    elif given.keys() - {"tz"}:
        raise BadInput("give either a job or a schedule, not both.")
    else:
        with workspace() as space:
            found = space.job(job)
        zone = zone or found.zone
        times = coming_runs(found, now, count, start_in(zone))

    if as_json:
        terminal.say_json([format_instant(time) for time in times])
    elif times:
        terminal.say("\n".join(styles.time_list(times, zone, now)))
    elif job and found.spec.after:
        terminal.note(f"It has no times of its own: it runs {phrases.schedule_in_words(found)}.")
    else:
        terminal.note("It has no future times.")


def _schedule_key(argument: str) -> str | None:
    """The option that an argument belongs to, if it cannot be a job's name."""
    if "=" in argument:
        return "rrule"
    if argument.startswith("@") or " " in argument:
        in_words = is_schedule(argument) or re.match("[A-Za-z]", argument)
        return "every" if in_words else "cron"
    return None
