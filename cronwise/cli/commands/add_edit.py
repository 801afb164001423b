"""`add` and `edit`."""

import re
from typing import Annotated, Any

import typer

from cronwise.cli.app import AFTER_DASHES
from cronwise.cli.output import styles, terminal
from cronwise.cli.parameters import JobArgument, Json, caller, given_options, takes, workspace
from cronwise.core.errors import BadInput
from cronwise.core.jobs.job import Job, State
from cronwise.core.jobs.spec import INPUTS
from cronwise.core.shell import is_posix_shell, shell_line
from cronwise.core.text import quoted
from cronwise.engine.workspace import Workspace
from cronwise.operations.insight import phrases
from cronwise.operations.insight.reports import coming_runs, report_job
from cronwise.operations.jobs.calendars import refresh_calendars
from cronwise.operations.jobs.define import add_job, edit_job
from cronwise.operations.jobs.warnings import definition_warnings
from cronwise.operations.workspaces import daemon_warning

_FLAGS = [option for option in INPUTS.values() if option.name != "command"]
_COMMAND_HELP = "One argument is a shell line. Several need -- first, and are passed as given."
Command = Annotated[list[str] | None, typer.Argument(metavar="COMMAND", help=_COMMAND_HELP)]


@takes(_FLAGS)
def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Letters, digits and . _ -")],
    command: Command = None,
    *,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a job of this name, keeping its history.")
    ] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Give one of --cron, --rrule, --every, --at, --in, --manual and --after, and either a command
    or --flow. The job runs in the current folder and with the current PATH. Unlike in a crontab, %
    has no special meaning.

    $ cronwise add backup --cron '0 2 * * *' --timeout 2h -- restic backup ~/docs
    $ cronwise add probe --every 10s 'curl -fsS localhost:8080/up || echo down'
    $ cronwise add tea --in 4m -- notify-send tea
    $ cronwise add check --after backup --resource disk -- restic check
    """
    given = given_options(options)
    if command:
        given["command"] = _shell_line(context, command, given)
    elif "flow" not in given:
        raise BadInput("COMMAND is missing.", "See `cronwise add --help`.")
    with workspace() as space:
        _report(space, add_job(space, name, given, caller(), replace), as_json, is_new=True)


@takes(_FLAGS, defaults=False)
def edit(
    context: typer.Context,
    job: JobArgument,
    command: Command = None,
    *,
    name: Annotated[str | None, typer.Option(metavar="NAME", help="Rename the job.")] = None,
    unset: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OPTION",
            help="Reset an option to its default, or remove one item, as in tag.NAME. Repeatable.",
        ),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Only the options that you give are changed. --env, --secret, --tag, --needs and --resource
    add to the existing values, while --after and --notify replace them. A new schedule starts from
    now, and does not run past slots. A run that has already started is not affected. For a time,
    duration or number, the value `none` is the same as --unset.

    $ cronwise edit backup --cron '30 3 * * *' --priority high
    $ cronwise edit backup --unset timeout -- restic backup ~/docs ~/photos
    """
    given, unset = given_options(options), list(unset or [])
    for key, value in list(given.items()):
        if INPUTS[key].is_none(value):
            unset.append(key)
            del given[key]
    if command:
        given["command"] = _shell_line(context, command, given)
    with workspace() as space:
        _report(space, edit_job(space, job, given, unset, name, caller()), as_json, is_new=False)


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


def _report(space: Workspace, job: Job, as_json: bool, is_new: bool) -> None:
    warnings = refresh_calendars(space, [job])
    job, now = space.job(str(job.id)), space.clock()
    warnings += definition_warnings(space, job)
    if as_json:
        terminal.say_json(report_job(space, job).to_json())
    else:
        state = "" if job.state == State.ACTIVE else f" It is {job.state}."
        verb, name = "Added" if is_new else "Changed", terminal.paint(job.name, "bold")
        terminal.say(f"{verb} {name}: {phrases.schedule_in_words(job)}.{state}")
        if job.next_run_at() is not None:
            times = coming_runs(job, min(now, job.anchor) if is_new else now, 3)
            for line in styles.time_list(times, job.zone, now):
                terminal.say(f"  {line}")
    for warning in warnings:
        terminal.warn(warning)
    if not (job.spec.manual or job.spec.after) and (no_daemon := daemon_warning(space)):
        terminal.warn(no_daemon)
