"""Cron's folders, and which of their files cron and run-parts skip, by Debian's rules."""

import os
import re
import stat

# How often the scripts of each folder run.
PERIODS = {f"cron.{each}": each for each in ("hourly", "daily", "weekly", "monthly", "yearly")}
CRON_FOLDERS = ("cron.d", *PERIODS)
SPOOLS = ("var/spool/cron/crontabs", "var/spool/cron/tabs", "var/spool/cron")

_PLAIN_NAME = re.compile(r"[A-Za-z0-9_-]+")
_BACKUP = re.compile(
    r"#.*|.*(~|,v?|\.(bak|old|orig|save|swp|tmp|disabled|(dpkg|ucf)-\w+|rpm(new|save|orig)))"
)
_ANACRON_HELPER = re.compile(r"(\d+-?)?anacron")


def folder_name(path: str) -> str:
    """The name of the folder that holds this file."""
    return os.path.basename(os.path.dirname(os.path.abspath(path)))


def is_script(path: str) -> bool:
    return folder_name(path) in PERIODS


def is_spool(folder: str) -> bool:
    return folder.endswith(tuple(spool.removeprefix("var") for spool in SPOOLS))


def why_not_a_file(path: str) -> str | None:
    if os.path.isfile(path):
        return None
    if not os.path.exists(path):  # If it is no link, reading it will say what is wrong.
        return "it is a link to nothing" if os.path.islink(path) else None
    return "it is a folder" if os.path.isdir(path) else "it is not a regular file"


def why_leftover(path: str) -> str | None:
    name = os.path.basename(path)
    if name.startswith("."):
        return "it is hidden"
    return "it is a backup or a leftover" if _BACKUP.fullmatch(name) else None


def why_cron_skips(path: str) -> str | None:
    """For a file in cron.d, in cron.daily and its kin, or in a spool. None for any other."""
    folder, name = os.path.split(os.path.abspath(path))
    if is_spool(folder):
        is_temporary = name.startswith("tmp.")
        return "it is a leftover of `crontab -e`" if is_temporary else why_leftover(path)
    if not is_script(path) and folder_name(path) != "cron.d":
        return "it is a list of accounts" if name in ("cron.allow", "cron.deny") else None
    if not _PLAIN_NAME.fullmatch(name):
        who = "run-parts" if is_script(path) else "cron"
        return f"{who} takes only names of letters, digits, _ and -"
    try:
        status, folder_status = os.stat(path), os.stat(folder)
    except OSError:
        return None
    if is_script(path):
        return None if status.st_mode & 0o111 else "it is not executable"
    others_can_write = status.st_uid or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    if folder_status.st_uid == 0 and others_can_write:
        return "cron refuses a file that others than root can change"
    return None


def why_not_imported(path: str) -> str | None:
    """Beyond what cron skips, this leaves out what only serves anacron."""
    if folder_name(path) in CRON_FOLDERS and _ANACRON_HELPER.fullmatch(os.path.basename(path)):
        return "it only starts anacron or updates its timestamps"
    return why_cron_skips(path)
