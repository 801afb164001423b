"""Replacing specifiers such as `%i` and `%h`, which systemd does when it loads a unit."""

import grp
import os
import platform
import pwd
import re
from collections.abc import Callable
from pathlib import Path

from cronwise.core.errors import BadInput
from cronwise.core.text import from_bytes, to_bytes
from cronwise.formats.systemd.manager import Manager
from cronwise.formats.systemd.unit import Unit

_OS_RELEASE = {
    "o": "ID",
    "w": "VERSION_ID",
    "W": "VARIANT_ID",
    "A": "IMAGE_VERSION",
    "B": "BUILD_ID",
    "M": "IMAGE_ID",
}
_UNSUPPORTED = {
    "a": "systemd's name for the architecture",
    "b": "the boot's id",
    "d": "the folder of credentials",
    "q": "the pretty host name",
    "v": "the kernel's release",
}


def expand_specifiers(text: str, unit: Unit, manager: Manager) -> str:
    def replace(found: re.Match[str]) -> str:
        letter = found[1]
        if letter in _UNSUPPORTED:
            raise BadInput(
                f"%{letter}, {_UNSUPPORTED[letter]}, has no equivalent.",
                "Have a script look it up.",
            )
        try:
            if letter in _OS_RELEASE:
                return platform.freedesktop_os_release().get(_OS_RELEASE[letter], "")
            value = (_of_unit(unit) | _of_manager(manager)).get(letter)
            if value is None:
                raise BadInput(f"%{letter} is not a specifier.", "Write %% for a percent sign.")
            return value if isinstance(value, str) else value()
        except (OSError, KeyError) as error:
            raise BadInput(f"%{letter} has no value on this machine.") from error

    return re.sub("%([A-Za-z0-9%])", replace, text)


def _of_unit(unit: Unit) -> dict[str, str]:
    name, path = unit.name, os.path.realpath(unit.path)
    escaped = {"i": name.instance or "", "p": name.prefix, "j": name.prefix.rpartition("-")[2]}
    return {
        **escaped,
        **{letter.upper(): _unescaped(text) for letter, text in escaped.items()},
        "f": "/" + _unescaped(name.instance or name.prefix).lstrip("/"),
        "n": str(name),
        "N": name.stem,
        "y": path,
        "Y": os.path.dirname(path),
        "%": "%",
    }


def _of_manager(manager: Manager) -> dict[str, str | Callable[[], str]]:
    """These describe the manager's account, whatever `User=` says."""
    folders = {"C": "/var/cache", "E": "/etc", "L": "/var/log", "S": "/var/lib", "D": "/usr/share"}
    if manager.is_user:
        config = manager.xdg("XDG_CONFIG_HOME", ".config")
        state = manager.xdg("XDG_STATE_HOME", ".local/state") if _has_state_home() else config
        folders = {"E": config, "S": state, "L": f"{state}/log"}
        folders["C"] = manager.xdg("XDG_CACHE_HOME", ".cache")
        folders["D"] = manager.xdg("XDG_DATA_HOME", ".local/share")
    return {
        **folders,
        "h": manager.home,
        "u": manager.account,
        "U": str(manager.uid),
        "g": lambda: grp.getgrgid(pwd.getpwuid(manager.uid).pw_gid).gr_name,
        "G": lambda: str(pwd.getpwuid(manager.uid).pw_gid),
        "s": lambda: pwd.getpwuid(manager.uid).pw_shell,
        "t": manager.runtime_folder,
        "T": "/tmp",
        "V": "/var/tmp",
        "H": platform.node(),
        "l": platform.node().partition(".")[0],
        "m": lambda: Path("/etc/machine-id").read_text().strip(),
    }


def _has_state_home() -> bool:
    """systemd 254 moved a user's `%S` and `%L`. Its library's name gives the version."""
    patterns = ("lib*/systemd/libsystemd-shared-*", "lib/*-linux-*/systemd/libsystemd-shared-*")
    names = " ".join(path.name for pattern in patterns for path in Path("/usr").glob(pattern))
    return max(map(int, re.findall(r"shared-([0-9]+)", names)), default=0) >= 254


def _unescaped(text: str) -> str:
    path = to_bytes(text.replace("-", "/"))
    return from_bytes(re.sub(rb"\\x([0-9a-fA-F]{2})", lambda code: bytes([int(code[1], 16)]), path))
