"""`import` and `apply` of any number of files and folders, all or nothing."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.options.kinds import Context
from cronwise.core.text import printable
from cronwise.engine.workspace import Workspace
from cronwise.formats.naming import as_name
from cronwise.formats.parsed import (
    LARGEST_FILE,
    FileLimitExceeded,
    Note,
    Parsed,
    Totals,
    too_much_together,
)
from cronwise.host.caller import Caller
from cronwise.host.cron_folders import is_script
from cronwise.host.root_access import as_named_by_caller
from cronwise.host.schedulers import timer_template
from cronwise.operations.files.cron_scripts import ScriptFolder, ScriptReader
from cronwise.operations.files.double_runs import warn_of_double_runs
from cronwise.operations.files.folders import Selection
from cronwise.operations.files.importing import (
    calendar_source,
    crontab_source,
    holds_a_calendar,
    job_file_source,
    store_job_files,
    timer_source,
)
from cronwise.operations.files.inputs import PIPED, STDIN, Input, label_of, read_input
from cronwise.operations.files.reconcile import IMPORTED, JOB_FILE, Report
from cronwise.operations.files.storing import ImportOptions, Kind, Source, store_sources


class ImportRequest(NamedTuple):
    dialect: str | None
    overrides: dict[str, str]
    caller: Caller
    source: str | None = None
    command: str | None = None
    tz: str | None = None


class Reading(NamedTuple):
    """The files' bytes, which are read before the database is opened."""

    selection: Selection
    inputs: dict[str, Input | BadInput]  # By path. Scripts and timers are not among them.

    @property
    def lines(self) -> int:
        return sum(f.data.count(b"\n") for f in self.inputs.values() if isinstance(f, Input))

    def input(self, path: str) -> Input:
        if isinstance(found := self.inputs[path], BadInput):
            raise found
        return found


class Batch(NamedTuple):
    selection: Selection
    files: list[tuple[Source, Report]]
    script_folders: list[ScriptFolder]

    @property
    def error_count(self) -> int:
        return sum(len(report.errors) for _, report in self.files)


def read_job_files(selection: Selection) -> Reading:
    return Reading(selection, _read_all(selection, selection.files))


def read_imports(selection: Selection, request: ImportRequest) -> Reading:
    if request.source and (len(selection.files) > 1 or selection.folders):
        raise BadInput("--source names one file.", "Import that file by itself.")
    paths = [path for path in selection.files if not _kind_by_path(path, request.dialect)]
    inputs = _read_all(selection, paths)
    has_calendar = any(_is_calendar(f, request) for f in inputs.values() if isinstance(f, Input))
    if has_calendar and request.command is None:
        raise BadInput("for a calendar, say what each event runs: --command LINE.")
    if not has_calendar and (request.command, request.tz) != (None, None) and selection.files:
        label = printable(label_of(selection.files[0]))
        raise BadInput(f"--command and --tz are for a calendar, which {label} is not.")
    return Reading(selection, inputs)


def _read_all(selection: Selection, paths: list[str]) -> dict[str, Input | BadInput]:
    inputs: dict[str, Input | BadInput] = {}
    size, piped = 0, []
    for path in paths:
        try:
            inputs[path] = file = read_input(path)
        except BadInput as error:
            if selection.is_one_file:
                raise
            inputs[path] = error
            continue
        if (size := size + len(file.data)) > LARGEST_FILE:
            raise too_much_together(f"{LARGEST_FILE // 2**20} MiB")
        piped += [path] * (file.identity == PIPED)
    if len(piped) > 1:
        raise BadInput(
            f"{printable(piped[0])} and {printable(piped[1])} are both pipes, which later commands"
            " could not tell apart.",
            "Save them as files, or give one at a time.",
        )
    return inputs


def _kind_by_path(path: str, dialect: str | None) -> Kind | None:
    if dialect == "timer" or (dialect is None and path.endswith((".timer", ".service"))):
        return Kind.TIMER
    return Kind.SCRIPT if dialect is None and path != STDIN and is_script(path) else None


def _is_calendar(file: Input, request: ImportRequest) -> bool:
    return request.dialect == "ics" or (request.dialect is None and holds_a_calendar(file))


def import_all(
    space: Workspace, reading: Reading, request: ImportRequest, mode: ImportOptions
) -> Batch:
    selection, (dialect, overrides, caller, name, command, tz) = reading.selection, request
    kinds = {path: _kind_by_path(path, dialect) for path in selection.files}
    timers = {
        as_name(os.path.basename(p).removesuffix(".timer")) for p in kinds if kinds[p] == Kind.TIMER
    }
    scripts = ScriptReader(space, overrides, timers)

    def source_of(path: str) -> Source:
        if kinds[path] == Kind.TIMER:
            return timer_source(space, path, overrides, name)
        if kinds[path] == Kind.SCRIPT:
            return scripts.read(path, name)
        file = reading.input(path)
        if command is not None and _is_calendar(file, request):
            options = overrides | {"command": command} | ({"tz": tz} if tz else {})
            return calendar_source(space, file, options, caller, name, mode)
        return crontab_source(space, file, dialect, overrides, name, mode)

    sources = [*_sources(selection, source_of), *_deleted(space, IMPORTED, selection)]
    files = list(zip(sources, store_sources(space, sources, mode), strict=True))
    warn_of_double_runs(space, files)
    return Batch(selection, files, list(scripts.folders.values()))


def apply_all(space: Workspace, reading: Reading, mode: ImportOptions) -> Batch:
    selection, context = reading.selection, Context(space.clock(), space.system_zone())

    def source_of(path: str) -> Source:
        return job_file_source(reading.input(path), context, mode, not selection.is_one_file)

    sources = [*_sources(selection, source_of), *_deleted(space, JOB_FILE, selection)]
    if not sources:
        folder = printable(next(iter(selection.folders.values())))
        raise BadInput(f"{folder} holds no job file.", "Their names end in .toml.")
    reports = store_job_files(space, sources, mode, context.now)
    return Batch(selection, list(zip(sources, reports, strict=True)), [])


def _sources(selection: Selection, source_of: Callable[[str], Source]) -> Iterable[Source]:
    """Among several files, one that cannot be read is one more error in the list."""
    totals, sources = Totals(), dict[str, Source]()
    for path in selection.files:
        try:
            source = source_of(path)
        except BadInput as error:
            if selection.is_one_file:
                raise
            if isinstance(error, FileLimitExceeded):
                raise BadInput(
                    f"{printable(label_of(path))}: {error.message}", error.fix
                ) from error
            parsed = Parsed(errors=[Note(None, str(error))])
            source = Source(f"unread:{printable(path)}", Kind.UNREAD, parsed, label_of(path))
        totals.add(source.parsed)
        sources.setdefault(source.name, source)
    return sources.values()


def _deleted(space: Workspace, prefix: str, selection: Selection) -> Iterator[Source]:
    """An empty source for each file that has jobs, and has gone from one of the given folders."""
    folders = {prefix + printable(real): given for real, given in selection.folders.items()}
    present = {key: _names_in(given) for key, given in folders.items()}
    for name in space.store.jobs.sources() if folders else []:
        folder, file = os.path.split(name)
        is_instance = "@" in file and file.endswith(".timer")  # Its file is the template.
        stored_as = timer_template(file) if is_instance else file
        if folder in folders and present[folder].isdisjoint([file, stored_as]):
            yield Source(name, Kind.DELETED, Parsed(), os.path.join(folders[folder], file))


def _names_in(folder: str) -> set[str]:
    with as_named_by_caller(folder):
        return set(map(printable, os.listdir(folder)))
