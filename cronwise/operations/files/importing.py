"""Turning one crontab, calendar or job file into a source of jobs."""

import os
import re
from collections.abc import Mapping
from functools import cache
from itertools import islice
from typing import Any

from cronwise.core.errors import BadInput
from cronwise.core.jobs.applying import apply_options
from cronwise.core.jobs.job import LIVE
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.options.kinds import Context
from cronwise.core.text import printable, quoted
from cronwise.engine.workspace import Workspace
from cronwise.formats.dialects import Reading, dialect_of, read_dialect, spool_owner
from cronwise.formats.ics_content import is_calendar
from cronwise.formats.ics_events import LARGEST_CALENDAR
from cronwise.formats.ics_jobs import read_as_jobs
from cronwise.formats.job_file import lines_of_jobs, read_job_file
from cronwise.formats.parsed import Note, Parsed, Progress, no_progress
from cronwise.host.accounts import own_name
from cronwise.host.caller import Caller
from cronwise.host.root_access import as_named_by_caller
from cronwise.host.text_files import decode_text
from cronwise.host.toml_files import parse_toml
from cronwise.operations.files.inputs import PIPED, STDIN, Input, full_path, read_input
from cronwise.operations.files.reconcile import IMPORTED, JOB_FILE, Action, Report
from cronwise.operations.files.storing import ImportOptions, Kind, Source, store_sources
from cronwise.operations.files.timers import read_timer
from cronwise.operations.jobs.warnings import job_warnings

_MOST_CHECKED = 200  # Checking a job searches the PATH, which is slow.


def read_lines(
    space: Workspace,
    file: Input,
    dialect: str,
    overrides: dict[str, str],
    progress: Progress = no_progress,
) -> Parsed:
    reading = Reading(dialect, space.clock(), space.system_zone(), overrides, progress)
    return read_dialect(decode_text(file.data, file.label), reading)


def crontab_source(
    space: Workspace,
    file: Input,
    dialect: str | None,
    overrides: dict[str, str],
    source: str | None,
    mode: ImportOptions,
) -> Source:
    dialect, options = dialect or dialect_of(file.identity), {"base_env": "cron"} | overrides
    if file.identity.lower().endswith(".toml"):
        raise BadInput(f"{printable(file.label)} is a job file.", "Use `cronwise apply`.")
    if dialect == "system" and "user" in overrides:
        raise BadInput("--user does not fit a system crontab, whose lines name their accounts.")
    user = options.pop("user", None) or spool_owner(file.identity)
    if user and user != own_name():
        options["user"] = user
    identity = file.identity
    if identity == PIPED and "user" in options:
        identity += f" of {user}"
    parsed = read_lines(space, file, dialect, options, mode.progress)
    _refuse_empty_pipe(file, mode)
    name = IMPORTED + printable(source or identity)
    maybe_unrelated = file.identity == PIPED and not source and not mode.prune
    return Source(name, Kind.CRONTAB, parsed, file.label, kept_options(overrides), maybe_unrelated)


def kept_options(given: Mapping[str, object]) -> list[str]:
    return [key for key in ("catch_up", "overlap") if key not in given]


def calendar_source(
    space: Workspace,
    file: Input,
    given: Mapping[str, object],
    caller: Caller,
    source: str | None,
    mode: ImportOptions,
) -> Source:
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
    identity = "calendar on stdin" if file.identity == PIPED else file.identity
    name = IMPORTED + printable(source or identity)
    return Source(name, Kind.CALENDAR, parsed, file.label, kept_options(given))


def timer_source(
    space: Workspace, path: str, overrides: dict[str, str], source: str | None
) -> Source:
    if path == STDIN:
        raise BadInput("a timer cannot be piped in, since its service lies beside it.")
    if path.endswith(".service"):
        raise BadInput(f"{printable(path)} is a service.", "Import the timer that starts it.")
    with as_named_by_caller(path):
        name = IMPORTED + printable(source or timer_identity(path))
    kept = [] if "overlap" in overrides else ["overlap"]  # A timer has its own word on catching up.
    return Source(name, Kind.TIMER, read_timer(space, path, overrides), path, kept)


def timer_identity(path: str) -> str:
    """The link that enables a timer is that timer too."""
    folder, name = os.path.split(os.path.abspath(path))
    if folder.endswith(".wants"):
        above = os.path.dirname(folder)
        is_above = os.path.exists(os.path.join(above, name))
        folder = above if is_above else os.path.dirname(os.path.realpath(path))
    return full_path(os.path.join(folder, name))


def holds_a_calendar(file: Input) -> bool:
    return file.label.lower().endswith(".ics") or is_calendar(decode_text(file.data, file.label))


def job_file_source(file: Input, context: Context, mode: ImportOptions, with_lines: bool) -> Source:
    mode.progress([], "Parsing")
    document = _as_toml(file)
    if mode.prune and document.keys() <= {"defaults"}:
        raise BadInput(
            f"{printable(file.label)} is empty, as when writing it fails, so nothing was pruned.",
            "To cancel all of its jobs, give a file that has only the line [jobs].",
        )
    lines = cache(lambda: lines_of_jobs(decode_text(file.data, file.label)) if with_lines else {})

    def line_of(job: str) -> int | None:
        return lines().get(job)

    context = Context(context.now, context.zone, file.folder)
    parsed = read_job_file(document, context, mode.progress, line_of)
    return Source(JOB_FILE + file.identity, Kind.JOB_FILE, parsed, file.label, line_of=line_of)


def apply_job_file(space: Workspace, file: Input, mode: ImportOptions) -> Report:
    context = Context(space.clock(), space.system_zone())
    source = job_file_source(file, context, mode, with_lines=False)
    return store_job_files(space, [source], mode, context.now)[0]


def store_job_files(
    space: Workspace, sources: list[Source], mode: ImportOptions, read_at: int
) -> list[Report]:
    reports = store_sources(space, sources, mode, read_at=read_at)
    changed = (
        (report, change.job)
        for report in reports
        for change in report.changes
        if change.action != Action.UNCHANGED
    )
    for report, job in mode.progress(list(islice(changed, _MOST_CHECKED)), "Checking"):
        warnings = job_warnings(space, job.spec) if job.state in LIVE else []
        report.warnings += [Note(None, f"job {quoted(job.name)}: {each}") for each in warnings]
    return reports


def _as_toml(file: Input) -> dict[str, Any]:
    try:
        return parse_toml(file.data, file.label)
    except BadInput as error:
        if re.search(rb"(?m)^(@\w+|([\d*/,-]+[ \t]+){2}\S+)[ \t]", file.data[:4096]):
            raise BadInput(error.message, "For a crontab, use `cronwise import`.") from error
        raise


def _refuse_empty_pipe(file: Input, mode: ImportOptions) -> None:
    if mode.prune and file.identity == PIPED and not file.data:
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
    return store_sources(space, [Source(source, Kind.CRONTAB, parsed)], mode)[0]
