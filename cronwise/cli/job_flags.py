"""The job options and the command line that `add`, `at` and `edit` take."""

import re
from typing import Annotated, Any

import typer

from cronwise.cli.app import AFTER_DASHES
from cronwise.cli.job_input import take_schedule_words, with_caller_variables
from cronwise.cli.option_flags import given_options
from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import INPUTS
from cronwise.core.shell import is_posix_shell, shell_line
from cronwise.core.text import quoted

_COMMON = (
    *("every", "cron", "at", "in", "after", "manual"),
    *("timeout", "retries", "notify", "env", "secret", "cwd", "description", "tag"),
)
FLAGS = [INPUTS[name]._replace(section="Common options") for name in _COMMON]
FLAGS += [option for name, option in INPUTS.items() if name not in (*_COMMON, "command")]

_COMMAND_HELP = "One argument is a shell line. Several need -- first, and are passed as given."
Command = Annotated[list[str] | None, typer.Argument(metavar="COMMAND", help=_COMMAND_HELP)]


def given_definition(
    context: typer.Context, options: dict[str, Any], command: list[str] | None
) -> dict[str, object]:
    given = with_caller_variables(given_options(options))
    if command := take_schedule_words(given, command or [], context.meta[AFTER_DASHES]):
        given["command"] = _shell_line(context, command, given)
    return given


def _shell_line(context: typer.Context, words: list[str], given: dict[str, object]) -> str:
    if len(words) == 1:
        return words[0]
    if context.meta[AFTER_DASHES] < len(words):
        first = f"{given.get('cron', '')} {words[0]}".split()
        if re.fullmatch(r"[\d*][\d*,/-]*", first[0] if first else "") and len(first) in (2, 5):
            raise BadInput("give the schedule as one option, in quotes: --cron '0 2 * * *'.")
        raise BadInput(
            f"a command of several words needs -- before it, but {quoted(words[0])} has none.",
            "If that is part of an option's value, put the value in quotes.",
        )
    if not is_posix_shell(str(given.get("shell", "sh"))):
        raise BadInput("with this --shell, give the command as one quoted line in its own syntax.")
    return shell_line(words)
