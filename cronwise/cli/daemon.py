"""`daemon`."""

import json
import os
import sys
from typing import Annotated

import typer

from cronwise.cli.parameters import read_flag
from cronwise.core import kinds
from cronwise.daemon.settings import Settings
from cronwise.host.config import SETTINGS
from cronwise.host.processes import given_environment

_LOG_FORMAT = kinds.choice("text", "json")


def daemon(
    workers: Annotated[
        str | None,
        typer.Option(metavar="N", help="How many jobs run at once. Default: 16, or config.toml's."),
    ] = None,
    drain: Annotated[
        str,
        typer.Option(
            metavar="DURATION", help="When stopping, wait so long for jobs. Default: 30s."
        ),
    ] = "30s",
    log_format: Annotated[
        str,
        typer.Option(metavar=_LOG_FORMAT.metavar, help="How events are printed. Default: text."),
    ] = "text",
) -> None:
    """It prints a line for each event. On TERM or INT it starts nothing more and waits for running
    jobs. Those that outlast --drain go on without it, and their results are still recorded. A
    second signal kills them. HUP reads config.toml again.

    $ cronwise daemon
    $ cronwise daemon --workers 4 --log-format json
    """
    settings = Settings(
        workers=None
        if workers is None
        else read_flag("workers", SETTINGS["workers"].kind, workers),
        drain=read_flag("drain", kinds.duration(), drain),
        log_format=read_flag("log-format", _LOG_FORMAT, log_format),
    )
    # -P keeps a stray `json.py` in the current folder from being imported.
    arguments = ["-P", "-m", "cronwise.daemon", json.dumps(settings._asdict())]
    os.execve(sys.executable, [sys.executable, *arguments], given_environment())
