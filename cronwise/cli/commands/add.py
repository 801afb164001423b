"""`add` and `at`."""

import shutil
import sys
from contextlib import suppress
from typing import Annotated, Any

import typer

from cronwise.cli.app import AFTER_DASHES
from cronwise.cli.job_flags import FLAGS, Command, given_definition
from cronwise.cli.option_flags import takes
from cronwise.cli.output import terminal
from cronwise.cli.output.definitions import show_definition
from cronwise.cli.parameters import Json, caller, time_context, workspace
from cronwise.core.errors import BadInput
from cronwise.core.jobs.spec import SCHEDULE_KEYS
from cronwise.core.options.kinds import LONGEST_TEXT, TIME, Context
from cronwise.core.shell import is_shell_word
from cronwise.core.text import from_bytes, quoted
from cronwise.operations.jobs.define import add_job

Like = Annotated[
    str | None,
    typer.Option(metavar="JOB", help="Start from a copy of this job, with its folder and PATH."),
]


@takes(FLAGS)
def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Letters, digits and . _ -")],
    command: Command = None,
    *,
    like: Like = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a job of this name, keeping its history.")
    ] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Give one of --every, --cron, --rrule, --at, --in, --manual and --after, and either a command
    or --flow. The job runs in the current folder and with the current PATH. Unlike in a crontab, %
    has no special meaning.

    $ cronwise add backup --every 'day at 2am' --timeout 2h -- restic backup ~/docs
    $ cronwise add probe --every 10s 'curl -fsS localhost:8080/up || echo down'
    $ cronwise add rotate --cron '0 4 * * sun' -- logrotate rotate.conf
    $ cronwise add check --after backup --resource disk -- restic check
    $ cronwise add photos --like backup -- restic backup ~/photos
    """
    is_after_dashes = context.meta[AFTER_DASHES] > len(command or [])
    if is_after_dashes and (shutil.which(name) or is_shell_word(name)):
        raise BadInput(
            f"NAME is missing: {quoted(name)} comes after --, and is a program.",
            "Put a name before --. To run a command once, use `cronwise at TIME -- COMMAND`.",
        )
    given = given_definition(context, options, command)
    _require_a_command(given, like, "add")
    with workspace() as space:
        original = None if like is None else space.job(like)
        job = add_job(space, name, given, caller(), replace, original)
        show_definition(space, job, None, as_json)
        if original and job.spec.ping and "ping" not in given:
            terminal.warn(f"it has the --ping of {original.name}, so each would hide the other.")


@takes([option for option in FLAGS if option.name not in SCHEDULE_KEYS])
def at(
    context: typer.Context,
    time: Annotated[
        str, typer.Argument(metavar="TIME", help="Such as 17:00, fri 9am, now or in 20m.")
    ],
    command: Command = None,
    *,
    name: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: one made from the command.")
    ] = None,
    like: Like = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """The command runs in the current folder and with the current PATH, but without the shell's
    other variables. As with at(1), it can also come from standard input. Jobs that name the same
    --resource run one at a time, in order, which makes a queue. `cronwise wait` waits for them.

    $ cronwise at 17:00 -- notify-send 'Go home'
    $ cronwise at now + 20 minutes -- systemctl suspend
    $ cronwise at now --resource cpu -- ffmpeg -i talk.mov talk.mp4
    """
    from cronwise.operations.jobs.one_time import add_one_time_job

    with workspace() as space:
        words, after_dashes = [time, *(command or [])], context.meta[AFTER_DASHES]
        length = len(words) - after_dashes
        if not after_dashes:
            length = _length_of_time(words, time_context(space, options.get("job_tz")))
        if length == 0:
            raise BadInput(
                "TIME is missing.", "To run it at once, use `cronwise at now -- COMMAND`."
            )
        given = given_definition(context, options, words[length:])
        if not (given.keys() & {"command", "flow"} or like or sys.stdin.isatty()):
            piped = from_bytes(sys.stdin.buffer.read(LONGEST_TEXT + 1))
            given |= {"command": piped.removesuffix("\n")} if piped else {}
        _require_a_command(given, like, "at")
        original = None if like is None else space.job(like)
        job = add_one_time_job(space, " ".join(words[:length]), given, caller(), name, original)
        show_definition(space, job, None, as_json)


def _length_of_time(words: list[str], context: Context) -> int:
    """How many of the first words are a time. It is 1 if none are, so that the error names that."""
    for length in range(len(words), 1, -1):
        with suppress(BadInput):
            TIME.read(" ".join(words[:length]), context)
            return length
    return 1


def _require_a_command(given: dict[str, object], like: str | None, path: str) -> None:
    if like is None and given.keys().isdisjoint(("command", "flow")):
        raise BadInput("COMMAND is missing.", f"See `cronwise {path} --help`.")
