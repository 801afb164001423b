"""Making a job of each script in cron.daily and its kin."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import OPTIONS, JobSpec
from cronwise.core.options import kinds
from cronwise.core.shell import shell_line
from cronwise.core.text import from_bytes, listed, printable
from cronwise.engine.workspace import Workspace
from cronwise.formats import run_parts
from cronwise.formats.dialects import DIALECT_DEFAULTS, Reading, dialect_of, read_dialect
from cronwise.formats.naming import as_name
from cronwise.formats.parsed import Entry, Parsed
from cronwise.host.cron_folders import PERIODS, folder_name, why_cron_skips
from cronwise.host.root_access import as_named_by_caller
from cronwise.host.text_files import decode_text
from cronwise.operations.files.importing import kept_options
from cronwise.operations.files.inputs import full_path, read_input
from cronwise.operations.files.line_matching import as_applied
from cronwise.operations.files.reconcile import IMPORTED
from cronwise.operations.files.storing import Kind, Source

# The times of Debian's /etc/crontab.
DEFAULT_TIMES = {
    "hourly": "17 * * * *",
    "daily": "25 6 * * *",
    "weekly": "47 6 * * 7",
    "monthly": "52 6 1 * *",
    "yearly": "57 6 1 1 *",
}
_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/sbin:/bin:/usr/sbin:/usr/bin"
_BYTES_SEARCHED = 8192


class Starter(NamedTuple):
    """A line that gives a folder to run-parts."""

    file: str
    line: int | None
    spec: JobSpec

    @property
    def is_anacron(self) -> bool:
        return dialect_of(self.file) == "anacron"

    def __str__(self) -> str:
        return f"line {self.line} of {printable(self.file)}"


class ScriptFolder(NamedTuple):
    path: str
    starters: list[Starter]
    default: str | None = None  # The time that new jobs got, for want of a starter.


def stop_advice(starters: list[Starter]) -> str:
    """A script cannot be taken from run-parts alone, since its job runs it where it is."""
    return f"Once all its scripts are imported, comment out {listed(list(map(str, starters)))}."


def is_same_folder(named: str, folder: str) -> bool:
    """The crontab of a copied or mounted /etc still says /etc."""
    return named == f"/etc/{os.path.basename(folder)}" or os.path.realpath(named) == folder


def find_starters(folder: str, now: int, zone: str) -> list[Starter]:
    """The lines beside this folder that run it, with the one that is in effect first."""
    etc, found = os.path.dirname(folder), []
    programs = os.path.dirname(etc).rstrip("/") + os.path.dirname(run_parts.ANACRON)
    # Removing anacron's package leaves its anacrontab behind.
    has_anacron = os.path.exists(f"{programs}/anacron") or not os.path.isdir(programs)
    for path in _tables(etc, has_anacron):
        with suppress(BadInput):
            if b"run-parts" in (data := read_input(path).data):
                dialect = "anacron" if dialect_of(path) == "anacron" else "system"
                reading = Reading(dialect, now, zone, {"base_env": "cron"})
                found += [
                    Starter(path, entry.line, entry.spec)
                    for entry in read_dialect(decode_text(data, path), reading).entries
                    if any(is_same_folder(f, folder) for f in run_parts.folders_run_by(entry.spec))
                ]
    if os.path.exists(f"{programs}/anacron"):
        return [each for each in found if not run_parts.gives_way_to_anacron(each.spec.command)]
    return found


def _tables(etc: str, has_anacron: bool) -> Iterator[str]:
    paths = [os.path.join(etc, name) for name in ["anacrontab"] * has_anacron + ["crontab"]]
    with suppress(OSError):
        folder = os.path.join(etc, "cron.d")
        paths += [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    return (path for path in paths if os.path.isfile(path) and not why_cron_skips(path))


def line_of_systemd_exit(path: str) -> int | None:
    with suppress(OSError), as_named_by_caller(path), open(path, "rb") as file:
        return run_parts.line_of_systemd_exit(from_bytes(file.read(_BYTES_SEARCHED)))
    return None


def _has_default_policies(spec: JobSpec) -> bool:
    """Whether they seem to come from cron or anacron, and not from --catch-up or --overlap."""
    defaults = (DIALECT_DEFAULTS[dialect] for dialect in ("system", "anacron"))
    return (spec.catch_up, spec.overlap) in [(each.catch_up, each.overlap) for each in defaults]


class ScriptReader:
    """Reads the scripts of one import. It looks up each folder's time only once."""

    def __init__(
        self, space: Workspace, overrides: dict[str, str], reserved_names: set[str]
    ) -> None:
        self._space, self._overrides, self._names = space, overrides, set(reserved_names)
        self.folders: dict[str, ScriptFolder] = {}

    def read(self, path: str, source: str | None) -> Source:
        whole, parsed = full_path(path), Parsed()
        folder, script = os.path.split(whole)
        name, period = IMPORTED + printable(source or whole), PERIODS[folder_name(path)]
        with as_named_by_caller(path):
            if not os.stat(path).st_mode & 0o111:
                raise BadInput(f"{printable(path)} is not executable.", "Use chmod +x.")
            if reason := why_cron_skips(path):
                parsed.warn(None, f"it may not have run so far, since {reason}.")
        if line := line_of_systemd_exit(path):
            parsed.warn(
                line,
                "the script exits here if systemd is running, and its job then does nothing. "
                "On such a machine, import its timer instead.",
            )
        earlier = next(iter(self._space.store.jobs.from_source(name)), None)
        command = OPTIONS["command"].read(shell_line([whole]), kinds.NO_CONTEXT)
        before = as_applied(earlier) if earlier else None
        spec = self._spec(folder, period, command, before)
        wanted = earlier.name if earlier else self._name(as_name(script), period)
        parsed.add(Entry(None, spec.but(**self._overrides), wanted))
        is_new_starter = before and before.timing != spec.timing and _has_default_policies(before)
        kept = [] if is_new_starter else kept_options(self._overrides)
        return Source(name, Kind.SCRIPT, parsed, path, kept)

    def _spec(self, folder: str, period: str, command: str, earlier: JobSpec | None) -> JobSpec:
        space = self._space
        if folder not in self.folders:
            found = find_starters(folder, space.clock(), space.system_zone())
            self.folders[folder] = ScriptFolder(folder, found)
        if starters := self.folders[folder].starters:
            spec = run_parts.as_script_job(starters[0].spec, command)
        elif earlier:  # The line was removed, as we advise, which must not move the job.
            return earlier.but(command=command)
        else:
            self.folders[folder] = ScriptFolder(folder, [], DEFAULT_TIMES[period])
            text = f"PATH={_DEFAULT_PATH}\n{DEFAULT_TIMES[period]} cd / && run-parts"
            reading = Reading("user", space.clock(), space.system_zone(), {"base_env": "cron"})
            spec = run_parts.as_script_job(read_dialect(text, reading).entries[0].spec, command)
        # Like run-parts, the resource lets a folder's scripts run only one at a time.
        return spec.but(
            user=spec.user or ("root" if os.path.dirname(folder) == "/etc" else None),
            resource=OPTIONS["resource"].read([f"cron.{period}"], kinds.NO_CONTEXT),
            description=f"From cron.{period}",
        )

    def _name(self, name: str, period: str) -> str:
        """A package often has a daily script, a weekly script and a timer of one name."""
        if name in self._names or self._space.store.jobs.has_name(name):
            name = f"{name}-{period}"
        self._names.add(name)
        return name
