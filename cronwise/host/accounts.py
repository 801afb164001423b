"""The machine's accounts, and the sendmail program that delivers their mail."""

import os
import pwd
from functools import cache

from cronwise.core.errors import Problem
from cronwise.core.text import printable

CRON_PATH = "/usr/bin:/bin"
_SENDMAIL_FOLDERS = ("/usr/sbin", "/usr/lib", "/sbin")


def find_account(name: str) -> pwd.struct_passwd | None:
    try:
        return pwd.getpwnam(name)
    except (KeyError, ValueError):
        return None


@cache
def own_name() -> str:
    try:
        return printable(pwd.getpwuid(os.geteuid()).pw_name)
    except KeyError:
        return str(os.geteuid())  # Containers often run under a number with no account.


def caller_name() -> str:
    """Who asked. While root acts as a home's owner, only its saved uid tells that it is root."""
    return "root" if os.getresuid()[2] == 0 != os.geteuid() else own_name()


def own_home() -> str:
    home = os.path.expanduser("~")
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


def why_not_as(user: str) -> str | None:
    return str(problem) if (problem := account_problem(user)) else None


def find_sendmail() -> str | None:
    for folder in (*os.get_exec_path(), *_SENDMAIL_FOLDERS):
        path = os.path.join(folder, "sendmail")
        if os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return None
