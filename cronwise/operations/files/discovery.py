"""`import` with no path: what cron, anacron and systemd schedule for an account."""

import os
import shlex
import shutil
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import closing
from enum import StrEnum
from typing import NamedTuple

from cronwise.core.errors import BadInput, CronwiseError
from cronwise.core.jobs.job import Job
from cronwise.core.jobs.spec import JobSpec
from cronwise.core.text import counted, printable
from cronwise.formats import run_parts
from cronwise.formats.dialects import Reading, dialect_of, read_dialect, spool_owner
from cronwise.formats.parsed import Parsed
from cronwise.formats.systemd.manager import manager_of
from cronwise.formats.systemd.timers import read_timer_file
from cronwise.host import cron_folders, schedulers
from cronwise.host.accounts import find_account, own_name
from cronwise.host.home import Home
from cronwise.host.probe import NoAnswer
from cronwise.host.schedulers import Machine
from cronwise.host.text_files import decode_text
from cronwise.operations.files.cron_scripts import line_of_systemd_exit
from cronwise.operations.files.double_runs import path_of
from cronwise.operations.files.inputs import STDIN, full_path, read_input
from cronwise.operations.files.line_matching import as_applied
from cronwise.store.store import open_store

_BUSY_TIMEOUT = 10.0


class Scheduler(StrEnum):
    CRON = "cron"
    ANACRON = "anacron"
    SCRIPT = "run-parts"
    TIMER = "timer"


class Found(NamedTuple):
    scheduler: Scheduler
    path: str  # `-` for the account's own crontab.
    jobs: int
    imported_jobs: int
    left_out: str | None = None  # Why the command for everything leaves it out.

    @property
    def is_imported(self) -> bool:
        return 0 < self.jobs == self.imported_jobs


class Survey(NamedTuple):
    found: list[Found]
    warnings: list[str]

    def command_for_all(self) -> str | None:
        """A folder stands for its files if all of them are wanted."""
        wanted = {each.path for each in self.found if not (each.is_imported or each.left_out)}
        partly = {os.path.dirname(each.path) for each in self.found if each.path not in wanted}
        paths = []
        for path in (each.path for each in self.found if each.path in wanted):
            folder = os.path.dirname(path)
            is_cron_folder = os.path.basename(folder) in cron_folders.CRON_FOLDERS
            paths.append(folder if is_cron_folder and folder not in partly else path)
        return import_command(list(dict.fromkeys(paths))) if paths else None


def import_command(paths: list[str]) -> str:
    command = shlex.join(["cronwise", "import", *paths])
    return f"{crontab_command()} -l | {command}" if STDIN in paths else command


def crontab_command() -> str:
    program = schedulers.crontab_program()
    return shlex.quote(program) if program and program != shutil.which("crontab") else "crontab"


def command_key(spec: JobSpec) -> Hashable:
    """A line is known by what it runs, however it was imported and whatever its time now is."""
    return spec.command.strip(), spec.user or own_name()


def read_table(data: bytes, path: str, now: int) -> Parsed:
    """A crontab or anacrontab of this machine."""
    owner = spool_owner(path)
    dialect = "user" if path == STDIN else dialect_of(path)
    reading = Reading(dialect, now, "UTC", {"user": owner} if owner else {})
    return read_dialect(decode_text(data, path), reading)


def imported_jobs(home: Home) -> list[Job]:
    """Where there is no database yet, none is made."""
    if not (home.url or os.path.exists(home.database)):
        return []
    with closing(open_store(home, _BUSY_TIMEOUT)) as store:
        return store.jobs.imported()


def survey(machine: Machine, imported: list[Job], now: int) -> Survey:
    looker = _Looker(machine, imported, now)
    found = [*looker.own_crontab(), *(looker.system_cron() if machine.is_root else [])]
    for system in (False, True) if machine.is_root else (False,):
        found += looker.timers(system)
    return Survey(found, looker.warnings)


