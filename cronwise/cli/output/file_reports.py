"""Showing what `import` and `apply` did."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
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
from cronwise.operations.files.batches import Batch
from cronwise.operations.files.cron_scripts import stop_advice
from cronwise.operations.files.reconcile import Action, Change, Report
from cronwise.operations.files.storing import ImportOptions, Kind, Source
from cronwise.operations.files.timers import disable_command
from cronwise.operations.insight import phrases
from cronwise.operations.insight.reports import JobReport, report_job
from cronwise.operations.workspaces import daemon_warning

_COLOURS = {Action.ADDED: "green", Action.CHANGED: "yellow", Action.UNCHANGED: "dim"}


def show_import(space: Workspace, batch: Batch, mode: ImportOptions, as_json: bool) -> None:
    has_changes = any(report.changes for _, report in batch.files)
    warnings, errors = _notes(batch, _defaults_used(batch))
    if as_json:
        terminal.say_json(_to_json(space, batch, mode, warnings, errors))
    elif has_changes:
        zone, now = space.system_zone(), space.clock()
        rows = [[_place(batch, s, c), *_row(c, zone, now)] for s, _, c in _in_progress(batch)]
        first = "LINE" if _has_lines(batch) else "FILE"
        print_table([first, "NAME", "SCHEDULE", "NEXT", ""], rows, shrink=["NAME", "SCHEDULE"])
    _show_notes(batch, [] if as_json else warnings, errors, as_json)
    if errors and not mode.skip_bad:
        return
    if not as_json:
        changes = (each for _, report in batch.files for each in report.changes)
        diffs = (line for each in changes if each.action == Action.CHANGED for line in _diff(each))
        for line in [*diffs, *_moved(batch), *_missing(batch)]:
            terminal.say(painted(line))
        terminal.say(_summary(batch, mode))
    if has_changes and not mode.dry_run:
        for advice in dict.fromkeys(_still_run(batch)):
            terminal.warn(advice)
        _warn_if_no_daemon(space)


def show_apply(
    space: Workspace, batch: Batch, mode: ImportOptions, as_json: bool, more: Iterable[str]
) -> None:
    warnings, errors = _notes(batch, more)
    if as_json:
        terminal.say_json(_to_json(space, batch, mode, warnings, errors))
    elif not errors:
        lines = [
            *(line for _, report in batch.files for line in _limits(report)),
            *chain.from_iterable(_diff(change) for _, _, change in _in_progress(batch)),
            *_moved(batch),
            *_missing(batch),
        ]
        shown = map(painted if terminal.has_colour(sys.stdout) else printable, lines)
        terminal.say("\n".join([*shown, _summary(batch, mode)]))
    _show_notes(batch, [] if as_json else warnings, errors, as_json)
    if any(report.changes for _, report in batch.files) and not mode.dry_run:
        _warn_if_no_daemon(space)


def _notes(batch: Batch, more_warnings: Iterable[str]) -> tuple[list[Note], list[Note]]:
    """The warnings and the errors. Among several files, each names its own."""

    def placed(source: Source, notes: list[Note]) -> list[Note]:
        if batch.selection.is_one_file:
            return notes
        return [note._replace(file=note.file or source.label) for note in notes]

    warnings = [note for source, report in batch.files for note in placed(source, report.warnings)]
    errors = [note for source, report in batch.files for note in placed(source, report.errors)]
    return warnings + [Note(None, each) for each in more_warnings], errors


def _show_notes(batch: Batch, warnings: list[Note], errors: list[Note], as_json: bool) -> None:
    for path, reason in [] if as_json else batch.selection.skipped:
        terminal.note(printable(f"Skipped {path}: {reason}."))
    # The error of a file that could not be read names it already.
    unread = {source.label for source, _ in batch.files if source.kind == Kind.UNREAD}
    named = {note for note in errors if note.file in unread and f"{note.file}" in note.message}
    show_notes(warnings, [note._replace(file=None) if note in named else note for note in errors])


def _defaults_used(batch: Batch) -> Iterator[str]:
    for folder in batch.script_folders:
        if folder.default:
            yield (
                f"no crontab or anacrontab beside {printable(folder.path)} runs it, so its new jobs"
                f" get the default time, `{folder.default}`, and do not catch up."
            )


def _still_run(batch: Batch) -> Iterator[str]:
    stored = [source for source, report in batch.files if report.changes]
    if any(source.kind == Kind.CRONTAB for source in stored):
        yield "cron still runs these jobs too, until you remove them there."
    for path, starters, _ in batch.script_folders:
        if starters:
            yield f"run-parts still runs {printable(path)} too. {stop_advice(starters)}"
    for source in stored:
        if source.kind == Kind.TIMER:
            command = printable(disable_command(source.label))
            yield f"if the timer is enabled, systemd still runs it too. Stop that with: {command}"


def show_notes(warnings: list[Note], errors: list[Note]) -> None:
    for note in warnings:
        terminal.warn(str(note))
    for note in errors:
        terminal.complain(printable(str(note)))


def _in_progress(batch: Batch) -> Iterator[tuple[Source, Report, Change]]:
    changes = [(source, report, c) for source, report in batch.files for c in report.changes]
    with progress_bar(len(changes)) as progress:
        yield from progress(changes, "Reporting")


def _has_lines(batch: Batch) -> bool:
    return batch.selection.is_one_file and batch.files[0][0].kind not in (Kind.SCRIPT, Kind.TIMER)


def _place(batch: Batch, source: Source, change: Change) -> Cell:
    if _has_lines(batch):
        return Cell(str(change.line), "dim")
    parts = source.label.split("/")[-1 if source.kind == Kind.TIMER else -2 :]
    line = f":{change.line}" if change.line and source.kind != Kind.TIMER else ""
    return Cell("/".join(parts) + line, "dim")


def _warn_if_no_daemon(space: Workspace) -> None:
    if warning := daemon_warning(space):
        terminal.warn(warning)


def _row(change: Change, zone: str, now: int) -> list[Cell]:
    job, due = change.job, change.job.next_run_at()
    coming = "at boot" if job.state == State.ACTIVE and job.spec.at_boot else job.state
    if due is not None:
        coming = _when(due, zone, now)
    return [
        Cell(job.name, "bold"),
        Cell(phrases.schedule_in_brief(job, zone, now)),
        Cell(coming),
        Cell(change.action, _COLOURS[change.action]),
    ]


@cache  # Even a large number of jobs share only a few due times.
def _when(due: int, zone: str, now: int) -> str:
    return f"{short_time(due, zone, now, seconds=False)} ({relative(due, now)})"


def _diff(change: Change) -> list[str]:
    if change.action == Action.UNCHANGED:
        return []
    job, sign = change.job, "+" if change.action == Action.ADDED else "~"
    states = {"state": (change.state_before or State.ACTIVE, job.state)}
    lines = changed_lines(change.before, job.spec, states)
    return [f"{sign} {job.name}", *[f"    {line}" for line in lines]]


def _limits(report: Report) -> Iterator[str]:
    for name, changes in report.limits.items():
        yield f"~ {name}"
        for key, both in changes.items():
            sides = zip("-+", both, strict=True)
            yield from (f"    {sign} {key} = {as_value(value)}" for sign, value in sides if value)


def _moved(batch: Batch) -> Iterator[str]:
    for source, report in batch.files:
        for change in report.changes if report.moved_from else []:
            if earlier := report.moved_from.get(change.job.name):
                yield printable(f"~ {change.job.name} has moved from {earlier} to {source.label}")


def _missing(batch: Batch) -> Iterator[str]:
    for source, report in batch.files:
        gone = f"is no longer in {'the file' if batch.selection.is_one_file else source.label}"
        if source.kind == Kind.DELETED:
            gone = f"was in the deleted file {source.label}"
        for job in report.missing:
            if report.pruned:
                yield f"- {job.name} {printable(gone)}, so it is cancelled"
            else:
                yield f"? {job.name} {printable(gone)}, but still runs: --prune cancels it"


def _summary(batch: Batch, mode: ImportOptions) -> str:
    reports, is_one_file = [report for _, report in batch.files], batch.selection.is_one_file
    counts = Counter(change.action for report in reports for change in report.changes)
    parts = [f"{counts[action]:,} {action}" for action in Action if counts[action]]
    if cancelled := sum(len(report.missing) for report in reports if report.pruned):
        parts.append(f"{cancelled:,} cancelled")
    if batch.error_count:
        parts.append(
            f"{counted(batch.error_count, 'bad line' if is_one_file else 'error')} skipped"
        )
    outcome = ", ".join(parts) or (
        "The file holds no jobs" if is_one_file else "No jobs were found"
    )
    return f"Dry run, nothing was stored: {outcome}." if mode.dry_run else f"{outcome}."


def _to_json(
    space: Workspace, batch: Batch, mode: ImportOptions, warnings: list[Note], errors: list[Note]
) -> dict[str, Any]:
    jobs, reports = [], [report for _, report in batch.files]
    for source, report, (action, job, line, *_) in _in_progress(batch):
        is_new = action == Action.ADDED
        described = (JobReport(job) if is_new else report_job(space, job)).to_json()
        described |= {
            "file": source.label,
            "line": line,
            "action": action,
            "moved_from": report.moved_from.get(job.name),
            "id": None if is_new and mode.dry_run else job.id,
        }
        jobs.append(described)
    timers = (s for s, report in batch.files if s.kind == Kind.TIMER and report.changes)
    return {
        "jobs": jobs,
        "warnings": [note._asdict() for note in warnings],
        "errors": [note._asdict() for note in errors],
        "missing": [job.name for report in reports for job in report.missing],
        "pruned": any(report.pruned for report in reports),
        "skipped": [{"file": path, "reason": reason} for path, reason in batch.selection.skipped],
        "disable": [disable_command(source.label) for source in timers],
    }
