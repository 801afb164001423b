"""The text of cronwise(5): schedules, job options and `config.toml`."""

from collections.abc import Iterator

from cronwise.cli.manual.document import Block, Heading, Terms
from cronwise.cli.manual.settings import settings_manual
from cronwise.core.jobs.spec import INPUTS
from cronwise.core.options.option import Option
from cronwise.core.schedule.cron import parser
from cronwise.core.schedule.cron.parser import NICKNAMES, REBOOT, Field
from cronwise.core.time.instants import LAST_YEAR

SUMMARY = "schedules, job options and settings"

_FIELDS = (
    parser.SECOND_FIELD,
    parser.MINUTE_FIELD,
    parser.HOUR_FIELD,
    parser.DAY_FIELD,
    parser.MONTH_FIELD,
    parser.WEEKDAY_FIELD,
    parser.YEAR_FIELD,
)

_WORDS: list[Block] = [
    Heading("Schedules in words"),
    """`--every` takes a DURATION, or words that are stored as the cron expression or recurrence
    rule that they mean. `--every 1d --at 9:00` is `day at 9:00`.""",
    Terms(
        [
            ("day at 2am, day at 9 and 17:30", "Each day, at these times."),
            ("weekday at 9, mon,thu at 7:30", "On these days of the week."),
            ("month on the 1st at 6am", "Also `the last day`, or `the 1st and 15th`."),
            ("first monday of the month at 9", "Also `last friday`, or `last weekday`."),
            ("2 weeks on friday at 16:00", "From the coming Friday, or from `--start`."),
            ("year on 4 jul at noon", "Once a year."),
            ("15 minutes from 9 to 17 on weekdays", "The range includes both ends."),
        ]
    ),
    """A time without am or pm is on the 24-hour clock, and no time means the midnight that starts
    the day. Words that could mean two things, such as `second friday`, are refused.""",
]

_CRON_TERMS = [
    ("*, ?", "Every value."),
    ("9-17", "A range. One that runs backwards is refused, except that `fri-sun` ends on Sunday."),
    ("*/15, 9-17/2, 5/15", "A step through a range. `5/15` goes from 5 to the field's end."),
    ("~, 0~30, ~/10", "A value, or a step's offset, drawn at random once for each job."),
    ("L, LW", "As the day of month: its last day, and its last day from Monday to Friday."),
    ("15W", "As the day of month: the day from Monday to Friday that is nearest the 15th."),
    ("5#2, 5L", "As the day of week: the month's second Friday, and its last Friday."),
]

_CLOCK_CHANGES: list[Block] = [
    Heading("Clock changes"),
    """A cron expression is read in the job's zone. If its minute or hour field starts with `*`, the
    job follows the clock: it skips the times that do not exist when the clocks go forward, and
    runs at both occurrences of a repeated time when they go back.""",
    """Any other job has fixed times. If its time occurs twice, it runs only the first time. If its
    time is skipped, it runs once at the end of the gap, unless the gap is three hours or longer.
    `--every` with only a duration counts elapsed time, so clock changes do not affect it.""",
]

_VALUES: list[Block] = [
    Heading("Durations"),
    """A DURATION is written like `500ms`, `90s`, `1h30m`, `1.5h`, `2d`, `1w`, `5 minutes` or
    `PT5M`. A bare number is seconds. Months and years have no fixed length, and are refused. The
    longest is 100 years.""",
    Heading("Times"),
    f"A TIME is read in the job's zone unless it names its own, and lies in 1970 to {LAST_YEAR}.",
    Terms(
        [
            ("2027-01-04T09:00:00Z, 2027-01-04 09:00", "ISO 8601, with or without an offset."),
            ("4 Jan 2027 9am, tomorrow 9am", "A day and a time. A day alone means its start."),
            ("15:00, fri 18:00, 4 Jan", "The next such time."),
            ("9am Europe/Berlin, 9am UTC+3", "In another zone. `UTC+3` is ahead of UTC."),
            ("now, in 2h, now + 20 minutes, 2h ago", "Counted from now."),
            ("noon, midnight, 4pm + 3 days", "As in at(1)."),
            ("@1798761600", "Seconds since 1970."),
        ]
    ),
    """Ambiguous input, such as `03/04/2027` or `CST`, is refused. When the clocks change, a time
    that occurs twice means the first one, and a skipped time means the end of the gap.""",
]