class _Looker:
    def __init__(self, machine: Machine, imported: list[Job], now: int) -> None:
        self._machine, self._now = machine, now
        self.warnings: list[str] = []
        jobs = [job for job in imported if job.pruned_from is None]
        self._commands = Counter(command_key(spec) for job in jobs if (spec := as_applied(job)))
        self._programs = {spec.command for job in jobs if (spec := as_applied(job))}
        self._paths = {path for job in jobs if (path := path_of(job.source))}
        self._has_own_crontab = False

    def own_crontab(self) -> Iterator[Found]:
        """Its file in the spool is the better name for it, if it was imported from there."""
        if any(spool_owner(path) == self._machine.account for path in self._paths):
            return
        try:
            data = schedulers.own_crontab(self._machine)
            self._has_own_crontab = bool(data)
            yield from self._table(STDIN, data)
        except CronwiseError as error:
            self.warnings.append(f"`crontab -l` is left out: {error.message}")

    def system_cron(self) -> Iterator[Found]:
        path = self._machine.path
        tables = [path("etc/crontab"), *self._files("etc/cron.d"), path("etc/anacrontab")]
        for spool in cron_folders.SPOOLS:
            files = self._files(spool)
            is_listed = self._has_own_crontab
            tables += [
                f for f in files if not (is_listed and spool_owner(f) == self._machine.account)
            ]
        for table in filter(os.path.isfile, tables):
            try:
                yield from self._table(table, read_input(table).data)
            except BadInput as error:
                self.warnings.append(error.message)
        has_systemd = os.path.isdir(path("run/systemd/system"))
        for script in (f for name in cron_folders.PERIODS for f in self._files(f"etc/{name}")):
            is_idle = has_systemd and line_of_systemd_exit(script)
            is_imported = self._has(script) or full_path(script) in self._programs
            left_out = "it does nothing while systemd runs" if is_idle else None
            yield Found(Scheduler.SCRIPT, script, 1, int(is_imported), left_out)

    def timers(self, system: bool) -> Iterator[Found]:
        folders = schedulers.unit_folders(self._machine, system)
        timers = schedulers.enabled_timers(folders)
        try:
            for name in schedulers.active_timers(self._machine, system) - timers.keys():
                if name.endswith(".timer") and (path := schedulers.unit_file(folders, name)):
                    timers[name] = path
        except NoAnswer as error:
            whose = "--system" if system else "--user"
            self.warnings.append(f"`systemctl {whose}` is left out: {error.message}")
        # A timer may have been imported from a copy, as one with a sandbox must be.
        copies = (path for path in self._paths if path.endswith(".timer"))
        known = {os.path.basename(p) for p in copies if manager_of(p).is_user != system}
        for name, path in sorted(timers.items()):
            is_imported = self._has(path) or name in known
            left_out = None if is_imported else _why_not_timer(name, path, self._now)
            yield Found(Scheduler.TIMER, path, 1, int(is_imported), left_out)

    def _has(self, path: str) -> bool:
        return printable(full_path(path)) in self._paths

    def _files(self, relative: str) -> list[str]:
        folder = self._machine.path(relative)
        try:
            paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self.warnings.append(f"cannot read {printable(folder)}: {error.strerror}.")
            return []
        return [p for p in paths if os.path.isfile(p) and not cron_folders.why_not_imported(p)]

    def _table(self, path: str, data: bytes) -> Iterator[Found]:
        parsed = read_table(data, path, self._now)
        specs = [entry.spec for entry in parsed.entries]
        if specs or parsed.errors:
            imported = (Counter(map(command_key, specs)) & self._commands).total()
            is_anacron = path != STDIN and dialect_of(path) == "anacron"
            scheduler = Scheduler.ANACRON if is_anacron else Scheduler.CRON
            yield Found(scheduler, path, len(specs), imported, _why_not_table(parsed))


def _why_not_table(parsed: Parsed) -> str | None:
    specs = [entry.spec for entry in parsed.entries]
    if parsed.errors:
        return f"it has {counted(len(parsed.errors), 'bad line')}"
    for user in sorted({spec.user for spec in specs if spec.user}):
        if find_account(user) is None:
            return f"there is no account {printable(user)}"
    return "it only starts anacron or cron's folders" if all(map(_is_starter, specs)) else None


def _is_starter(spec: JobSpec) -> bool:
    folders = map(os.path.basename, run_parts.folders_run_by(spec))
    runs_a_folder = any(f in cron_folders.PERIODS for f in folders) and "/etc/cron." in spec.command
    return runs_a_folder or run_parts.starts_anacron(spec.command)


def _why_not_timer(name: str, path: str, now: int) -> str | None:
    if name == "anacron.timer":
        return "it only starts anacron"
    errors = read_timer_file(path, manager_of(path), {}, now).errors
    return "it would be refused, and its own command says why" if errors else None
