"""Bringing in a crontab or a job file. Each is one transaction: all of it happens, or none."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.kinds import Context
from cronwise.core.text import from_bytes, printable
from cronwise.formats.dialects import Reading, dialect_of, read_dialect
from cronwise.formats.job_file import read_job_file
from cronwise.formats.parsed import LARGEST_FILE, Note, Parsed, Progress, silently
from cronwise.host.accounts import why_not_as
from cronwise.host.text_files import decode_text, parse_toml, read_limited
from cronwise.operations.reconcile import IMPORTED, JOB_FILE, Reconciler, Report
from cronwise.operations.workspace import Workspace

STDIN = "-"


class Input(NamedTuple):
    label: str  # For messages.
    identity: str  # The same however the path was spelled.
    folder: str
    data: bytes


class Manner(NamedTuple):
    dry_run: bool = False
    prune: bool = False
    skip_bad: bool = False
    progress: Progress = silently


class _Undo(Exception):
    pass


def read_input(path: str) -> Input:
    try:
        if path == STDIN:
            data = read_limited(sys.stdin.buffer, "the input", LARGEST_FILE)
            return Input("the input", "stdin", from_bytes(os.getcwdb()), data)
        with open(path, "rb") as file:
            data = read_limited(file, path, LARGEST_FILE)
    except OSError as error:
        raise BadInput(f"cannot read {printable(path)}: {error.strerror}.") from error
    # The file's own link is not followed, since deployments swap it for each version.
    folder, name = os.path.split(os.path.abspath(path))
    folder = os.path.realpath(folder)
    if not os.path.isfile(path) or re.fullmatch(r"/dev|/dev/fd|/proc/.*", folder):
        return Input(path, "stdin", from_bytes(os.getcwdb()), data)  # As with <(crontab -l).
    return Input(path, printable(os.path.join(folder, name)), folder, data)


def read_lines(
    space: Workspace,
    file: Input,
    dialect: str,
    overrides: dict[str, str],
    progress: Progress = silently,
) -> Parsed:
    reading = Reading(dialect, space.clock(), space.system_zone(), overrides, progress)
    return read_dialect(decode_text(file.data, file.label), reading)


def import_crontab(
    space: Workspace,
    file: Input,
    dialect: str | None,
    overrides: dict[str, str],
    source: str | None,
    manner: Manner,
) -> Report:
    dialect = dialect or dialect_of(file.identity)
    parsed = read_lines(space, file, dialect, {"base_env": "cron"} | overrides, manner.progress)
    return store_parsed(space, IMPORTED + printable(source or file.identity), parsed, manner)


def apply_job_file(space: Workspace, file: Input, manner: Manner) -> Report:
    context = Context(space.clock(), space.system_zone(), file.folder)
    parsed = read_job_file(parse_toml(file.data, file.label), context, manner.progress)
    return store_parsed(space, JOB_FILE + file.identity, parsed, manner, read_at=context.now)


def load_file(space: Workspace, path: str, dialect: str | None, folder: str) -> Report:
    """For `daemon --load`: the file is the truth, and its jobs get the daemon's environment."""
    file, manner = read_input(path), Manner(prune=True)
    if dialect is None and path.lower().endswith(".toml"):
        return apply_job_file(space, file, manner)

    def read_as(dialect: str) -> Parsed:
        return read_lines(space, file, dialect, {"cwd": folder} if dialect == "supercronic" else {})

    parsed = read_as(dialect or dialect_of(path))
    if dialect is None and any("--format supercronic" in error.message for error in parsed.errors):
        parsed = read_as("supercronic")  # The usual dialect in a container.
    return store_parsed(space, IMPORTED + file.identity, parsed, manner)


def store_parsed(
    space: Workspace,
    source: str,
    parsed: Parsed,
    manner: Manner,
    also: Callable[[], None] = lambda: None,
    read_at: int | None = None,
) -> Report:
    """`also` is done in the same transaction. A dry run does everything, and then undoes it."""
    _check_accounts(parsed, manner.dry_run)
    report = Report(parsed.warnings, parsed.errors)
    if not parsed.errors or manner.skip_bad:
        with suppress(_Undo), space.change() as now:
            reconciler = Reconciler(space, source, parsed, read_at or now, manner.progress)
            report = reconciler.report
            (reconciler.match_names if source.startswith(JOB_FILE) else reconciler.match_lines)()
            if report.errors and not manner.skip_bad:
                report.changes.clear()
                raise _Undo
            # A job whose line has merely gone bad is not one that the user took out.
            reconciler.find_missing(manner.prune and not report.errors)
            also()
            if manner.dry_run:
                raise _Undo
    for notes in (report.warnings, report.errors):
        notes.sort(key=lambda note: note.line or 0)
    return report


def _check_accounts(parsed: Parsed, dry_run: bool) -> None:
    """A dry run only warns, so that a file can be checked away from the machine that it is for."""
    obstacle, usable = cache(why_not_as), []
    for entry in parsed.entries:
        problem = entry.spec.user and obstacle(entry.spec.user)
        subject = "" if entry.line else f"job '{entry.name}': "
        if problem and dry_run:
            parsed.warnings.append(Note(entry.line, f"{subject}it would be refused: {problem}"))
        elif problem:
            parsed.errors.append(Note(entry.line, subject + problem))
            continue
        usable.append(entry)
    parsed.entries = usable
