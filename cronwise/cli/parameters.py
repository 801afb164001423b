"""The parameters that commands share, and the workspace that they act on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from cronwise.cli.output import terminal
from cronwise.core.errors import BadInput
from cronwise.core.options.kinds import ZONE, Context, choice
from cronwise.core.options.option import read_flag
from cronwise.core.text import from_bytes
from cronwise.core.time.zones import LOCAL
from cronwise.engine.workspace import Workspace
from cronwise.host.caller import Caller
from cronwise.host.config import Config, load_config
from cronwise.host.home import Home, current_folder
from cronwise.operations.workspaces import command_workspace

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
