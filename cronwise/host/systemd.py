"""Querying and controlling this user's systemd manager or the system's, through their commands."""

import os
import subprocess
from contextlib import suppress

from cronwise.core.errors import CronwiseError
from cronwise.core.text import printable
from cronwise.host.accounts import own_name

# In seconds. This is longer than the unit allows the daemon to stop and start again.
_TIMEOUT = 420
_POLKIT = "/usr/share/dbus-1/system-services/org.freedesktop.PolicyKit1.service"


class SystemdError(CronwiseError):
    """A command of systemd's is missing, or it failed."""


def is_booted() -> bool:
    """The test of sd_booted(3)."""
    return os.path.isdir("/run/systemd/system")


def is_running(system: bool) -> bool:
    """Whether the manager seems to be running, even if it does not answer."""
    return is_booted() if system else _has_own_manager(_runtime_folder())


def systemctl(system: bool, *arguments: str, wait_for_ever: bool = False) -> str:
    command = ["systemctl", "--system" if system else "--user", *arguments]
    return _run(command, None if wait_for_ever else _TIMEOUT)


def properties(system: bool, unit: str, *names: str) -> dict[str, str] | None:
    """The unit's properties, or None if no manager answers. An unknown unit shows as inactive."""
    try:
        lines = systemctl(system, "show", f"--property={','.join(names)}", unit).splitlines()
    except SystemdError:
        return None
    found = {name: value for name, _, value in (line.partition("=") for line in lines)}
    # In a chroot, systemctl ignores the request and still exits with 0.
    return {name: found.get(name, "") for name in names} if found.keys() & names else None


def lingers() -> bool:
    """Whether the user's services run while they are logged out."""
    try:
        answer = _run(["loginctl", "show-user", str(os.geteuid()), "--property=Linger"], _TIMEOUT)
    except SystemdError:
        return False  # It does not know a user who is neither logged in nor lingering.
    return answer == "Linger=yes"


def linger_command() -> str:
    """Without polkit, logind lets only root turn lingering on."""
    is_allowed = os.path.exists(_POLKIT) or (os.geteuid() == 0 and not is_under_sudo())
    return f"{'' if is_allowed else 'sudo '}loginctl enable-linger {own_name()}"


def is_under_sudo() -> bool:
    return os.environ.get("SUDO_UID", "0") != "0"


def _runtime_folder() -> str:
    """Under su and sudo the variable is unset, or it still names the caller's folder."""
    given = os.environ.get("XDG_RUNTIME_DIR", "")
    return given if _has_own_manager(given) else f"/run/user/{os.geteuid()}"


def _has_own_manager(folder: str) -> bool:
    with suppress(OSError):
        return os.path.isabs(folder) and os.stat(f"{folder}/systemd").st_uid == os.geteuid()
    return False


def _environment() -> dict[str, str]:
    environment = os.environ | {"XDG_RUNTIME_DIR": _runtime_folder()}
    if environment != os.environ:
        environment.pop("DBUS_SESSION_BUS_ADDRESS", None)  # It may be the caller's too.
    return environment


def _run(command: list[str], timeout: float | None) -> str:
    label = f"`{printable(' '.join(command))}`"
    try:
        done = subprocess.run(
            command,
            env=_environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
        )
    except OSError as error:
        raise SystemdError(f"{label} cannot be run: {error.strerror}.") from error
    except subprocess.TimeoutExpired as error:
        raise SystemdError(f"{label} did not answer.") from error
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0] or f"exit status {done.returncode}"
        raise SystemdError(f"{label} failed: {printable(cause.rstrip('.'))}.")
    return done.stdout.strip()
