"""Storing what one or more files define, in one transaction."""

from collections.abc import Callable, Hashable, Sequence
from enum import StrEnum
from functools import cache, partial
from typing import NamedTuple

from cronwise.core.jobs.job import Job
from cronwise.core.model.limits import Group, Resource
from cronwise.core.text import printable, quoted
from cronwise.engine.workspace import Workspace
from cronwise.formats.parsed import Note, Parsed, Progress, no_progress
from cronwise.host.accounts import account_problem
from cronwise.operations.files.line_matching import as_applied, line_key
from cronwise.operations.files.reconcile import Action, Reconciler, Report, settle_missing
from cronwise.operations.jobs.draft import Draft, change_jobs
from cronwise.operations.planning.limits import kind_of

_MOST_COMPARED = 5000


class ImportOptions(NamedTuple):
    dry_run: bool = False
    prune: bool = False
    skip_bad: bool = False
    progress: Progress = no_progress
    is_loaded: bool = False  # A daemon loads one file, which inherits the last one's jobs.


class Kind(StrEnum):
    CRONTAB = "crontab"
    SCRIPT = "script"
    TIMER = "timer"
    CALENDAR = "calendar"
    JOB_FILE = "job_file"
    UNREAD = "unread"  # It could not be read at all.
    DELETED = "deleted"  # It has gone from its folder.


def _no_line(job: str) -> int | None:
    return None


class Source(NamedTuple):
    """One file, read and ready to be stored."""

    name: str  # As its jobs store it.
    kind: Kind
    parsed: Parsed
    label: str = ""
    kept_options: Sequence[str] = ()  # Options that keep their value from an earlier import.
    maybe_unrelated: bool = False  # The input may be unrelated to the last one, as with a pipe.
    line_of: Callable[[str], int | None] = _no_line  # Where a job file defines a job.


def store_sources(
    space: Workspace,
    sources: Sequence[Source],
    mode: ImportOptions,
    first: Callable[[], None] | None = None,
    read_at: int | None = None,
) -> list[Report]:
    """`first` is done in the same transaction. A dry run does everything, and then undoes it."""

    def plan(draft: Draft) -> list[Report]:
        now = read_at or draft.now
        files = [(s, Reconciler(draft, s.name, s.parsed, now, mode.progress)) for s in sources]
        draft.other_writes += [first] if first else []
        if mode.is_loaded:
            ((source, reconciler),) = files
            draft.other_writes.append(partial(space.store.jobs.set_loaded_source, source.name))
            if (earlier := space.store.jobs.loaded_source()) and earlier != source.name:
                reconciler.take_over(draft.from_source(earlier))
        if len(files) > 1:
            _follow_moves(files)
        _match(draft, files)
        if len(files) > 1:
            _warn_of_same_lines(files)
        reports = [reconciler.report for _, reconciler in files]
        # Do not prune if there are errors, since an invalid line is not a removed one.
        prune = mode.prune and not any(report.errors for report in reports)
        settle_missing(draft, [reconciler for _, reconciler in files], prune)
        mode.progress([], "Saving")
        draft.is_dry_run = mode.dry_run
        draft.is_abandoned = any(report.errors for report in reports) and not mode.skip_bad
        return [Report(r.warnings, r.errors) for r in reports] if draft.is_abandoned else reports

    for source in sources:
        _check_accounts(source.parsed, mode.dry_run)
    if len(sources) > 1:
        _refuse_shared_names([source for source in sources if source.kind == Kind.JOB_FILE])
    reports = [Report(source.parsed.warnings, source.parsed.errors) for source in sources]
    if mode.skip_bad or not any(report.errors for report in reports):
        reports = change_jobs(space, plan)
    for report in reports:
        for notes in (report.warnings, report.errors):
            notes.sort(key=lambda note: note.line or 0)
    return reports


