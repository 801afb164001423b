"""The dialects of crontab, and how each one's own daemon treats a job."""

import os
import re
from typing import NamedTuple

from cronwise.core.jobs.spec import JobSpec
from cronwise.formats.anacrontab import read_anacrontab
from cronwise.formats.crontab import read_crontab, read_supercronic
from cronwise.formats.parsed import Parsed, Progress, no_progress

DIALECT_DEFAULTS = {
    "user": JobSpec(catch_up="skip", overlap="allow"),
    "system": JobSpec(catch_up="skip", overlap="allow"),
    "anacron": JobSpec(catch_up="latest", overlap="skip"),
    "supercronic": JobSpec(catch_up="skip", overlap="skip"),
}


class Reading(NamedTuple):
    dialect: str
    now: int
    zone: str
    overrides: dict[str, str]  # Options for every job, overriding the dialect's.
    progress: Progress = no_progress


def read_dialect(text: str, reading: Reading) -> Parsed:
    dialect, now, zone, overrides, progress = reading
    base = DIALECT_DEFAULTS[dialect].but(**overrides)
    if dialect == "anacron":
        return read_anacrontab(text, base, zone, progress)
    if dialect == "supercronic":
        return read_supercronic(text, base, now, progress)
    return read_crontab(text, base, dialect == "system", now, progress)


def dialect_of(path: str) -> str:
    """Decide by the file's path, since its text cannot show whether a word is an account."""
    folder, name = os.path.split(os.path.abspath(path))
    if "anacrontab" in name:
        return "anacron"
    in_etc = (os.path.basename(folder), name) == ("etc", "crontab")
    return "system" if in_etc or os.path.basename(folder) == "cron.d" else "user"


def spool_owner(path: str) -> str | None:
    """Cron keeps each account's crontab in a file named for that account."""
    match = re.search(r"/spool/cron/(?:crontabs/|tabs/)?([^/]+)$", path)
    return match[1] if match else None
