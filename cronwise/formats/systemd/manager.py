"""Which systemd a unit file belongs to, the system's or a user's, and where that finds units."""

import os
import pwd
import re
from contextlib import suppress
from typing import NamedTuple

from cronwise.host.accounts import own_home, own_name
from cronwise.host.schedulers import timer_template

# Each list is in order of precedence.
_SYSTEM = (
    *("etc/systemd/system.control", "run/systemd/system.control", "run/systemd/transient"),
    *("run/systemd/generator.early", "etc/systemd/system", "etc/systemd/system.attached"),
    *("run/systemd/system", "run/systemd/system.attached", "run/systemd/generator"),
    *("usr/local/lib/systemd/system", "lib/systemd/system", "usr/lib/systemd/system"),
    "run/systemd/generator.late",
)
_ALL_USERS_CONFIG = ("etc/xdg/systemd/user", "etc/systemd/user", "run/systemd/user")
_ALL_USERS_DATA = (
    *("usr/local/share/systemd/user", "usr/share/systemd/user"),
    *("usr/local/lib/systemd/user", "usr/lib/systemd/user", "lib/systemd/user"),
)
_IN_A_HOME = (".config/systemd/user", ".local/share/systemd/user")


class Manager(NamedTuple):
    is_user: bool
    account: str
    uid: int
    home: str
    folders: tuple[str, ...]  # Where it looks for units, in order of precedence.
    installed: tuple[str, ...] = ()  # For a copy in a folder of its own, where its original may be.

    def xdg(self, variable: str, default: str) -> str:
        """The caller's variables apply only to the caller's own home."""
        is_own = self.uid == os.geteuid() and self.home == own_home()
        value = os.environ.get(variable, "") if is_own else ""
        return value if os.path.isabs(value) else os.path.join(self.home, default)

    @property
    def runtime_folder(self) -> str:
        return self.xdg("XDG_RUNTIME_DIR", f"/run/user/{self.uid}") if self.is_user else "/run"


def unit_folder(path: str) -> str:
    """A link in `timers.target.wants` stands for the unit of that name in the folder above."""
    return re.sub(r"/[^/]+\.[a-z]+\.(wants|requires)$", "", os.path.dirname(os.path.abspath(path)))


def manager_of(path: str) -> Manager:
    """The tree may lie below another root, as in a backup or an unpacked package.

    A file in any other folder is read with that folder alone, as a unit of the caller's. For root
    it is a system unit, unless root has a user unit of that name, of which it is then a copy.
    """
    folder = unit_folder(path)
    if (root := _above(folder, _SYSTEM)) is not None:
        return _system(tuple(f"{root}/{each}" for each in _SYSTEM))
    caller = Manager(True, own_name(), os.geteuid(), own_home(), (folder,))
    if folder in _with_user_folders(caller, "").folders:
        return _with_user_folders(caller, "")
    if (home := _above(folder, _IN_A_HOME)) is not None:
        return _with_user_folders(_owner_of(home or "/", caller), "")
    if (root := _above(folder, _ALL_USERS_CONFIG + _ALL_USERS_DATA)) is not None:
        return _with_user_folders(caller, root)
    own, system = _with_user_folders(caller, "").folders, tuple(f"/{each}" for each in _SYSTEM)
    names = (file := os.path.basename(path), timer_template(file))
    if any(os.path.lexists(f"{each}/{name}") for each in own for name in names):
        return caller._replace(installed=own)
    is_user = caller.uid != 0 or folder.endswith("/systemd/user")
    return (caller if is_user else _system((folder,)))._replace(installed=system)


def _above(folder: str, endings: tuple[str, ...]) -> str | None:
    found = [folder.removesuffix(f"/{each}") for each in endings if folder.endswith(f"/{each}")]
    return min(found, key=len, default=None)


def _system(folders: tuple[str, ...]) -> Manager:
    return Manager(False, "root", 0, "/root", folders)


def _owner_of(home: str, caller: Manager) -> Manager:
    """Another account's timer must not become a job of root's."""
    uid = caller.uid
    with suppress(OSError):
        uid = os.stat(home).st_uid
    name = caller.account if uid == caller.uid else str(uid)
    with suppress(KeyError):
        name = pwd.getpwuid(uid).pw_name
    return caller._replace(account=name, uid=uid, home=home)


def _with_user_folders(user: Manager, root: str) -> Manager:
    config, runtime = user.xdg("XDG_CONFIG_HOME", ".config"), user.runtime_folder
    folders = (
        *(f"{config}/systemd/user.control", f"{runtime}/systemd/user.control"),
        *(f"{runtime}/systemd/transient", f"{config}/systemd/user"),
        *(f"{root}/{each}" for each in _ALL_USERS_CONFIG),
        f"{runtime}/systemd/user",
        f"{user.xdg('XDG_DATA_HOME', '.local/share')}/systemd/user",
        *(f"{root}/{each}" for each in _ALL_USERS_DATA),
    )
    return user._replace(folders=folders)
