"""Importing a crontab, a calendar or a job file. Each import is one transaction."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.jobs.applying import apply_options
from cronwise.core.jobs.job import LIVE
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.options.kinds import Context
from cronwise.core.text import printable, quoted
from cronwise.engine.workspace import Workspace
from cronwise.formats.dialects import Reading, dialect_of, read_dialect, spool_owner
from cronwise.formats.ics_events import LARGEST_CALENDAR, is_calendar
from cronwise.formats.ics_jobs import read_as_jobs
from cronwise.formats.job_file import read_job_file
from cronwise.formats.parsed import LARGEST_FILE, Note, Parsed, Progress, no_progress
from cronwise.host.accounts import account_problem, own_name
from cronwise.host.caller import Caller
from cronwise.host.home import current_folder
from cronwise.host.root_access import as_named_by_caller
from cronwise.host.text_files import decode_text, parse_toml, read_limited
from cronwise.operations.files.reconcile import IMPORTED, JOB_FILE, Action, Reconciler, Report
from cronwise.operations.jobs.draft import Draft, change_jobs
from cronwise.operations.jobs.warnings import job_warnings

STDIN = "-"
_PIPED = "stdin"
_MOST_CHECKED = 200  # Checking a job searches the PATH, which is slow.


class Input(NamedTuple):
    label: str  # For messages.
    identity: str  # The same however the path was spelled.
    folder: str
    data: bytes


class ImportOptions(NamedTuple):
    dry_run: bool = False
    prune: bool = False
    skip_bad: bool = False
    progress: Progress = no_progress
    kept_options: Sequence[str] = ()  # Options that keep their value from an earlier import.
    maybe_unrelated: bool = False  # The input may be unrelated to the last one, as with a pipe.
    is_loaded: bool = False  # A daemon loads one file, which inherits the last one's jobs.


def read_input(path: str) -> Input:
    with as_named_by_caller(path):
        return _read_input(path)


def _read_input(path: str) -> Input:
    try:
        with open(0 if path == STDIN else path, "rb", closefd=path != STDIN) as file:
            label = "the input" if path == STDIN else path
            data = read_limited(file, label, LARGEST_FILE)
    except OSError as error:
        raise BadInput(f"cannot read {printable(path)}: {error.strerror}.") from error
    if path != STDIN and os.path.isfile(path):
        # The file's own link is not followed, since deployments swap it for each version.
        folder, name = os.path.split(os.path.abspath(path))
        folder = os.path.realpath(folder)
        if not re.fullmatch(r"/dev|/dev/fd|/proc/.*", folder):
            return Input(label, printable(os.path.join(folder, name)), folder, data)
    return Input(label, _PIPED, current_folder(), data)  # Also for <(crontab -l).


def read_lines(
    space: Workspace,
    file: Input,
    dialect: str,
    overrides: dict[str, str],
    progress: Progress = no_progress,
) -> Parsed:
    reading = Reading(dialect, space.clock(), space.system_zone(), overrides, progress)
    return read_dialect(decode_text(file.data, file.label), reading)


def import_crontab(
    space: Workspace,
    file: Input,
    dialect: str | None,
    overrides: dict[str, str],
    source: str | None,
    mode: ImportOptions,
) -> Report:
    dialect, options = dialect or dialect_of(file.identity), {"base_env": "cron"} | overrides
    if file.identity.lower().endswith(".toml"):
        raise BadInput(f"{printable(file.label)} is a job file.", "Use `cronwise apply`.")
    if dialect == "system" and "user" in overrides:
        raise BadInput("--user does not fit a system crontab, whose lines name their accounts.")
    user = options.pop("user", None) or spool_owner(file.identity)
    if user and user != own_name():
        options["user"] = user
    identity = file.identity
    if identity == _PIPED and "user" in options:
        identity += f" of {user}"
    parsed = read_lines(space, file, dialect, options, mode.progress)
    mode = mode._replace(
        kept_options=[key for key in ("catch_up", "overlap") if key not in overrides],
        maybe_unrelated=file.identity == _PIPED and not source and not mode.prune,
    )
    _refuse_empty_pipe(file, mode)
    return store_parsed(space, IMPORTED + printable(source or identity), parsed, mode)


def import_calendar(
    space: Workspace,
    file: Input,
    given: Mapping[str, object],
    caller: Caller,
    source: str | None,
    mode: ImportOptions,
) -> Report:
    """Each event becomes a job that runs the `command` of `given`, as if added by the caller."""
    now, zone = space.clock(), space.system_zone()
    base = JobSpec(tz=zone, cwd=caller.folder, env={"PATH": caller.path} if caller.path else {})
    base = apply_options(base, given, Context(now, zone, caller.folder), complete=False)
    if len(file.data) > LARGEST_CALENDAR:
        raise BadInput(f"a calendar is at most {LARGEST_CALENDAR // 2**20} MiB.")
    mode.progress([], "Reading")
    try:
        parsed = read_as_jobs(decode_text(file.data, file.label), base, now)
    except BadInput as error:
        raise BadInput(f"{printable(file.label)}: {error.message}", error.fix) from error
    identity = "calendar on stdin" if file.identity == _PIPED else file.identity
    mode = mode._replace(kept_options=[key for key in ("catch_up", "overlap") if key not in given])
    return store_parsed(space, IMPORTED + printable(source or identity), parsed, mode)


def holds_a_calendar(file: Input) -> bool:
    return file.label.lower().endswith(".ics") or is_calendar(decode_text(file.data, file.label))


def apply_job_file(space: Workspace, file: Input, mode: ImportOptions) -> Report:
    mode.progress([], "Parsing")
    document = _as_toml(file)
    if mode.prune and document.keys() <= {"defaults"}:
        raise BadInput(
            f"{printable(file.label)} is empty, as when writing it fails, so nothing was pruned.",
            "To cancel all of its jobs, give a file that has only the line [jobs].",
        )
    context = Context(space.clock(), space.system_zone(), file.folder)
    parsed = read_job_file(document, context, mode.progress)
    report = store_parsed(space, JOB_FILE + file.identity, parsed, mode, read_at=context.now)
    changed = (change.job for change in report.changes if change.action != Action.UNCHANGED)
    for job in mode.progress(list(islice(changed, _MOST_CHECKED)), "Checking"):
        warnings = job_warnings(space, job.spec) if job.state in LIVE else []
        report.warnings += [Note(None, f"job {quoted(job.name)}: {each}") for each in warnings]
    return report


def _as_toml(file: Input) -> dict[str, Any]:
    try:
        return parse_toml(file.data, file.label)
    except BadInput as error:
        if re.search(rb"(?m)^(@\w+|([\d*/,-]+[ \t]+){2}\S+)[ \t]", file.data[:4096]):
            raise BadInput(error.message, "For a crontab, use `cronwise import`.") from error
        raise


def _refuse_empty_pipe(file: Input, mode: ImportOptions) -> None:
    if mode.prune and file.identity == _PIPED and not file.data:
        raise BadInput(
            "the input is empty, as when the command before the pipe fails, so nothing was pruned.",
            "To cancel all of its jobs, pipe in a comment.",
        )


def load_file(space: Workspace, path: str, dialect: str | None, folder: str) -> Report:
    """For `daemon --load`.

    The jobs are made to match the file, and get the daemon's environment.
    """
    file, mode = read_input(path), ImportOptions(prune=True, is_loaded=True)
    if dialect is None and path.lower().endswith(".toml"):
        return apply_job_file(space, file, mode)
    source = IMPORTED + file.identity
    if not file.data and any(job.state in LIVE for job in space.store.jobs.from_source(source)):
        raise BadInput(
            f"{printable(path)} is empty, as when writing it fails, so nothing was pruned.",
            "To cancel all of its jobs, put a comment in it.",
        )

    def read_as(dialect: str) -> Parsed:
        return read_lines(space, file, dialect, {"cwd": folder} if dialect == "supercronic" else {})

    parsed = read_as(dialect or dialect_of(path))
    if dialect is None and parsed.has_extra_fields:
        parsed = read_as("supercronic")  # The usual dialect in a container.
        parsed.warn(None, "it is read as supercronic's. Pass --format supercronic to confirm that.")
    return store_parsed(space, source, parsed, mode)


def store_parsed(
    space: Workspace,
    source: str,
    parsed: Parsed,
    mode: ImportOptions,
    first: Callable[[], None] | None = None,
    read_at: int | None = None,
) -> Report:
    """`first` is done in the same transaction. A dry run does everything, and then undoes it."""

    def plan(draft: Draft) -> Report:
        reconciler = Reconciler(draft, source, parsed, read_at or draft.now, mode.progress)
        draft.other_writes += [first] if first else []
        if mode.is_loaded:
            draft.other_writes.append(partial(space.store.jobs.set_loaded_source, source))
            if (earlier := space.store.jobs.loaded_source()) and earlier != source:
                reconciler.take_over(earlier)
        if source.startswith(JOB_FILE):
            reconciler.match_names()
        else:
            reconciler.match_lines(mode.kept_options, mode.maybe_unrelated)
        report = reconciler.report
        # Do not prune if there are errors, since an invalid line is not a removed one.
        reconciler.find_missing(mode.prune and not report.errors)
        mode.progress([], "Saving")
        draft.is_dry_run = mode.dry_run
        draft.is_abandoned = bool(report.errors) and not mode.skip_bad
        return Report(report.warnings, report.errors) if draft.is_abandoned else report

    _check_accounts(parsed, mode.dry_run)
    report = Report(parsed.warnings, parsed.errors)
    if not parsed.errors or mode.skip_bad:
        report = change_jobs(space, plan)
    for notes in (report.warnings, report.errors):
        notes.sort(key=lambda note: note.line or 0)
    return report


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