_POLICIES: list[Block] = [
    Heading("Catching up"),
    """A slot is on time if the daemon sees it within `grace` of its time plus jitter, and the job's
    next slot is not yet due. Any other slot is late, and `--catch-up` decides. Late slots that do
    not run, such as those older than `--catch-up-window`, are recorded as missed.""",
    Terms(
        [
            ("skip", "No late slot runs."),
            ("latest", "Only the newest due slot runs."),
            (
                "all",
                """The newest `--catch-up-limit` late slots run, oldest first and one at a time.
                Slots that come due meanwhile queue behind them, whatever the overlap policy.""",
            ),
        ]
    ),
    Heading("Overlap"),
    """`--overlap` decides what a new run does while the job is still running or queued. A run that
    the policy rejects is recorded as skipped.""",
    Terms(
        [
            ("skip", "The new run is skipped."),
            ("queue", "The new run waits, unless `--max-queued` runs are already waiting."),
            ("replace", "The earlier runs are stopped, and then the new run starts."),
            ("allow", "The runs overlap, up to `--max-running` at once."),
        ]
    ),
    Heading("The environment of a job"),
    """A job gets the daemon's environment, then the `PATH` that it was added under, then its own
    `--env`, `--env-file` and `--secret`, and then these:""",
    Terms(
        [
            ("CRONWISE_JOB", "The job's name."),
            ("CRONWISE_RUN_ID", "The run's id."),
            ("CRONWISE_ATTEMPT", "The attempt, from 1."),
            ("CRONWISE_SCHEDULED_AT", "The slot, as ISO 8601 in UTC."),
            ("CRONWISE_DATE", "The slot's date as YYYY-MM-DD, in the zone of its flow's root."),
            ("CRONWISE_RUN_KEY", "An idempotency key, which is the same for each attempt."),
            ("CRONWISE_OUTPUT", "A file in which to write `KEY=value` lines for later jobs."),
            ("CRONWISE_IN_KEY", "What an earlier job of its flow wrote for `KEY`."),
            ("TRACEPARENT", "A W3C trace context. The runs of a flow share a trace."),
        ]
    ),
]


def format_manual() -> list[Block]:
    return [
        Heading("Description"),
        """A job has one schedule: `--cron`, `--rrule`, `--every`, `--at`, `--in`, `--manual` or
        `--after`.
        Each time that it names is a slot. `cronwise next` shows a schedule's slots, and changes
        nothing.""",
        *_WORDS,
        *_cron(),
        *_CLOCK_CHANGES,
        *_VALUES,
        *_job_options(),
        *_POLICIES,
        *settings_manual(),
    ]


def _cron() -> Iterator[Block]:
    yield Heading("Cron expressions")
    yield """An expression has five fields, from minute to day of week, or all seven of these. Six
        fields are ambiguous and are refused, and so is a date that never occurs."""
    yield Terms([(field.name, _values_of(field)) for field in _FIELDS])
    yield "Sunday is both 0 and 7. A field is a list, with commas, of values and these terms:"
    yield Terms(_CRON_TERMS)
    yield """If neither day field starts with `*`, a day needs to match only one of them. Otherwise
        it must match both. A word can stand for the whole expression:"""
    boot = "Once at each later boot or container start. It does not use a worker."
    yield Terms([*((word, f"`{fields}`") for word, fields in NICKNAMES.items()), (REBOOT, boot)])


def _values_of(field: Field) -> str:
    names = f", or a name such as `{field.names[1][:3].lower()}`" if field.names else ""
    return f"{field.low} to {field.high}{names}."


def _job_options() -> Iterator[Block]:
    yield Heading("Job options")
    yield "`cronwise add` and `cronwise edit` take these."
    for title in dict.fromkeys(each.section for each in INPUTS.values() if each.section):
        yield Heading(title, 2)
        options = [each for each in INPUTS.values() if each.section == title]
        yield Terms([(f"{each.flag} {each.kind.metavar}".strip(), _help(each)) for each in options])


def _help(option: Option) -> str:
    text = option.help + (" Repeatable." if option.repeatable else "")
    # A job is stored with the zone that it was added in, not with the field's default.
    if option.default and option.name != "tz":
        text += f" Default: `{option.kind.to_text(option.default)}`."
    return text
