"""A service's state, and what keeps it from doing its work."""

import os
from typing import NamedTuple

from cronwise.core.errors import Problem
from cronwise.core.text import listed, printable
from cronwise.host import systemd
from cronwise.host.daemon_lock import daemon_info
from cronwise.host.home import Home
from cronwise.host.units import Kind, Unit
from cronwise.operations.admin.service.environment import private_variables, stored_variables
from cronwise.operations.admin.service.unit_text import VERSIONS

_COMMANDS = {Kind.DAEMON: "daemon", Kind.WEB: "serve", Kind.WORKER: "worker"}


class Service(NamedTuple):
    unit: str  # The file's path.
    system: bool
    installed: bool
    database: str | None  # The one that the installed unit serves.
    outdated: bool  # Whether an earlier release wrote the unit, which has changed since.
    systemd: bool = False  # Whether the manager answers. If not, the rest is unknown.
    enabled: bool | None = None
    state: str | None = None  # The ActiveState, such as `active`, `activating` or `failed`.
    pid: int | None = None
    lingering: bool | None = None  # None for a system service.


def choose_unit(home: Home, kind: Kind, system: bool) -> Unit:
    """Once a system service runs root's jobs, root need not say --system again."""
    return Unit(kind, system or (os.geteuid() == 0 and Unit(kind, True).serves(home)))


def inspect_service(unit: Unit) -> Service:
    file = unit.read()
    database = file.database if file else None
    outdated = bool(file and database and file.version < VERSIONS[unit.kind])
    service = Service(unit.path, unit.system, os.path.exists(unit.path), database, outdated)
    facts = systemd.properties(unit.system, unit.name, "ActiveState", "UnitFileState", "MainPID")
    if facts is None:
        return service
    return service._replace(
        systemd=True,
        enabled=facts["UnitFileState"] == "enabled",
        state=facts["ActiveState"],
        pid=int(facts["MainPID"] or 0) or None,
        lingering=None if unit.system else systemd.lingers(),
    )


def service_warnings(home: Home, unit: Unit, service: Service) -> list[Problem]:
    """Everything that keeps the service from doing this home's work well and at all times."""
    found = [] if service.systemd else [no_manager(unit)]
    if service.installed:
        found += filter(None, [conflict(home, unit, service)])
        found += reasons_to_install_again(home, unit, service)
        if service.lingering is False:
            message = "lingering is off, so the service runs only while you are logged in."
            found.append(Problem(message, f"Run `{systemd.linger_command()}`."))
    return found


def conflict(home: Home, unit: Unit, service: Service) -> Problem | None:
    """Why the installed service, even if it is active, would not do this home's work."""
    if service.database not in (None, printable(home.database)):
        is_roots = unit.system and os.geteuid() != 0
        return Problem(
            f"the service {verb(unit)} the jobs in {service.database}, not this shell's.",
            "Use sudo to reach them." if is_roots else f"`{unit.install_command()}` switches it.",
        )
    if service.systemd and (other := other_daemon(home, unit, service)):
        return Problem(f"{other} is running.", "Stop it, and a started service takes over.")
    return None


def reasons_to_install_again(home: Home, unit: Unit, service: Service) -> list[Problem]:
    if not unit.serves(home):
        return []
    fix, reasons = f"Run `{unit.install_command()}` again.", []
    if service.outdated:
        message = "an earlier release wrote the unit, so busy jobs can starve the daemon."
        reasons.append(Problem(message, fix))
    stored = stored_variables(unit)
    if names := [
        name for name, text in private_variables(home).items() if stored.get(name) != text
    ]:
        message = f"the service lacks this shell's {listed(names)}, so its connections may fail."
        reasons.append(Problem(message, fix))
    return reasons


def no_manager(unit: Unit) -> Problem:
    if not systemd.is_booted():
        return Problem(
            "systemd is not running here, so nothing starts the service.",
            f"Run `cronwise {_COMMANDS[unit.kind]}` under your own supervisor, "
            "or as the container's command.",
        )
    if systemd.is_running(unit.system):
        command = "systemctl status" if unit.system else f"systemctl status user@{os.geteuid()}"
        return Problem("systemd does not answer.", f"`{command}` may show why.")
    if systemd.lingers():
        return Problem(
            "this account's systemd user manager is not running, though lingering is on.",
            f"Run `sudo systemctl start user@{os.geteuid()}`, and try again.",
        )
    fix = f"Run `{systemd.linger_command()}`, and try again."
    if os.geteuid() == 0:
        fix = f"Use the system service: `{unit._replace(system=True).install_command()}`."
    return Problem(
        "this account has no systemd user manager running, as it is not logged in and lingering "
        "is off.",
        fix,
    )


def other_daemon(home: Home, unit: Unit, service: Service) -> str | None:
    daemon = daemon_info(home) if unit.kind == Kind.DAEMON else None
    if daemon is None or daemon["pid"] == service.pid:
        return None
    return f"a daemon outside the service (pid {daemon['pid']})"


def verb(unit: Unit) -> str:
    return "serves" if unit.kind == Kind.WEB else "runs"
