"""Querying and controlling this user's systemd, through its commands."""

import os
import subprocess

from cronwise.core.errors import CronwiseError
from cronwise.core.text import printable

# In seconds. This is longer than the unit allows the daemon to stop and start again.
_TIMEOUT = 420


class SystemdError(CronwiseError):
    """A command of systemd's is missing, or it failed."""


def is_booted() -> bool:
    """The test of sd_booted(3)."""
    return os.path.isdir("/run/systemd/system")


def unit_folder() -> str:
    config = os.environ.get("XDG_CONFIG_HOME", "")
    config = config if os.path.isabs(config) else os.path.expanduser("~/.config")
    return os.path.join(config, "systemd", "user")


def systemctl(*arguments: str) -> str:
    return _run("systemctl", "--user", *arguments)


def properties(unit: str, *names: str) -> dict[str, str] | None:
    """The unit's properties, or None if no manager answers. An unknown unit shows as inactive."""
    try:
        lines = systemctl("show", f"--property={','.join(names)}", unit).splitlines()
    except SystemdError:
        return None
    found = {name: value for name, _, value in (line.partition("=") for line in lines)}
    # In a chroot, systemctl ignores the request and still exits with 0.
    return {name: found.get(name, "") for name in names} if found.keys() & names else None


def lingers() -> bool:
    """Whether the user's services run while they are logged out."""
    try:
        return _run("loginctl", "show-user", str(os.geteuid()), "--property=Linger") == "Linger=yes"
    except SystemdError:
        return False  # It does not know a user who is neither logged in nor lingering.


def _run(*command: str) -> str:
    label = f"`{printable(' '.join(command))}`"
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT,
        )
    except OSError as error:
        raise SystemdError(f"{label} cannot be run: {error.strerror}.") from error
    except subprocess.TimeoutExpired as error:
        raise SystemdError(f"{label} did not answer.") from error
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0] or f"exit status {done.returncode}"
        raise SystemdError(f"{label} failed: {printable(cause.rstrip('.'))}.")
    return done.stdout.strip()
