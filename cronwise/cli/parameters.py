"""The parameters that commands share, and the workspace that they act on."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

import typer

from cronwise.cli.output import terminal
from cronwise.core.errors import BadInput
from cronwise.core.options.kinds import ZONE, Context, choice
from cronwise.core.options.option import Option, read_flag
from cronwise.core.text import from_bytes
from cronwise.core.time.zones import LOCAL
from cronwise.engine.workspace import Workspace
from cronwise.host.caller import Caller
from cronwise.host.config import Config, load_config
from cronwise.host.home import Home, current_folder
from cronwise.operations.workspaces import command_workspace

Function = TypeVar("Function", bound=Callable[..., Any])

DIALECT = choice("user", "system", "anacron", "supercronic")

JobArgument = Annotated[str, typer.Argument(metavar="JOB", help="A job's name or id.")]
OptionalJob = Annotated[str | None, typer.Argument(metavar="JOB", help="A job's name or id.")]
JobArguments = Annotated[list[str], typer.Argument(metavar="JOB", help="Names or ids of jobs.")]
RunOption = Annotated[str | None, typer.Option("--run", metavar="RUN", help="A run's id.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Zone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="For reading and showing times. Default: the system's."),
]


def time_context(space: Workspace, tz: str | None) -> Context:
    zone = LOCAL if tz is None else read_flag("tz", ZONE, tz)
    return Context(space.clock(), space.system_zone() if zone == LOCAL else zone)


def takes(options: Iterable[Option], defaults: bool = True) -> Callable[[Function], Function]:
    """Give a command a flag for each of these job options, in place of its `**options`."""

    def decorate(function: Function) -> Function:
        own = list(inspect.signature(function).parameters.values())[:-1]
        first = [each for each in own if each.kind != each.KEYWORD_ONLY]
        flags = [_flag(option, defaults) for option in options]
        signature = inspect.Signature([*first, *flags, *own[len(first) :]])
        function.__signature__ = signature  # type: ignore[attr-defined]
        function.__annotations__ = {
            each.name: each.annotation for each in signature.parameters.values()
        }
        return function

    return decorate


def _flag(option: Option, with_default: bool) -> inspect.Parameter:
    is_switch = option.kind.stored_as is bool
    text = option.help + (" Repeatable." if option.repeatable else "")
    if with_default and option.default and option.name != "tz":
        text += f" Default: {option.kind.to_text(option.default)}."
    declared = typer.Option(
        option.flag, metavar=option.kind.metavar or None, help=text, rich_help_panel=option.section
    )
    kind = bool if is_switch else list[str] | None if option.repeatable else str | None
    return inspect.Parameter(
        f"job_{option.name}",  # `in` is a keyword.
        inspect.Parameter.KEYWORD_ONLY,
        default=False if is_switch else None,
        annotation=Annotated[kind, declared],
    )


def given_options(options: dict[str, Any]) -> dict[str, object]:
    """The flags that `takes` added and that the user gave."""
    return {
        name.removeprefix("job_"): value
        for name, value in options.items()
        if value is not None and value is not False
    }


def caller() -> Caller:
    return Caller(current_folder(), from_bytes(os.environb.get(b"PATH", b"")) or None)


@contextmanager
def workspace(urgent: bool = False) -> Iterator[Workspace]:
    """For an `urgent` command, such as stopping a job, invalid settings are only a warning."""
    home = Home.locate()
    try:
        config = load_config(home.config)
    except BadInput as error:
        if not urgent:
            raise
        terminal.warn(error)
        config = Config()
    with command_workspace(home, config) as space:
        yield space
