"""`daemon`."""

import json
import os
import sys
from typing import Annotated

import typer

from cronwise.cli.parameters import DIALECT, caller
from cronwise.core.errors import BadInput
from cronwise.core.options import kinds
from cronwise.core.options.option import read_flag
from cronwise.daemon.settings import Settings
from cronwise.host.config import SETTINGS
from cronwise.host.home import Home
from cronwise.host.processes import given_environment
from cronwise.operations.admin.cluster import daemon_module

LOG_FORMAT = kinds.choice("text", "json")
LogFormat = Annotated[
    str, typer.Option(metavar=LOG_FORMAT.metavar, help="How events are printed. Default: text.")
]
Workers = Annotated[
    str | None,
    typer.Option(metavar="N", help="How many jobs run at once. Default: the setting, or 16."),
]


def daemon(
    workers: Workers = None,
    drain: Annotated[
        str | None,
        typer.Option(
            metavar="DURATION", help="When stopping, wait this long for jobs. Default: 30s."
        ),
    ] = None,
    log_format: LogFormat = "text",
    load: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Load a crontab or .toml file first, and again on HUP."),
    ] = None,
    format: Annotated[
        str | None, typer.Option(metavar=DIALECT.metavar, help="The dialect of that crontab.")
    ] = None,
    echo: Annotated[
        bool, typer.Option("--echo", help="Also print each job's output, after its name.")
    ] = False,
) -> None:
    """The daemon prints a line for each event. On TERM or INT it starts no more runs and waits for
    the running jobs. Jobs that are still running after --drain continue without the daemon, and
    their results are still recorded. A second signal kills them. HUP reloads config.toml.

    As process 1 of a container, the daemon reaps orphaned processes, and on TERM it waits for its
    jobs without a time limit unless you give --drain.

    $ cronwise daemon
    $ cronwise daemon --load /etc/jobs.toml --echo
    $ cronwise daemon --workers 4 --log-format json
    """
    if load == "-":
        raise BadInput("--load needs a file, which it can read again on HUP.")
    if Home.locate().url and (workers or echo):
        raise BadInput("--workers and --echo are not for a cluster's daemon, which runs no jobs.")
    settings = Settings(
        workers=read_workers(workers),
        drain=None if drain is None else read_flag("drain", kinds.duration(), drain),
        log_format=read_flag("log-format", LOG_FORMAT, log_format),
        echo=echo,
        load=None if load is None else os.path.abspath(load),
        format=None if format is None else read_flag("format", DIALECT, format),
        folder=caller().folder,
    )
    exec_daemon(settings)


def read_workers(text: str | None) -> int | None:
    return None if text is None else int(read_flag("workers", SETTINGS["workers"].kind, text))


def exec_daemon(settings: Settings) -> None:
    module = daemon_module(Home.locate())
    # -P keeps a stray `json.py` in the current folder from being imported.
    arguments = ["-P", "-m", module, json.dumps(settings._asdict())]
    os.execve(sys.executable, [sys.executable, *arguments], given_environment())
