"""Making root the owner of the home that it uses, so that the owner's jobs never run as root.

Root remains only as the saved uid, for `root_access.py`. No program that we start inherits that.
"""

import os
import pwd
import sys

from cronwise.core.errors import CronwiseError
from cronwise.core.text import printable
from cronwise.host.accounts import own_account, own_name
from cronwise.host.home import HOME_VARIABLE, Home
from cronwise.host.home_owner import Owner, nearest_existing
from cronwise.host.processes import given_environment
from cronwise.host.root_access import import_as_root, is_acting_as_owner


def become(owner: Owner) -> None:
    account = _account_of(owner)
    _set_environment(account)
    import_as_root()  # The owner may be unable to read this installation.
    try:
        os.setgroups(os.getgrouplist(account.pw_name, account.pw_gid))
        os.setresgid(account.pw_gid, account.pw_gid, 0)
        os.setresuid(owner.uid, owner.uid, 0)
    except OSError as error:
        raise CronwiseError(
            f"{printable(owner.folder)} belongs to {printable(account.pw_name)}, and root cannot"
            f" become that account here: {error.strerror}.",
            f"Run cronwise as that account, or set {HOME_VARIABLE} to a folder of root's.",
        ) from error
    own_account.cache_clear()


def give_up_root() -> None:
    """For a process that lives long. Afterwards it can reach only what the owner can."""
    if is_acting_as_owner():
        require_readable_installation()
        os.setresgid(*[os.getgid()] * 3)
        os.setresuid(*[os.getuid()] * 3)


def require_readable_installation() -> None:
    """Runners and servers start Python afresh, or read its files, with the owner's rights alone."""
    for path in (sys.executable, os.__file__, __file__) if is_acting_as_owner() else ():
        if not os.access(path, os.R_OK):
            raise CronwiseError(
                f"root acts as {own_name()} in this home, and that account cannot read"
                f" {printable(os.path.realpath(path))}.",
                "Use that account's own cronwise, or install cronwise where everyone can read it.",
            )


def _account_of(owner: Owner) -> pwd.struct_passwd:
    try:
        return pwd.getpwuid(owner.uid)
    except KeyError:  # As for a volume in a container. It must not be left in root's group.
        home = os.environ.get("HOME", "/")
        home = home if _belongs_to(home, owner.uid) else owner.folder
        return pwd.struct_passwd(
            (str(owner.uid), "", owner.uid, owner.gid or owner.uid, "", home, "/bin/sh")
        )


def _set_environment(account: pwd.struct_passwd) -> None:
    """Give jobs the owner's variables, without moving the home that the old ones led to."""
    if b"LC_CTYPE" not in given_environment():  # That cannot be asked once the uid has changed.
        os.environ.pop("LC_CTYPE", None)
    home = Home.of_this_machine()
    for name in ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "MAIL"):
        os.environ.pop(name, None)
    if os.path.isdir(runtime := f"/run/user/{account.pw_uid}"):
        os.environ["XDG_RUNTIME_DIR"] = runtime
    os.environ.update(HOME=account.pw_dir, USER=account.pw_name, LOGNAME=account.pw_name)
    for name in ("XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        if name in os.environ and not _belongs_to(os.environ[name], account.pw_uid):
            del os.environ[name]
    if os.environ.get(HOME_VARIABLE):
        os.environ[HOME_VARIABLE] = home.data
        return
    moved = Home.of_this_machine()
    for name, before, after in (
        ("XDG_DATA_HOME", home.data, moved.data),
        ("XDG_STATE_HOME", home.state, moved.state),
        ("XDG_CONFIG_HOME", os.path.dirname(home.config), os.path.dirname(moved.config)),
    ):
        if before != after and (before == home.data or _belongs_to(before, account.pw_uid)):
            os.environ[name] = os.path.dirname(before)


def _belongs_to(path: str, uid: int) -> bool:
    status = nearest_existing(path)
    return status is not None and status.st_uid == uid
