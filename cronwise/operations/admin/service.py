"""Installing, removing and inspecting the systemd user service."""

import os
from contextlib import closing
from typing import NamedTuple

from cronwise.core.errors import CronwiseError, Problem
from cronwise.core.text import printable
from cronwise.engine.workspace import Workspace
from cronwise.host import systemd
from cronwise.host.accounts import own_name
from cronwise.host.daemon_lock import daemon_info
from cronwise.host.home import Home
from cronwise.operations.admin.service_unit import database_of, url_assignment, url_file

DAEMON, WEB = "cronwise", "cronwise-web"  # The services' names.
_VERBS = {DAEMON: "runs", WEB: "serves"}


def journal(name: str) -> str:
    return f"journalctl --user -u {name}"


def install_command(name: str) -> str:
    return "cronwise service install" + " --web" * (name == WEB)


class Service(NamedTuple):
    unit: str  # The file's path.
    installed: bool
    database: str | None  # The one that the installed unit serves.
    systemd: bool  # Whether the user's manager answers. If not, the rest is unknown.
    enabled: bool | None = None
    state: str | None = None  # The ActiveState, such as `active`, `activating` or `failed`.
    pid: int | None = None
    lingering: bool | None = None


def inspect_service(name: str) -> Service:
    path = os.path.join(systemd.unit_folder(), f"{name}.service")
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            service = Service(path, True, database_of(file.read()), False)
    except FileNotFoundError:
        service = Service(path, False, None, False)
    facts = systemd.properties(f"{name}.service", "ActiveState", "UnitFileState", "MainPID")
    if facts is None:
        return service
    return service._replace(
        systemd=True,
        enabled=facts["UnitFileState"] == "enabled",
        state=facts["ActiveState"],
        pid=int(facts["MainPID"] or 0) or None,
        lingering=systemd.lingers(),
    )


def install_service(home: Home, name: str, unit: str) -> tuple[Service, list[Problem]]:
    """Install or restart the service. Returns its new state, and any warnings."""
    before = _own_service(name)
    # A bad config.toml or database is better reported here than in the journal.
    with closing(Workspace.open(home).store):
        if home.url:
            _write(url_file(home), url_assignment(home), 0o600)
        _write(before.unit, unit, 0o666)
    if before.systemd:
        # Enable it by path, in case the manager's XDG_CONFIG_HOME differs from ours.
        systemd.systemctl("enable", before.unit)
        systemd.systemctl("daemon-reload")
        # While another daemon runs it cannot become ready, but it keeps trying and takes over
        # later.
        waiting = ["--no-block"] if name == DAEMON and _other_daemon(home, before) else []
        try:
            systemd.systemctl("restart", *waiting, f"{name}.service")
        except systemd.SystemdError as error:
            raise CronwiseError(
                f"the service is installed, but {error.message}", f"`{journal(name)}` shows why."
            ) from error
    after = inspect_service(name)
    warnings = service_warnings(home, name, after)
    if before.database not in (None, after.database):
        warnings.append(
            Problem(f"the service no longer {_VERBS[name]} the jobs in {before.database}.")
        )
    return after, warnings


def uninstall_service(name: str) -> Service:
    """Returns the service as it was."""
    before, unit = _own_service(name), f"{name}.service"
    if not before.installed:
        return before
    if before.systemd:
        if before.state != "inactive":
            systemd.systemctl("stop", unit)
        if before.enabled:
            systemd.systemctl("disable", unit)
    link = os.path.join(os.path.dirname(before.unit), "default.target.wants", unit)
    for path in filter(os.path.lexists, (link, before.unit)):
        os.unlink(path)
    if before.systemd:
        systemd.systemctl("daemon-reload")
    return before


def service_warnings(home: Home, name: str, service: Service) -> list[Problem]:
    """The problems that keep the service from running this home's jobs at all times."""
    if not service.systemd:
        return [_no_manager(name)]
    if not service.installed:
        return []
    warnings = []
    if service.database not in (None, printable(home.database)):
        warnings.append(
            Problem(
                f"the service {_VERBS[name]} the jobs in {service.database}, not this shell's.",
                f"`{install_command(name)}` switches it.",
            )
        )
    elif name == DAEMON and (other := _other_daemon(home, service)):
        warnings.append(
            Problem(f"{other} is running.", "Stop it, and a started service takes over.")
        )
    if not service.lingering:
        warnings.append(
            Problem(
                "lingering is off, so the service runs only while you are logged in.",
                f"Run `loginctl enable-linger {own_name()}`.",
            )
        )
    return warnings


def _no_manager(name: str) -> Problem:
    if systemd.is_booted():
        return Problem(
            "your systemd user manager does not answer, as happens under su and sudo.",
            f"Run `sudo loginctl enable-linger {own_name()}` and "
            f"`export XDG_RUNTIME_DIR=/run/user/{os.geteuid()}`, then try again.",
        )
    return Problem(
        "systemd is not running here, so nothing starts the service.",
        f"Run `cronwise {'serve' if name == WEB else 'daemon'}` under your own supervisor, "
        "or as the container's command.",
    )


def _other_daemon(home: Home, service: Service) -> str | None:
    daemon = daemon_info(home)
    if daemon is None or daemon["pid"] == service.pid:
        return None
    return f"a daemon outside the service (pid {daemon['pid']})"


def _own_service(name: str) -> Service:
    service = inspect_service(name)
    if service.installed and service.database is None:
        raise CronwiseError(
            f"{printable(service.unit)} is masked or was not written by cronwise.",
            "Move it away first.",
        )
    return service


def _write(path: str, text: str, mode: int) -> None:
    """Write atomically, so that a full disk leaves the old unit working."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(
        os.open(f"{path}.new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "w", encoding="utf-8"
    ) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{path}.new", path)
