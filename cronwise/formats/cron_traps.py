"""Lines that cron accepts, but that seldom do what their author meant."""

import os
import re
import shutil
from collections.abc import Iterator
from functools import lru_cache

from cronwise.core.spec import JobSpec
from cronwise.core.text import quoted
from cronwise.formats.cron_lines import HOLDS_ODD_SPACE, ODD_SPACE
from cronwise.host.accounts import CRON_PATH, find_account


def traps(spec: JobSpec, had_percent: bool, expects_no_user: bool) -> Iterator[str]:
    command = spec.command
    if had_percent and _looks_cut_short(command):
        yield (
            f"cron ends the command at the bare % after {quoted(command[-20:])}, and makes the "
            "rest its input. Write \\% if that is not what you meant."
        )
    if command.endswith("\\"):
        yield "a backslash does not continue a line in a crontab."
    if ODD_SPACE.search(command):
        yield HOLDS_ODD_SPACE
    first, *rest = command.split(maxsplit=1)
    if "/" not in first and spec.base_env == "cron":
        path = spec.env.get("PATH", CRON_PATH)
        if trap := _first_word_trap(first, path, expects_no_user and bool(rest)):
            yield trap


def _looks_cut_short(command: str) -> bool:
    unquoted = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`""", "", command)
    unclosed = re.search("['\"`]", unquoted) or any(
        unquoted.count(opening) > unquoted.count(closing) for opening, closing in ("()", "{}")
    )
    return bool(unclosed or re.search(r"([+=\d]|\s#.*|://\S*|\b(printf|-format|-c) +)$", command))


@lru_cache(maxsize=1024)
def _first_word_trap(word: str, path: str, could_be_user: bool) -> str | None:
    is_account = could_be_user and find_account(word) is not None
    elsewhere = _programs_of_caller().get(word)
    if (not is_account and not elsewhere) or shutil.which(word, path=path):
        return None
    if is_account:
        return (
            f"{quoted(word)} is an account, but a user's crontab has no user column, so it would "
            "be run as a command. For /etc/crontab or cron.d, pass --format system."
        )
    return f"{quoted(word)} is not on the job's PATH. Write {quoted(elsewhere)}, or set PATH."


@lru_cache(maxsize=1)
def _programs_of_caller() -> dict[str, str]:
    folders = [folder for folder in reversed(os.get_exec_path()) if os.access(folder, os.R_OK)]
    return {
        name: os.path.join(folder, name)
        for folder in folders
        if os.path.isdir(folder)
        for name in os.listdir(folder)
    }
