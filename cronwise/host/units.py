"""cronwise's systemd units: where each is, and what its file says. Nothing here asks systemd."""

import os
import re
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from cronwise.core.errors import Problem
from cronwise.core.text import printable
from cronwise.host import systemd
from cronwise.host.home import Home

DATABASE_LINE, VERSION_LINE, PRIVATE_LINE = "# Database: ", "# Unit version: ", "# The file sets "


class Kind(StrEnum):
    """The values are the services' names."""

    DAEMON = "cronwise"
    WEB = "cronwise-web"
    WORKER = "cronwise-worker"


_FLAGS = {Kind.DAEMON: "", Kind.WEB: " --web", Kind.WORKER: " --worker"}


class UnitFile(NamedTuple):
    database: str | None  # None if cronwise did not write the file.
    version: int
    environment_file: str | None
    options: str  # Those of `serve` or `worker`, which `service install` takes too.

    @classmethod
    def parse(cls, text: str) -> "UnitFile":
        def value(pattern: str) -> str | None:
            match = re.search(f"^{pattern}$", text, re.MULTILINE)
            return match[1] if match else None

        # It is deleted with the unit, so a file that someone has added by hand must not match.
        path = value(f"{PRIVATE_LINE}.*\nEnvironmentFile=-?(.*)") or value(
            r"EnvironmentFile=(.*/cluster/database\.env)"  # As version 0.1 wrote it.
        )
        return cls(
            value(f"{DATABASE_LINE}(.*)"),
            int(value(VERSION_LINE + r"(\d{1,9})") or 1),
            path and re.sub(r"\\(.)", r"\1", path).replace("%%", "%"),
            value("ExecStart=.* -m cronwise (?:serve|worker)( .*)") or "",
        )


class Unit(NamedTuple):
    kind: Kind
    system: bool

    @property
    def name(self) -> str:
        return f"{self.kind}.service"

    @property
    def path(self) -> str:
        config = os.environ.get("XDG_CONFIG_HOME", "")
        config = config if os.path.isabs(config) else os.path.expanduser("~/.config")
        folder = "/etc/systemd/system" if self.system else os.path.join(config, "systemd", "user")
        return os.path.join(folder, self.name)

    @property
    def target(self) -> str:
        return "multi-user.target" if self.system else "default.target"

    @property
    def journal_command(self) -> str:
        return f"{self._sudo()}journalctl{'' if self.system else ' --user'} -u {self.kind}"

    def command(self, verb: str) -> str:
        flags = " --system" * self.system + _FLAGS[self.kind]
        return f"{self._sudo()}cronwise service {verb}{flags}"

    def install_command(self) -> str:
        """It repeats the installed unit's options, which installing again would otherwise drop."""
        file = self.read()
        return self.command("install") + printable(file.options if file else "")

    def read(self) -> UnitFile | None:
        """None if it is missing, or out of this account's reach."""
        with suppress(OSError), open(self.path, encoding="utf-8", errors="replace") as file:
            return UnitFile.parse(file.read())
        return None

    def serves(self, home: Home) -> bool:
        file = self.read()
        return file is not None and file.database == printable(home.database)

    def _sudo(self) -> str:
        return "sudo " if self.system and (os.geteuid() or systemd.is_under_sudo()) else ""


def unit_serving(home: Home, kind: Kind) -> Unit | None:
    units = (Unit(kind, system) for system in (True, False))
    return next((unit for unit in units if unit.serves(home)), None)


def unit_to_suggest(home: Home) -> Unit:
    """The daemon's unit for this home, or else the one that suits this account."""
    is_for_system = os.geteuid() == 0 and systemd.is_booted()
    return unit_serving(home, Kind.DAEMON) or Unit(Kind.DAEMON, is_for_system)


def no_daemon(home: Home) -> Problem:
    command = unit_to_suggest(home).command("install")
    return Problem("no daemon is running.", f"Start one with `{command}`.")
