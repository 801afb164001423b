"""What `doctor` finds out about imported jobs that cron, anacron or a timer still runs."""

import os
import shlex
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from cronwise.core.errors import BadInput, CronwiseError
from cronwise.core.jobs.job import Job, State
from cronwise.core.text import printable
from cronwise.engine.workspace import Workspace
from cronwise.formats.dialects import dialect_of, spool_owner
from cronwise.formats.systemd.manager import manager_of
from cronwise.host import cron_folders, schedulers
from cronwise.host.accounts import own_name
from cronwise.host.probe import NoAnswer, probe
from cronwise.host.schedulers import Machine
from cronwise.operations.files.cron_scripts import find_starters, line_of_systemd_exit, stop_advice
from cronwise.operations.files.discovery import command_key, crontab_command, read_table
from cronwise.operations.files.double_runs import describe_double, path_of, run_twice
from cronwise.operations.files.inputs import STDIN, read_input
from cronwise.operations.files.line_matching import as_applied
from cronwise.operations.files.timers import disable_command
from cronwise.operations.insight.findings import OK, WARNING, Finding

_CHECK = "imports"


def examine_imports(space: Workspace, machine: Machine) -> Iterator[Finding]:
    loaded = space.store.jobs.loaded_source()  # A daemon reads this file in place of cron.
    jobs = [
        j for j in space.store.jobs.imported() if j.state == State.ACTIVE and j.source != loaded
    ]
    findings = list(_Examiner(space, machine).examine(jobs))
    yield from findings
    if jobs and not findings:
        yield Finding(_CHECK, OK, "no crontab or timer that was found still runs an imported job")


def _warning(jobs: list[Job], message: str, fix: str) -> Finding:
    return Finding(_CHECK, WARNING, message, fix, tuple(job.name for job in jobs))


class _Examiner:
    def __init__(self, space: Workspace, machine: Machine) -> None:
        self._machine, self._now, self._zone = machine, space.clock(), space.system_zone()
        self._silent: list[str] = []
        self._is_turned_off = cache(self._ask_if_turned_off)

    def examine(self, jobs: list[Job]) -> Iterator[Finding]:
        tables, folders, timers = defaultdict(list), defaultdict(list), defaultdict(list)
        for job in jobs:
            path = path_of(job.source)
            if path and path.endswith(".timer"):
                timers[path].append(job)
            elif path and cron_folders.is_script(path):
                folders[os.path.dirname(path)].append(job)
            else:
                for table in self._tables_of(job, path):
                    tables[table].append(job)
        looks = [
            *((path, partial(self._table, path, own)) for path, own in tables.items()),
            *((folder, partial(self._folder, folder, own)) for folder, own in folders.items()),
            ("the folders of timers", partial(self._timers, timers)),
            *([("the folders of scripts", partial(self._lines, jobs))] if folders else []),
        ]
        for what, look in looks:
            try:
                yield from look()
            except NoAnswer:
                self._silent.append("`crontab -l`" if what == STDIN else printable(what))
            if len(self._silent) > 2:  # Probably one dead mount, which would cost time for each.
                break
        for what in dict.fromkeys(self._silent):
            message = f"{what} did not answer, so some jobs may run twice unnoticed"
            yield Finding(_CHECK, WARNING, message, "Find out why it hangs, and try again.")

    def _tables_of(self, job: Job, path: str | None) -> list[str]:
        """Where cron would have this job. A piped or copied crontab came from an account's."""
        if path and (spool_owner(path) or dialect_of(path) != "user"):
            return [path]
        if (spec := as_applied(job)) is None or not spec.cron:
            return []
        if spec.user in (None, own_name()):
            return [STDIN]
        return [self._machine.path(f"{spool}/{spec.user}") for spool in cron_folders.SPOOLS]

    def _table(self, path: str, jobs: list[Job]) -> Iterator[Finding]:
        try:
            if path == STDIN:
                data = schedulers.own_crontab(self._machine)
            else:
                data = probe(partial(_read_if_cron_would, path), self._machine.seconds)
            keys = {command_key(entry.spec) for entry in read_table(data, path, self._now).entries}
        except NoAnswer:
            raise
        except CronwiseError:
            return
        twice = [job for job in jobs if (spec := as_applied(job)) and command_key(spec) in keys]
        who = "anacron" if dialect_of(path) == "anacron" else "cron"
        if not twice or self._is_turned_off(who == "anacron"):
            return
        place, fix = printable(path), "Comment out what was imported there."
        if path == STDIN:
            place = "your crontab"
            fix = f"Comment out what was imported, with `{crontab_command()} -e`."
        elif owner := spool_owner(path):
            edit = f"{crontab_command()} -u {printable(shlex.quote(owner))} -e"
            fix = f"Comment out what was imported, with `{edit}`."
        yield _warning(twice, f"still run by {who} too, from {place}", fix)

    def _folder(self, folder: str, jobs: list[Job]) -> Iterator[Finding]:
        has_systemd = os.path.isdir(self._machine.path("run/systemd/system"))
        paths = {job.name: path_of(job.source) or "" for job in jobs}

        def is_run(path: str) -> bool:
            is_idle = has_systemd and line_of_systemd_exit(path)
            return os.path.isfile(path) and not (cron_folders.why_cron_skips(path) or is_idle)

        starters, names = probe(
            lambda: (
                find_starters(folder, self._now, self._zone),
                {name for name, path in paths.items() if is_run(path)},
            ),
            self._machine.seconds,
        )
        starters = [each for each in starters if not self._is_turned_off(each.is_anacron)]
        if starters and names:
            who = "anacron" if starters[0].is_anacron else "cron"
            message = f"still run by {who} too, as part of {printable(folder)}"
            yield _warning(
                [job for job in jobs if job.name in names], message, stop_advice(starters)
            )

    def _lines(self, jobs: list[Job]) -> Iterator[Finding]:
        def look() -> list[Finding]:
            return [_warning([job], *describe_double(job, own)) for job, own in run_twice(jobs)]

        yield from probe(look, self._machine.seconds)

    def _timers(self, timers: dict[str, list[Job]]) -> Iterator[Finding]:
        for system in (False, True):
            own = [path for path in timers if manager_of(path).is_user != system]
            if not own:
                continue
            folders = [*schedulers.unit_folders(self._machine, system), *map(os.path.dirname, own)]
            look = partial(schedulers.enabled_timers, list(dict.fromkeys(folders)))
            running = set(probe(look, self._machine.seconds))
            try:
                running |= schedulers.active_timers(self._machine, system)
            except NoAnswer:
                self._silent.append("`systemctl`")
            for path in own:
                if (name := os.path.basename(path)) in running:
                    fix = f"Run `{printable(disable_command(path))}`."
                    yield _warning(timers[path], f"still run by systemd too, as {name}", fix)

    def _ask_if_turned_off(self, anacron: bool) -> bool:
        with suppress(NoAnswer):
            return schedulers.is_cron_turned_off(self._machine, anacron)
        return False


def _read_if_cron_would(path: str) -> bytes:
    with suppress(BadInput):
        if os.path.isfile(path) and not cron_folders.why_cron_skips(path):
            return read_input(path).data
    return b""