def _match(draft: Draft, files: list[tuple[Source, Reconciler]]) -> None:
    @cache
    def stored_lines() -> dict[Hashable, Job]:
        alone = files[0][0].name if len(files) == 1 else ""
        jobs = draft.store.jobs.from_other_sources(alone, _MOST_COMPARED)
        return {line_key(job.spec): job for job in jobs if not job.problem()}

    # Timers go first, since a script or a line would otherwise take the name of one.
    for source, reconciler in sorted(files, key=lambda file: file[0].kind != Kind.TIMER):
        if source.kind == Kind.JOB_FILE:
            reconciler.match_names()
        elif source.parsed.entries:
            reconciler.match_lines(source.kept_options, source.maybe_unrelated, stored_lines)
    # Links come last, so that jobs can be listed in any order and in any file.
    cycles_are_checked = False
    for source, reconciler in files:
        if source.kind == Kind.JOB_FILE:
            cycles_are_checked |= reconciler.match_links(find_cycles=not cycles_are_checked)


def _follow_moves(files: list[tuple[Source, Reconciler]]) -> None:
    """Hand a job that has left its file to the file that now has it, so that it is not pruned."""
    by_name = any(source.kind == Kind.JOB_FILE for source, _ in files)

    def key_of(job: Job, defined: set[Hashable]) -> Hashable:
        if by_name:
            return job.name if job.name in defined else job.applied_name or job.name
        return line_key(spec) if (spec := as_applied(job)) else None

    gone: dict[Hashable, tuple[Source, Job]] = {}
    new: list[tuple[Reconciler, set[Hashable]]] = []
    for source, reconciler in files:
        entries = source.parsed.entries
        defined = {entry.name if by_name else line_key(entry.spec) for entry in entries}
        stored = {key_of(job, defined): job for job in reconciler.own_jobs}
        new.append((reconciler, defined - stored.keys()))
        if not (source.parsed.errors or source.maybe_unrelated):
            gone |= {key: (source, stored[key]) for key in stored.keys() - defined}
    for reconciler, keys in new:
        moved = [gone.pop(key) for key in keys if key in gone]
        reconciler.report.moved_from = {job.name: source.label for source, job in moved}
        reconciler.take_over([job for _, job in moved])
    for _, reconciler in files:
        reconciler.drop_moved()


def _warn_of_same_lines(files: list[tuple[Source, Reconciler]]) -> None:
    """Each file has been compared with the stored jobs, but not with the other files' new ones."""
    first: dict[Hashable, tuple[Source, str]] = {}
    for source, reconciler in (file for file in files if file[0].kind == Kind.CRONTAB):
        for change in (each for each in reconciler.report.changes if each.action == Action.ADDED):
            other, name = first.setdefault(line_key(change.job.spec), (source, change.job.name))
            if other is not source:
                message = f"job {quoted(name)} from {printable(other.label)} is the same."
                reconciler.report.warnings.append(Note(change.line, f"{message} Both will run."))


def _refuse_shared_names(sources: list[Source]) -> None:
    """Several files may repeat a resource or a group, provided that they agree."""
    jobs: dict[str | None, Source] = {}
    limits: dict[str, tuple[Source, Resource | Group]] = {}
    for source in sources:
        parsed, own_limits = source.parsed, []
        for name in (entry.name or "" for entry in parsed.entries):
            if (other := jobs.setdefault(name, source)) is not source:
                place = printable(other.label) + (
                    f", line {n}" if (n := other.line_of(name)) else ""
                )
                message = f"job {quoted(name)} is also in {place}. Keep it in one file."
                parsed.errors.append(Note(source.line_of(name), message))
        for limit in parsed.limits:
            what = f"{kind_of(limit)} {quoted(limit.name)}"
            other, settings = limits.setdefault(what, (source, limit))
            if other is source:
                own_limits.append(limit)
            elif settings != limit:
                message = f"{what} has other settings in {printable(other.label)}."
                parsed.errors.append(Note(None, f"{message} Keep it in one file."))
        parsed.limits = own_limits


def _check_accounts(parsed: Parsed, dry_run: bool) -> None:
    """A dry run only warns, so that a file can be checked on another machine."""
    cached_problem, usable = cache(account_problem), []
    for entry in parsed.entries:
        problem = entry.spec.user and cached_problem(entry.spec.user)
        subject = "" if entry.line else f"job '{entry.name}': "
        if problem and dry_run:
            parsed.warnings.append(Note(entry.line, f"{subject}it would be refused: {problem}"))
        elif problem:
            parsed.errors.append(Note(entry.line, f"{subject}{problem}"))
            continue
        usable.append(entry)
    parsed.entries = usable
