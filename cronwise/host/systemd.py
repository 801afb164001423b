"""Asking this user's systemd, through its own commands."""

import os
import subprocess

from cronwise.core.errors import CronwiseError
from cronwise.core.text import printable

# Seconds. Longer than the unit gives the daemon to stop and start again.
_PATIENCE = 420


class Refused(CronwiseError):
    """A command of systemd's is missing, or it failed."""


def is_booted() -> bool:
    """The test of sd_booted(3)."""
    return os.path.isdir("/run/systemd/system")


def unit_folder() -> str:
    config = os.environ.get("XDG_CONFIG_HOME", "")
    config = config if os.path.isabs(config) else os.path.expanduser("~/.config")
    return os.path.join(config, "systemd", "user")


def systemctl(*arguments: str) -> str:
    return _ask("systemctl", "--user", *arguments)


def properties(unit: str, *names: str) -> dict[str, str] | None:
    """None if no manager answers. A unit that it does not know is merely inactive."""
    try:
        lines = systemctl("show", f"--property={','.join(names)}", unit).splitlines()
    except Refused:
        return None
    found = {name: value for name, _, value in (line.partition("=") for line in lines)}
    # In a chroot, systemctl ignores the request and still exits with 0.
    return {name: found.get(name, "") for name in names} if found.keys() & names else None


def lingers() -> bool:
    """Whether the user's services run while they are logged out."""
    try:
        return _ask("loginctl", "show-user", str(os.geteuid()), "--property=Linger") == "Linger=yes"
    except Refused:
        return False  # It does not know a user who is neither logged in nor lingering.


def _ask(*command: str) -> str:
    label = f"`{printable(' '.join(command))}`"
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PATIENCE,
        )
    except OSError as error:
        raise Refused(f"{label} cannot be run: {error.strerror}.") from error
    except subprocess.TimeoutExpired as error:
        raise Refused(f"{label} did not answer.") from error
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0] or f"exit status {done.returncode}"
        raise Refused(f"{label} failed: {printable(cause.rstrip('.'))}.")
    return done.stdout.strip()
