"""`show`."""

from cronwise.cli.output import styles, terminal
from cronwise.cli.output.runs import print_runs
from cronwise.cli.output.tables import print_fields
from cronwise.cli.parameters import JobArgument, Json, workspace
from cronwise.core.jobs.job import Job
from cronwise.core.jobs.occurrences import in_words
from cronwise.core.jobs.spec import OPTIONS, SCHEDULE
from cronwise.core.jobs.timetables import skipped_window
from cronwise.core.text import printable
from cronwise.core.time.display import long_time
from cronwise.core.time.instants import parse_instant
from cronwise.operations.insight import phrases, reports
from cronwise.operations.insight.activity import recent_runs
from cronwise.operations.insight.reports import JobReport

_ALWAYS_SHOWN = ("priority", "catch_up", "overlap")


def show(job: JobArgument, as_json: Json = False) -> None:
    """It shows the job's schedule in words, its options, its next run times and its latest runs.

    $ cronwise show backup
    """
    with workspace() as space:
        report, now = reports.report_job(space, space.job(job)), space.clock()
        recent = recent_runs(space, report, 5)
    if as_json:
        terminal.say_json(report.to_json())
        return
    if error := report.job.error():
        raise error
    print_fields(_job_fields(report, now))
    if recent:
        terminal.say()
        print_runs(recent, report.job.zone, now, with_job=False)


def _job_fields(report: JobReport, now: int) -> list[tuple[str, str]]:
    job, spec = report.job, report.job.spec
    state = job.state
    if job.paused_until is not None:
        state += f" until {long_time(job.paused_until // 1000 * 1000, job.zone)}"
    fields = [("name", f"{terminal.paint(job.name, 'bold')} (id {job.id})"), ("state", state)]
    if not spec.flow:
        fields += _labelled("command", [printable(line) for line in spec.command.split("\n")])
    fields.append(("schedule", phrases.schedule_in_words(job)))
    if spec.cron:
        fields.append(("cron", spec.cron))
    elif spec.rrule:
        fields.append(("rrule", spec.rrule))
    elif spec.at is not None:
        fields.append(("at", long_time(spec.at, job.zone)))
    if report.next_run_at is not None:
        coming = reports.coming_runs(job, now, 3)
        fields += _labelled("next", styles.time_list(coming, job.zone, now))
    for name, option in OPTIONS.items():
        value = getattr(spec, name)
        if option.section in ("", SCHEDULE) or (
            value == option.default and name not in _ALWAYS_SHOWN
        ):
            continue
        if name in spec.exceptions:
            texts = _coming_exceptions(job, value, now)
        elif isinstance(value, dict):
            texts = [f"{key}={text}" for key, text in value.items()]
        else:
            shown = option.kind.to_text(value)
            texts = [", ".join(shown) if option.repeatable else str(shown)]
        fields += _labelled(option.flag[2:], [printable(text) for text in texts])
    if job.source:
        edited = ", and edited by hand since" if job.applied not in (None, job.definition) else ""
        fields.append(("from", printable(job.source) + edited))
    return fields


def _coming_exceptions(job: Job, items: list[str], now: int) -> list[str]:
    parts = (item.split("=") for item in items)
    coming = [each for each in parts if any(skipped_window(at, job.zone).end > now for at in each)]
    return [
        " to ".join(in_words(job, parse_instant(at)) if "T" in at else at for at in each)
        for each in coming
    ]


def _labelled(label: str, lines: list[str]) -> list[tuple[str, str]]:
    return [("" if index else label, line) for index, line in enumerate(lines)]
