"""Installing and removing a service. What cannot be done is an error, never just a warning."""

import os
import sys
import time
from contextlib import closing, suppress

import cronwise
from cronwise.core.errors import BadInput, CronwiseError, Problem
from cronwise.core.text import listed, printable
from cronwise.engine.workspace import Workspace
from cronwise.host import systemd
from cronwise.host.home import Home
from cronwise.host.pause import pause
from cronwise.host.units import Kind, Unit
from cronwise.operations.admin.service import environment, links, state
from cronwise.operations.admin.service.state import Service, inspect_service

_MANAGER_STARTS_WITHIN = 20  # Seconds.


def install_service(home: Home, unit: Unit, text: str) -> tuple[Service, list[Problem]]:
    """Install or restart the service. Returns its new state, and any warnings."""
    before = _require_manager(unit, _own_service(unit, "install"))
    variables = environment.private_variables(home)
    private, old_file = environment.private_text(variables), unit.read()
    # A bad config.toml or database is better reported here than in the journal.
    with closing(Workspace.open(home).store):
        warnings = []
        if lost := [name for name in environment.stored_variables(unit) if name not in variables]:
            warnings.append(Problem(f"the service no longer has {listed(lost)}."))
        if private:
            _write(environment.private_file(home, unit), private, 0o600)
        _write(unit.path, text, 0o644)
    if unit.system:
        warnings += _take_over_from_user_service(home, unit)
    _remove_if_unused(old_file.environment_file if old_file else None)
    warnings += links.add_links(unit.system)
    if before.systemd:
        _start(home, unit, before)
    after = inspect_service(unit)
    if before.database not in (None, after.database):
        message = f"the service no longer {state.verb(unit)} the jobs in {before.database}."
        warnings.append(Problem(message))
    if unit.system:
        warnings += _installation_warnings()
    return after, state.service_warnings(home, unit, after) + warnings


def uninstall_service(home: Home, unit: Unit) -> bool:
    """Returns whether there was a service to stop or remove."""
    before, file = _own_service(unit, "uninstall"), unit.read()
    if not before.installed and not _runs_without_file(unit, before):
        return False
    if before.systemd:
        _stop(unit, before)
    elif systemd.is_running(unit.system):
        raise CronwiseError(
            "systemd does not answer, so the service was neither stopped nor removed.",
            state.no_manager(unit).fix,
        )
    link = os.path.join(os.path.dirname(unit.path), f"{unit.target}.wants", unit.name)
    for path in filter(os.path.lexists, (link, unit.path)):
        os.unlink(path)
    _remove_if_unused(file.environment_file if file else environment.private_file(home, unit))
    if not installed_units(unit.system):
        links.remove_links(unit.system)
    if before.systemd:
        systemd.systemctl(unit.system, "daemon-reload")
    return True


def installed_units(system: bool) -> list[Unit]:
    units = (Unit(kind, system) for kind in Kind)
    return [unit for unit in units if (file := unit.read()) and file.database]


def _own_service(unit: Unit, verb: str) -> Service:
    if unit.system and os.geteuid() != 0:
        raise CronwiseError(f"only root can {verb} a system service.", "Run this with sudo.")
    service = inspect_service(unit)
    if service.installed and service.database is None:
        raise CronwiseError(
            f"{printable(service.unit)} is masked or was not written by cronwise.",
            "Move it away first.",
        )
    return service


def _require_manager(unit: Unit, service: Service) -> Service:
    """Where systemd is not running at all, as in an image being built, the unit is only written."""
    if not systemd.is_booted():
        return service
    deadline = time.monotonic() + _MANAGER_STARTS_WITHIN
    # `loginctl enable-linger` returns before the manager that it starts can answer.
    while (
        not (service.systemd or unit.system) and time.monotonic() < deadline and systemd.lingers()
    ):
        pause(0.25)
        service = inspect_service(unit)
    is_meant = service.systemd and (service.lingering or not systemd.is_under_sudo())
    if os.geteuid() == 0 and not (unit.system or is_meant):
        # Guessing --system would show a healthy daemon that runs none of the caller's own jobs.
        raise BadInput(
            "a user service of root's would run only while root is logged in.",
            f"For root's jobs, /etc/crontab and --user, add --system. For your own jobs, run "
            f"`{unit.command('install')}` as yourself, without sudo.",
        )
    if not service.systemd:
        problem = state.no_manager(unit)
        raise CronwiseError(f"nothing was installed: {problem.message}", problem.fix)
    return service


def _take_over_from_user_service(home: Home, unit: Unit) -> list[Problem]:
    """Two services for one home would compete for its lock, or for the web server's port."""
    replaced = unit._replace(system=False)
    if not (replaced.serves(home) and uninstall_service(home, replaced)):
        return []
    return [Problem(f"it replaces root's user service, so {printable(replaced.path)} is removed.")]


def _installation_warnings() -> list[Problem]:
    for folder in (sys.prefix, cronwise.__path__[0]):
        if os.stat(folder).st_uid != 0:
            message = (
                f"root runs the code in {printable(folder)}, which another account can change."
            )
            return [Problem(message, "Install cronwise as root, and install the service again.")]
    return []


def _start(home: Home, unit: Unit, before: Service) -> None:
    # While another daemon runs it cannot become ready, but it keeps trying and takes over later.
    waiting = ["--no-block"] if state.other_daemon(home, unit, before) else []
    try:
        # Enable it by path, in case the manager's XDG_CONFIG_HOME differs from ours.
        systemd.systemctl(unit.system, "enable", unit.path)
        systemd.systemctl(unit.system, "daemon-reload")
        systemd.systemctl(
            unit.system, "restart", *waiting, unit.name, wait_for_ever=unit.kind == Kind.WORKER
        )
    except systemd.SystemdError as error:
        raise CronwiseError(
            f"the service is installed, but {error.message}", f"`{unit.journal_command}` shows why."
        ) from error


def _stop(unit: Unit, service: Service) -> None:
    if service.state == "failed":  # systemd would list it as failed even after it is removed.
        systemd.systemctl(unit.system, "reset-failed", unit.name)
    elif service.state != "inactive":
        systemd.systemctl(unit.system, "stop", unit.name, wait_for_ever=unit.kind == Kind.WORKER)
    if service.enabled and service.installed:
        systemd.systemctl(unit.system, "disable", unit.name)


def _runs_without_file(unit: Unit, service: Service) -> bool:
    """Whether its file was removed while it ran. A package's unit of that name is not ours."""
    if service.state in (None, "inactive"):
        return False
    facts = systemd.properties(unit.system, unit.name, "FragmentPath", "ActiveState")
    if facts and facts["FragmentPath"] not in ("", unit.path):
        raise CronwiseError(
            f"the service is {service.state}, but its unit is {printable(facts['FragmentPath'])}.",
            "Stop and disable it with systemctl.",
        )
    return True


def _remove_if_unused(private_file: str | None) -> None:
    """The units of an earlier release share one file."""
    files = (Unit(kind, system).read() for kind in Kind for system in (False, True))
    in_use = {file.environment_file for file in files if file}
    if private_file and private_file not in in_use:
        with suppress(FileNotFoundError):
            os.unlink(private_file)


def _write(path: str, text: str, mode: int) -> None:
    """Write atomically, so that a full disk leaves the old unit working."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(
        os.open(f"{path}.new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "w", encoding="utf-8"
    ) as file:
        os.fchmod(file.fileno(), mode)  # Whatever the umask, anyone may ask for a unit's status.
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{path}.new", path)
