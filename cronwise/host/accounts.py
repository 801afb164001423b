"""The machine's accounts, and the sendmail program that delivers their mail."""

import os
import pwd
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from cronwise.core.errors import Problem
from cronwise.core.text import printable

CRON_PATH = "/usr/bin:/bin"
_SENDMAIL_FOLDERS = ("/usr/sbin", "/usr/lib", "/sbin")


class Account(NamedTuple):
    name: str
    home: str


def find_account(name: str) -> pwd.struct_passwd | None:
    try:
        return pwd.getpwnam(name)
    except (KeyError, ValueError):
        return None


@cache
def own_account() -> Account:
    """It is looked up only once, since a directory server may later stop answering."""
    try:
        entry = pwd.getpwuid(os.geteuid())
    except KeyError:  # Containers often run under a number with no account.
        return Account(str(os.geteuid()), "/")
    return Account(printable(entry.pw_name), entry.pw_dir)


def own_name() -> str:
    return own_account().name


def caller_name() -> str:
    """Who asked. While root acts as a home's owner, only its saved uid tells that it is root."""
    return "root" if os.getresuid()[2] == 0 != os.geteuid() else own_name()


def own_home() -> str:
    home = os.environ.get("HOME") or own_account().home
    return home if os.path.isabs(home) else "/"


def account_problem(user: str) -> Problem | None:
    """Why this process could not run a job as `user`, if it could not."""
    account = find_account(user)
    if account is None:
        return Problem(f"there is no account '{printable(user)}' on this machine.")
    if os.geteuid() not in (0, account.pw_uid):
        return Problem(
            f"only root can run a job as '{printable(user)}'.", "Use root's cronwise and daemon."
        )
    return None


def find_sendmail(may_look_at: Callable[[bytes], bool] = bool) -> str | None:
    for folder in (*os.get_exec_path(), *_SENDMAIL_FOLDERS):
        path = os.path.join(folder, "sendmail")
        if not (os.path.isabs(path) and may_look_at(os.fsencode(path))):
            continue
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return None
