"""Showing what `import` and `apply` did."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

from cronwise.cli.output import terminal
from cronwise.cli.output.job_diff import as_value, changed_lines, painted
from cronwise.cli.output.progress import progress_bar
from cronwise.cli.output.tables import Cell, print_table
from cronwise.core.jobs.job import State
from cronwise.core.text import counted, printable
from cronwise.core.time.display import relative, short_time
from cronwise.engine.workspace import Workspace
from cronwise.formats.parsed import Note
from cronwise.operations.files.importing import ImportOptions
from cronwise.operations.files.reconcile import Action, Change, Report
from cronwise.operations.insight import phrases
from cronwise.operations.insight.reports import JobReport, report_job
from cronwise.operations.workspaces import daemon_warning

_COLOURS = {Action.ADDED: "green", Action.CHANGED: "yellow", Action.UNCHANGED: "dim"}


def show_import(
    space: Workspace, report: Report, mode: ImportOptions, as_json: bool, from_cron: bool
) -> None:
    if as_json:
        terminal.say_json(_to_json(space, report, mode))
    elif report.changes:
        zone, now = space.system_zone(), space.clock()
        rows = [_row(change, zone, now) for change in _in_progress(report)]
        print_table(["LINE", "NAME", "SCHEDULE", "NEXT", ""], rows, shrink=["NAME", "SCHEDULE"])
    show_notes(report.warnings if not as_json else [], report.errors)
    if report.errors and not mode.skip_bad:
        return
    if not as_json:
        changed = (each for each in report.changes if each.action == Action.CHANGED)
        for line in [*(line for each in changed for line in _diff(each)), *_missing(report)]:
            terminal.say(painted(line))
        terminal.say(_summary(report, mode))
    if report.changes and not mode.dry_run:
        if from_cron:
            terminal.warn("cron still runs these jobs too, until you remove them there.")
        _warn_if_no_daemon(space)


def show_apply(space: Workspace, report: Report, mode: ImportOptions, as_json: bool) -> None:
    if as_json:
        terminal.say_json(_to_json(space, report, mode))
    elif not report.errors:
        lines = [
            *_limits(report),
            *(line for change in _in_progress(report) for line in _diff(change)),
        ]
        terminal.say(
            "\n".join([*map(painted, [*lines, *_missing(report)]), _summary(report, mode)])
        )
    show_notes(report.warnings if not as_json else [], report.errors)
    if report.changes and not mode.dry_run:
        _warn_if_no_daemon(space)


def show_notes(warnings: list[Note], errors: list[Note]) -> None:
    for note in warnings:
        terminal.warn(str(note))
    for note in errors:
        terminal.complain(printable(str(note)))


def _in_progress(report: Report) -> Iterator[Change]:
    with progress_bar(len(report.changes)) as progress:
        yield from progress(report.changes, "Reporting")


def _warn_if_no_daemon(space: Workspace) -> None:
    if warning := daemon_warning(space):
        terminal.warn(warning)


def _row(change: Change, zone: str, now: int) -> list[Cell]:
    job, due = change.job, change.job.next_run_at()
    coming = "at boot" if job.state == State.ACTIVE and job.spec.at_boot else job.state
    if due is not None:
        coming = _when(due, zone, now)
    return [
        Cell(str(change.line), "dim"),
        Cell(job.name, "bold"),
        Cell(phrases.schedule_in_brief(job, zone, now)),
        Cell(coming),
        Cell(change.action, _COLOURS[change.action]),
    ]


@cache  # Even a large number of jobs share only a few due times.
def _when(due: int, zone: str, now: int) -> str:
    return f"{short_time(due, zone, now, seconds=False)} ({relative(due, now)})"


def _diff(change: Change) -> Iterator[str]:
    if change.action == Action.UNCHANGED:
        return
    job = change.job
    yield f"{'+' if change.action == Action.ADDED else '~'} {job.name}"
    states = {"state": (change.state_before or State.ACTIVE, job.state)}
    yield from (f"    {line}" for line in changed_lines(change.before, job.spec, states))


def _limits(report: Report) -> Iterator[str]:
    for name, changes in report.limits.items():
        yield f"~ {name}"
        for key, both in changes.items():
            sides = zip("-+", both, strict=True)
            yield from (f"    {sign} {key} = {as_value(value)}" for sign, value in sides if value)


def _missing(report: Report) -> Iterator[str]:
    for job in report.missing:
        if report.pruned:
            yield f"- {job.name} is no longer in the file, so it is cancelled"
        else:
            yield f"? {job.name} is no longer in the file, but still runs: --prune cancels it"


def _summary(report: Report, mode: ImportOptions) -> str:
    counts = Counter(change.action for change in report.changes)
    parts = [f"{counts[action]:,} {action}" for action in Action if counts[action]]
    parts += [f"{len(report.missing):,} cancelled"] if report.pruned and report.missing else []
    parts += [f"{counted(len(report.errors), 'bad line')} skipped"] if report.errors else []
    outcome = ", ".join(parts) or "The file holds no jobs"
    return f"Dry run, nothing was stored: {outcome}." if mode.dry_run else f"{outcome}."


def _to_json(space: Workspace, report: Report, mode: ImportOptions) -> dict[str, Any]:
    jobs = []
    for action, job, line, *_ in _in_progress(report):
        is_new = action == Action.ADDED
        described = (JobReport(job) if is_new else report_job(space, job)).to_json()
        described |= {
            "line": line,
            "action": action,
            "id": None if is_new and mode.dry_run else job.id,
        }
        jobs.append(described)
    return {
        "jobs": jobs,
        "warnings": [note._asdict() for note in report.warnings],
        "errors": [note._asdict() for note in report.errors],
        "missing": [job.name for job in report.missing],
        "pruned": report.pruned,
    }
