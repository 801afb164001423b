"""Lines that cron accepts, but that seldom do what their author meant."""

import os
import re
import shutil
from collections.abc import Iterator
from functools import lru_cache

from cronwise.core.jobs.spec import JobSpec
from cronwise.core.schedule.cron.parser import NICKNAMES, REBOOT
from cronwise.core.shell import is_shell_word
from cronwise.core.text import quoted
from cronwise.formats.cron_lines import HOLDS_ODD_SPACE, ODD_SPACE
from cronwise.host.accounts import CRON_PATH, find_account

_BEFORE_A_LITERAL_PERCENT = re.compile(
    r"""( [+=_:/.\d] | \S-      # date +%F, log_%Y, 50%
        | %\S*                  # +\%H%M: one was escaped, and one forgotten
        | \s\#.* | ://\S*       # in a comment or a URL
        | \b(printf|-format|-c)\ +
        )$""",
    re.VERBOSE,
)
_NUMERIC_FIELD = r"(?:[\d*~?][\d*/,~-]*+|H\S*+)"
_JOB_IN_A_VALUE = re.compile(
    rf"""(?:"[^"]*+"\s++|'[^']*+'\s++|(?!["']))(?:\S++\s++){{0,4}}?
        (?P<schedule>{"|".join((*NICKNAMES, REBOOT))}|(?:{_NUMERIC_FIELD}\s++){{2}}
          [\d*~?L]\S*+\s++\S++\s++\S++)
        \s++[^\s\d*?\#]""",
    re.VERBOSE,
)


def holds_a_job(name: str, written: str) -> bool:
    """Whether an assignment goes on with a schedule and a command: `TZ=UTC 0 6 * * * report`."""
    match = _JOB_IN_A_VALUE.match(written)
    return bool(match and (name.endswith("TZ") or re.search("[*@]", match["schedule"])))


def line_warnings(spec: JobSpec, written: str, expects_no_user: bool) -> Iterator[str]:
    """Warnings about one line.

    `written` is the command as it appears in the file, with its input.
    """
    command = spec.command
    had_percent = spec.stdin is not None or (written.endswith("%") and not command.endswith("%"))
    if had_percent and _looks_cut_short(command):
        yield (
            f"cron ends the command at the bare % after {quoted(command[-20:])}, and makes the "
            "rest its input. Write \\% if that is not what you meant."
        )
    if command.endswith("\\"):
        yield "a backslash does not continue a line in a crontab."
    elif "\\\\" in command:
        yield "\\\\ is kept as cronie keeps it, but Debian's cron makes it one backslash."
    if re.match(r"(19|2[01])\d\d\s", command):
        yield f"{command[:4]} would be run as a command. For a year, pass --format supercronic."
    if ODD_SPACE.search(command):
        yield HOLDS_ODD_SPACE
    first, *rest = command.split(maxsplit=1)
    if "/" not in first and spec.base_env == "cron" and not is_shell_word(first):
        path = spec.env.get("PATH", CRON_PATH)
        could_be_user = expects_no_user and bool(rest) and first != "mail"  # Also a program.
        if warning := _first_word_warning(first, path, could_be_user):
            yield warning


def _looks_cut_short(command: str) -> bool:
    unquoted = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`""", "", command)
    unclosed = re.search("['\"`]", unquoted) or any(
        unquoted.count(opening) > unquoted.count(closing) for opening, closing in ("()", "{}")
    )
    return bool(unclosed or _BEFORE_A_LITERAL_PERCENT.search(command))


@lru_cache(maxsize=1024)
def _first_word_warning(word: str, path: str, could_be_user: bool) -> str | None:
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
