"""Asking what cron and systemd schedule on this machine. Nothing here changes anything."""

import glob
import os
import shutil
import subprocess
from typing import NamedTuple

from cronwise.core.errors import CronwiseError
from cronwise.host import systemd
from cronwise.host.accounts import own_home, own_name
from cronwise.host.probe import probe

_SYSTEM_UNITS = ("etc", "run", "usr/local/lib", "usr/lib", "lib")
_CRON_UNITS = ("cron.service", "crond.service", "cronie.service")
_ANACRON_UNITS = ("anacron.timer",)


class Machine(NamedTuple):
    """Where to look, and for whom."""

    root: str
    account: str
    home: str
    config: str  # XDG_CONFIG_HOME
    seconds: float = 3.0  # How long `crontab` or `systemctl` may take.

    @classmethod
    def current(cls) -> "Machine":
        config = os.environ.get("XDG_CONFIG_HOME") or os.path.join(own_home(), ".config")
        return cls("/", own_name(), own_home(), config)

    @property
    def is_root(self) -> bool:
        return self.account == "root"

    def path(self, relative: str) -> str:
        return os.path.join(self.root, relative)


def crontab_program() -> str | None:
    """Cron's own, since a link named `crontab` may lead to cronwise."""
    found = (shutil.which("crontab", path=folder or ".") for folder in os.get_exec_path())
    others = (p for p in found if p and os.path.basename(os.path.realpath(p)) != "cronwise")
    return next(others, None)


def own_crontab(machine: Machine) -> bytes:
    """Empty if there is none. Raises NoAnswer if `crontab` hangs."""
    if (program := crontab_program()) is None:
        return b""

    def ask() -> bytes:
        try:
            done = subprocess.run([program, "-l"], capture_output=True, stdin=subprocess.DEVNULL)
        except OSError as error:
            raise CronwiseError(f"it cannot be run: {error.strerror}.") from error
        # No exit status tells a missing crontab from one that this account may not have.
        return b"" if done.returncode else done.stdout

    return probe(ask, machine.seconds)


def unit_folders(machine: Machine, system: bool) -> list[str]:
    """In systemd's order of precedence."""
    shared = [machine.path(f"{f}/systemd/{'system' if system else 'user'}") for f in _SYSTEM_UNITS]
    own = (machine.config, os.path.join(machine.home, ".local/share"))
    config, data = (os.path.join(folder, "systemd/user") for folder in own)
    return shared if system else [config, *shared[:2], data, *shared[2:]]


def enabled_timers(folders: list[str]) -> dict[str, str]:
    """Each enabled timer's file, by name. The links say this even where no manager answers."""
    timers = {}
    for folder in folders:
        for link in sorted(glob.glob(os.path.join(glob.escape(folder), "*.wants", "*.timer"))):
            name = os.path.basename(link)
            if path := unit_file(folders, name):
                timers[name] = path
    return timers


def timer_template(name: str) -> str:
    """The name of an instance's template. Any other name stays as it is."""
    return f"{name.partition('@')[0]}@.timer" if "@" in name else name


def unit_file(folders: list[str], name: str) -> str | None:
    """None if it is masked or missing. An instance is named as if it lay beside its template."""
    for file in dict.fromkeys([name, timer_template(name)]):
        for folder in folders:
            if os.path.exists(path := os.path.join(folder, file)):
                return None if os.path.realpath(path) == os.devnull else os.path.join(folder, name)
    return None


def active_timers(machine: Machine, system: bool) -> set[str]:
    """One that was started need not be enabled. Raises NoAnswer if `systemctl` hangs."""
    units = _show(machine, system, "*.timer")
    return {unit.get("Id", "") for unit in units if unit.get("ActiveState") == "active"}


def is_cron_turned_off(machine: Machine, anacron: bool) -> bool:
    """Whether systemd knows the scheduler's units, and neither runs nor will start any of them."""
    units = _show(machine, True, *_CRON_UNITS, *(_ANACRON_UNITS if anacron else ()))
    known = [unit for unit in units if unit.get("LoadState") in ("loaded", "masked")]
    return bool(known) and all(
        unit.get("ActiveState") != "active" and unit.get("UnitFileState") != "enabled"
        for unit in known
    )


def _show(machine: Machine, system: bool, *units: str) -> list[dict[str, str]]:
    asked = "--property=Id,LoadState,ActiveState,UnitFileState"
    try:
        text = probe(lambda: systemd.systemctl(system, "show", asked, *units), machine.seconds)
    except systemd.SystemdError:
        return []
    blocks = (block.splitlines() for block in text.split("\n\n"))
    return [dict(line.partition("=")[::2] for line in lines) for lines in blocks]
